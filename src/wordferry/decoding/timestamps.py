"""Whisper's rules for times, as a `DecodeState` around another: each segment is a time, text, and a later time."""

import numpy as np
from numpy.typing import NDArray

from wordferry.decoding.state import FullState
from wordferry.simd.arrays import Array, round_up
from wordferry.simd.compile import kernel
from wordferry.simd.ranking import rank

_LATEST_START = 50  # of the first segment
_OPENING, _OPENED, _INSIDE, _CLOSED = range(4)


class Timed:
    """Tokens below `end` are text, and those from `first_time` on are times, of which `latest` is the last allowed."""

    def __init__(
        self, state: FullState, end: int, first_time: int, latest: int, scores: tuple[Array, Array] | None = None
    ) -> None:
        """`scores` are those of the first step, if the state has already given them."""
        self._scores = scores
        self._state, self._end, self._first_time, self._latest = state, end, first_time, latest
        self._rows = [(_OPENING, 0)]  # each one's place in a segment, and its last time
        self._logits = np.zeros((0, 0), np.float32)

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        (given, tokens), self._scores = self._scores or self._state.scores(), None
        if len(self._logits) < len(given):
            self._logits = np.full((len(given), round_up(len(tokens))), -np.inf, np.float32)
            self._tokens = np.pad(tokens.astype(np.int32), (0, -len(tokens) % 16))
        end, first = tokens.searchsorted([self._end, self._first_time]).tolist()
        self._logits[: len(given), : len(tokens)] = given
        for row, (place, time) in zip(self._logits, self._rows, strict=False):
            times, latest = row[first:], min(self._latest, _LATEST_START) if place == _OPENING else self._latest
            row[end + 1 : first] = times[: time + (place == _INSIDE)] = times[latest + 1 :] = -np.inf
            if place == _OPENED:
                times[:] = -np.inf
            elif place == _CLOSED:
                row[:end] = -np.inf
            if place == _OPENING or _log_total(times) > row[: end + 1].max():
                row[: end + 1] = -np.inf
        scores, ids = np.empty((len(given), k), np.float32), np.empty((len(given), k), np.int32)
        _rank(self._logits, self._tokens, scores, ids)
        return scores, ids

    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        rows = zip(map(self._rows.__getitem__, parents), (tokens - self._first_time).tolist(), strict=True)
        self._rows = [
            (_INSIDE, time) if new < 0 else (_CLOSED if place == _INSIDE else _OPENED, new)
            for (place, time), new in rows
        ]
        self._state.advance(parents, tokens)


def _log_total(logits: Array) -> float:
    top = logits.max()
    return top + np.log(np.exp(logits - top).sum()) if top > -np.inf else top


@kernel
def _rank(logits: Array, tokens: Array, scores: Array, ids: Array) -> None:
    rank(logits, tokens, len(ids) > 0, scores, ids)
