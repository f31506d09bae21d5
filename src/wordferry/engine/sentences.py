"""What a pass over whole sentences needs: their rows, in groups that stay in the cache, and room to work in."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from wordferry.engine.forward import OWN, OWN_END, POSITION, ROW_FIELDS, TOKEN, Scratch, Stack
from wordferry.simd.arrays import Array, aligned, round_up
from wordferry.simd.product import Operand, new_operand

Sentences = Sequence[Sequence[int]]
NO_CHOICE = False, np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)  # for `run_pass`


def checked(tokens: Array, stack: Stack) -> Array:
    """Kernels check no bounds."""
    if tokens.view(np.uint32).max(initial=0) >= len(stack.embedding):
        raise IndexError("A token is not in the model's vocabulary.")
    return tokens


def describe(sentences: Sentences, stack: Stack) -> tuple[Array, list[int]]:
    """Rows for whole sentences, each of which sees all of itself; and where each sentence starts, then their number."""
    lengths = np.fromiter(map(len, sentences), np.int32, len(sentences))
    if not 0 < lengths.min() <= lengths.max() <= stack.max_length:
        raise IndexError(f"A sentence must have 1 to {stack.max_length} tokens.")
    ends = lengths.cumsum()
    rows = np.zeros((ends[-1], ROW_FIELDS), np.int32)
    rows[:, TOKEN] = checked(np.fromiter(chain.from_iterable(sentences), np.int32, len(rows)), stack)
    rows[:, OWN], rows[:, OWN_END] = (ends - lengths).repeat(lengths), ends.repeat(lengths)
    rows[:, POSITION] = np.arange(len(rows)) - rows[:, OWN]
    return rows, [0, *ends.tolist()]


def groups(rows: Array, starts: list[int], most: int) -> Iterator[tuple[int, Array]]:
    """The first row and the rows of each few sentences, whose slots then count from 0."""
    first = 0
    for end, next_end in zip(starts[1:], [*starts[2:], None], strict=True):
        if next_end is None or next_end - first > most:
            rows[first:end, OWN : OWN_END + 1] -= first
            yield first, rows[first:end]
            first = end


def new_scratch(stack: Stack, places: Array, rows: int, slots: int) -> tuple[Scratch, Operand]:
    """For passes of so many rows through the matrices at `places`."""
    widths = stack.embedding.shape[1], int(places[:, 3].max()) + 16, stack.heads * stack.head_size
    stream, wide, attended = (aligned((rows, width), np.float32) for width in widths)
    scores = aligned((stack.heads, round_up(stack.max_length)), np.float32)
    scratch = Scratch(stream, wide, attended, scores, np.arange(slots, dtype=np.int32), scores[:0])
    return scratch, new_operand(rows, int(places[:, 2].max()))
