"""An encoder alone on the engine."""

from collections.abc import Sequence

import numpy as np

from wordferry.core.readers import Encoded
from wordferry.engine.forward import NO_MATRIX, POSITION, SEGMENT, Stack
from wordferry.engine.sentences import NO_CHOICE, describe, groups, new_scratch
from wordferry.engine.steps import NO_COURSE, run_pass
from wordferry.engine.team import new_board, summon
from wordferry.simd.arrays import WOVEN, Array, aligned
from wordferry.simd.product import Matrices

_ROWS = 120  # at a time


class ReaderState:
    """Used for batch after batch, by one thread at a time."""

    def __init__(self, matrices: Matrices, stack: Stack) -> None:
        self._matrices, self._stack, rows = matrices, stack, max(_ROWS, stack.max_length)
        self._scratch, self._operand = new_scratch(stack, matrices.places, rows, rows)
        self._cache, self._board = aligned((1, rows, 2 * stack.heads * stack.head_size), WOVEN), new_board()

    def states(self, texts: Sequence[Encoded], firsts_only: bool, threads: int) -> Array:
        """(tokens, width) the last states of the texts, end to end; or (texts, width), those of their first tokens."""
        stack, scratch, board = self._stack._replace(firsts_only=firsts_only), self._scratch, self._board[: threads - 1]
        rows, starts = describe([text.ids for text in texts], stack)
        for text, start, end in zip(texts, starts, starts[1:], strict=False):
            if text.second:
                rows[start + text.second : end, SEGMENT] = 1
        out, done = np.empty((len(texts) if firsts_only else len(rows), stack.width), np.float32), 0
        for _, group in groups(rows, starts, _ROWS):
            count = int((group[:, POSITION] == 0).sum()) if firsts_only else len(group)
            summon(board, self._operand, self._matrices)
            run_pass(
                stack, self._matrices, scratch, self._operand, board, group, scratch.counting, self._cache, self._cache,
                None, NO_MATRIX, scratch.wide, NO_MATRIX, scratch.counting, *NO_CHOICE, NO_COURSE,
            )  # fmt: skip
            out[done : done + count] = (scratch.stream if stack.is_post_norm else scratch.wide)[:count, : stack.width]
            done += count
        return out
