"""Decoding steps: branching rows, the forward pass, and choosing the next tokens."""

from typing import NamedTuple

import numpy as np

from wordferry.decoding.beams import NO_BEAMS, PARENT, Beams, extend
from wordferry.decoding.beams import TOKEN as CHOSEN
from wordferry.engine.forward import OWN, OWN_END, POSITION, SOURCE, SOURCE_END, TOKEN, Scratch, Stack, forward
from wordferry.engine.frames import Frames
from wordferry.engine.team import multiply
from wordferry.simd.arrays import Array
from wordferry.simd.compile import brief_kernel, kernel, routine
from wordferry.simd.product import REPLACE, Matrices, Operand
from wordferry.simd.ranking import rank

_MOST_STEPS = 32  # in one call, so that Ctrl-C is seen


class Course(NamedTuple):
    """A search that `run_pass` goes on with."""

    beams: Beams
    planes: Array  # the `rows` of `branch`
    progress: Array  # int64: the step of the search and that of the planes, the slots in use, and the live rows


NO_COURSE = Course(NO_BEAMS, np.empty((0, 0, 0), np.int32), np.empty(0, np.int64))


@brief_kernel
def branch(parents: Array, tokens: Array, step: int, first_slot: int, rows: Array, slots: Array, stride: int) -> bool:
    return _branch(parents, tokens, step, first_slot, rows, slots, stride)


@routine
def _branch(parents: Array, tokens: Array, step: int, first_slot: int, rows: Array, slots: Array, stride: int) -> bool:
    """Describe new rows that continue their parents, each with a fresh slot. False if one has no position left.

    Args:
        rows: (2, most rows, ROW_FIELDS), for even and for odd steps.
        slots: has `stride` entries for each row of those two planes.
    """
    plane = step & 1
    for row in range(len(parents)):
        old, new, start = rows[1 - plane, parents[row]], rows[plane, row], (2 * row + plane) * stride
        position = old[POSITION] + 1
        if position >= stride:
            return False
        for earlier in range(position):
            slots[start + earlier] = slots[old[OWN] + earlier]
        slots[start + position] = first_slot + row
        new[TOKEN], new[POSITION], new[OWN], new[OWN_END] = tokens[row], position, start, start + position + 1
        new[SOURCE], new[SOURCE_END] = old[SOURCE], old[SOURCE_END]
    return True


@kernel
def run_pass(
    stack: Stack,
    matrices: Matrices,
    scratch: Scratch,
    operand: Operand,
    board: Array,
    rows: Array,
    slots: Array,
    cache: Array,
    memory: Array,
    frames: Frames | None,
    last_matrix: int,
    out: Array,
    output_matrix: int,
    tokens: Array,
    is_normalised: bool,
    scores: Array,
    ids: Array,
    course: Course,
) -> None:
    """`forward` and then `_choose`, either of which may have no rows.

    With a course, it repeats them until the search ends or the cache is full. So steps need no GIL.
    """
    beams, planes, progress = course
    count = progress[3] if len(progress) else len(ids)
    for steps_left in range(_MOST_STEPS - 1, -1, -1):
        if len(rows):
            forward(stack, matrices, scratch, operand, board, rows, slots, cache, memory, frames, last_matrix, out)
        if count:
            _choose(board, operand, matrices, output_matrix, out, tokens, is_normalised, scores[:count], ids[:count])
        if not len(progress):
            return
        step, plane, used = progress[0], progress[1], progress[2]
        progress[3] = count = extend(beams, step, scores[:count], ids[:count])
        if not (count and steps_left) or used + count > cache.shape[1]:
            return
        chosen = beams.trellis[step + 1]
        if not _branch(chosen[PARENT, :count], chosen[CHOSEN, :count], plane, used, planes, slots, stack.max_length):
            return
        rows, progress[0], progress[1], progress[2] = planes[plane & 1, :count], step + 1, plane + 1, used + count


@routine
def _choose(
    board: Array,
    operand: Operand,
    matrices: Matrices,
    matrix: int,
    logits: Array,
    tokens: Array,
    is_normalised: bool,
    scores: Array,
    ids: Array,
) -> None:
    """Run the output layer on the final states in `operand`, and fill `scores` and `ids` as `DecodeState.best` does.

    Args:
        logits: scratch space, for as many rows as are worked on at a time. With helpers, that must be all.
        tokens: the token of each column of `logits` that counts; their number is a multiple of 16.
    """
    for top in range(0, len(ids), len(logits)):
        end = min(top + len(logits), len(ids))
        part = Operand(operand.values[top:], operand.scales[top:], operand.sums)
        multiply(board, part, end - top, matrices, matrix, logits, REPLACE)
        rank(logits, tokens, is_normalised, scores[top:end], ids[top:end])
