"""Cut a stream of sound into windows of speech. Silence and music fall between them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wordferry.audio.detector import TICK, Detector
from wordferry.core.hearing import SPEECH_RATE
from wordferry.simd.arrays import Array

_TICKS_A_SECOND = SPEECH_RATE / TICK
_SURE, _POSSIBLE, _SHORTEST = 0.5, 0.2, 4  # speech starts with so many sure ticks, and goes on while it is possible
_MARGIN, _LONGEST_PAUSE = 12, 100  # ticks
_PAUSE = 8  # ticks over which the likelihood of speech is averaged, to find a place to cut


class Window(NamedTuple):
    start: float  # seconds
    samples: Array
    is_speech: Array  # for each tick

    @property
    def seconds(self) -> float:
        return len(self.samples) / SPEECH_RATE

    def speech_within(self, start: float, end: float) -> float:
        """In seconds, counted from the window's start."""
        return float(
            self.is_speech[int(start * _TICKS_A_SECOND) : int(end * _TICKS_A_SECOND) + 1].sum() / _TICKS_A_SECOND
        )


class SpeechWindows:
    """It holds little more than one window."""

    def __init__(self, blocks: Iterable[Array], seconds: float) -> None:
        self._detector = Detector()
        self._blocks, self._most = iter(blocks), int(seconds * _TICKS_A_SECOND)
        self._samples, self._chances = np.zeros(0, np.float32), np.zeros(0)
        self._passed = self._taken = 0  # ticks

    def __iter__(self) -> "SpeechWindows":
        return self

    def __next__(self) -> Window:
        self._drop(self._taken)
        while True:
            has_more, is_speech = self._fill(), _speech(self._chances)
            if not is_speech.any() and not has_more:
                raise StopIteration
            first = int(is_speech.argmax()) if is_speech.any() else len(is_speech) - _MARGIN
            if first <= _MARGIN:
                break
            self._drop(first - _MARGIN)
        ticks = np.flatnonzero(is_speech)
        last = ticks[np.argmax(np.diff(ticks, append=np.inf) > _LONGEST_PAUSE)]
        end = min(int(last) + 1 + _MARGIN, len(is_speech))
        if end > self._most or (has_more and last + _LONGEST_PAUSE > len(is_speech)):
            sums = np.convolve(self._chances[self._most // 2 : self._most], np.ones(_PAUSE), "valid")
            end = min(end, self._most // 2 + _PAUSE // 2 + int((sums - np.linspace(0, 0.5, len(sums))).argmin()))
        self._taken = end
        return Window(self._passed / _TICKS_A_SECOND, self._samples[: end * TICK], is_speech[:end])

    def take_only(self, seconds: float) -> None:
        """The next window starts so far into the last one."""
        self._taken = min(self._taken, max(round(seconds * _TICKS_A_SECOND), 1))

    def _drop(self, ticks: int) -> None:
        self._samples, self._chances = self._samples[ticks * TICK :], self._chances[ticks:]
        self._passed, self._taken = self._passed + ticks, 0

    def _fill(self) -> bool:
        """Return whether the stream may have more."""
        block: Array | None = self._samples
        while len(self._samples) < (self._most + _MARGIN) * TICK and (block := next(self._blocks, None)) is not None:
            self._samples = np.concatenate([self._samples, block])
        new = self._samples[len(self._chances) * TICK :]
        new = np.pad(new, (0, -len(new) % TICK)) if block is None else new[: len(new) // TICK * TICK]
        self._chances = np.concatenate([self._chances, self._detector.chances(new)])
        return block is not None


def _speech(chances: Array) -> Array:
    """True in each run of possible speech that has enough sure ticks."""
    runs = np.cumsum(chances < _POSSIBLE)
    return (np.bincount(runs, chances > _SURE)[runs] >= _SHORTEST) & (chances >= _POSSIBLE) if len(runs) else runs > 0
