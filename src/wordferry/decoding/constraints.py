"""Rules about which tokens may come next, as a `DecodeState` around another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordferry.decoding.state import DecodeState

Wanted = Sequence[Sequence[int]]  # groups of tokens; a translation should have one token of each
BONUS = 3.0  # added to the log-probability of a token that is still wanted
_REACH = 40  # the bonus can lift any of so many best tokens


class Constrained:
    """Forbids the end token before a row has its `least` tokens, and any n-gram of `no_repeat` tokens that it has."""

    def __init__(self, state: DecodeState, end: int, least: Sequence[int], no_repeat: int) -> None:
        self._state, self._end, self._least, self._no_repeat = state, end, np.array(least), no_repeat
        self._histories = np.empty((len(least), 0), np.int32)

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        banned = self._banned()
        scores, ids = self._state.best(k + int((banned >= 0).sum(axis=1).max()), is_normalised)
        scores = np.where((ids[:, :, None] == banned[:, None, :]).any(axis=2), np.float32(-np.inf), scores)
        return best_of(scores, ids, k)

    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        self._histories, self._least = np.column_stack([self._histories[parents], tokens]), self._least[parents]
        self._state.advance(parents, tokens)

    def _banned(self) -> NDArray[np.int32]:
        """(rows, any) the tokens that each row must not choose, filled out with -1."""
        length, n = self._histories.shape[1], self._no_repeat
        banned = np.where(length < self._least[:, None], self._end, -1).astype(np.int32)
        if not 0 < n <= length:
            return banned
        grams = np.lib.stride_tricks.sliding_window_view(self._histories, n, axis=1)
        would_repeat = (grams[:, :, :-1] == self._histories[:, None, length - n + 1 :]).all(axis=2)
        return np.column_stack([banned, np.where(would_repeat, grams[:, :, -1], -1)])


class Guided:
    """Favours each wanted group of tokens until a row has one of them, and then forbids it."""

    def __init__(self, state: DecodeState, wanted: Sequence[Wanted]) -> None:
        shape = len(wanted), max(map(len, wanted)), max(len(group) for groups in wanted for group in groups)
        self._state, self._tokens = state, np.full(shape, -1, np.int32)  # (rows, groups, tokens)
        for row, groups in enumerate(wanted):
            for number, group in enumerate(groups):
                self._tokens[row, number, : len(group)] = group
        self._bonuses = np.full(shape[:2], BONUS, np.float32)

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        scores, ids = self._state.best(k + _REACH, is_normalised)
        rows, ranks, groups, _ = (ids[:, :, None, None] == self._tokens[:, None]).nonzero()
        scores[rows, ranks] += self._bonuses[rows, groups]
        return best_of(scores, ids, k)

    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        self._tokens, self._bonuses = self._tokens[parents], self._bonuses[parents]
        self._bonuses[(self._tokens == tokens[:, None, None]).any(axis=2)] = -np.inf
        self._state.advance(parents, tokens)


def best_of(
    scores: NDArray[np.float32], ids: NDArray[np.int32], k: int
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(scores, order, axis=1), np.take_along_axis(ids, order, axis=1)
