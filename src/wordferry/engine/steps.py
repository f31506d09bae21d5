"""A decoding step: branching rows, the forward pass, and choosing the next tokens."""

from wordferry.engine.forward import OWN, OWN_END, POSITION, SOURCE, SOURCE_END, TOKEN, Scratch, Stack, forward
from wordferry.engine.frames import Frames
from wordferry.engine.team import multiply
from wordferry.simd.arrays import Array
from wordferry.simd.compile import brief_kernel, kernel, routine
from wordferry.simd.product import REPLACE, Matrices, Operand
from wordferry.simd.ranking import rank


@brief_kernel
def branch(parents: Array, tokens: Array, step: int, first_slot: int, rows: Array, slots: Array, stride: int) -> bool:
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
) -> None:
    """`forward` and then `_choose`, either of which may have no rows. As one call, a step waits for the GIL once."""
    if len(rows):
        forward(stack, matrices, scratch, operand, board, rows, slots, cache, memory, frames, last_matrix, out)
    if len(ids):
        _choose(board, operand, matrices, output_matrix, out, tokens, is_normalised, scores, ids)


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
