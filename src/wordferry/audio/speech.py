"""Cut a stream of sound into windows of speech. Silence and music fall between them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordferry.audio.detector import TICK, Detector
from wordferry.core.hearing import SPEECH_RATE
from wordferry.simd.arrays import Array

_TICKS_A_SECOND = SPEECH_RATE / TICK
_SURE, _POSSIBLE, _SHORTEST = 0.5, 0.2, 4  # speech starts with so many sure ticks, and goes on while it is possible
_MARGIN, _LONGEST_PAUSE = 12, 100  # ticks
_PAUSE = 8  # ticks over which the likelihood of speech is averaged, to find a place to cut
_LEVEL, _MOST_GAIN, _REACH = 0.2, 100, 30  # the peak to which speech is raised, judged over so many ticks each way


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

    def after(self, seconds: float) -> "Window":
        ticks = round(seconds * _TICKS_A_SECOND)
        return Window(self.start + ticks / _TICKS_A_SECOND, self.samples[ticks * TICK :], self.is_speech[ticks:])

    def after_silence(self) -> "Window":
        samples, is_speech = np.pad(self.samples, (_MARGIN * TICK, 0)), np.pad(self.is_speech, (_MARGIN, 0))
        return Window(self.start - _MARGIN / _TICKS_A_SECOND, samples, is_speech)


class SpeechWindows:
    """It holds little more than one window."""

    def __init__(self, blocks: Iterable[Array], seconds: float) -> None:
        self._detector = Detector()
        self._blocks, self._most = iter(blocks), int(seconds * _TICKS_A_SECOND)
        self._samples, self._chances = np.zeros(0, np.float32), np.zeros(0)
        self._is_speech = np.zeros(0, bool)
        self._passed = 0  # ticks

    def __iter__(self) -> "SpeechWindows":
        return self

    def __next__(self) -> Window:
        while True:
            has_more, is_speech = self._fill(), self._is_speech
            if not is_speech.any() and not has_more:
                raise StopIteration
            first = int(is_speech.argmax()) if is_speech.any() else len(is_speech) // 2  # the end may yet be speech
            if first <= _MARGIN:
                break
            self._drop(first - _MARGIN)
        ticks = np.flatnonzero(is_speech)
        last = ticks[np.argmax(np.diff(ticks, append=np.inf) > _LONGEST_PAUSE)]
        end = min(int(last) + 1 + _MARGIN, len(is_speech))
        if end > self._most or (has_more and last + _LONGEST_PAUSE > len(is_speech)):
            sums = np.convolve(self._chances[self._most // 2 : self._most], np.ones(_PAUSE), "valid")
            end = min(end, self._most // 2 + _PAUSE // 2 + int((sums - np.linspace(0, 0.5, len(sums))).argmin()))
        window = Window(self._passed / _TICKS_A_SECOND, _levelled(self._samples[: end * TICK]), is_speech[:end])
        self._drop(end)
        return window

    def _drop(self, ticks: int) -> None:
        self._samples, self._chances = self._samples[ticks * TICK :], self._chances[ticks:]
        self._is_speech, self._passed = self._is_speech[ticks:], self._passed + ticks

    def _fill(self) -> bool:
        """Judge a little more than a window, however the blocks fall. Return whether the stream has more."""
        size = (self._most + _MARGIN) * TICK
        blocks, count = [self._samples], len(self._samples)
        while count <= size and (block := next(self._blocks, None)) is not None:
            blocks.append(block)
            count += len(block)
        self._samples = np.concatenate(blocks) if blocks[1:] else self._samples
        new = self._samples[len(self._chances) * TICK : size]
        self._chances = np.concatenate([self._chances, self._detector.chances(np.pad(new, (0, -len(new) % TICK)))])
        self._is_speech = _speech(self._chances, self._is_speech)
        return count > size


def _levelled(samples: Array) -> Array:
    """Whisper skips a quiet speaker who shares a window with a loud one. Floats beyond full scale are lowered."""
    peaks = np.maximum.reduceat(np.abs(samples), np.arange(0, len(samples), TICK))
    for reach, summary in (_REACH, np.max), (_REACH // 2, np.mean):
        peaks = summary(sliding_window_view(np.pad(peaks, reach, "edge"), 2 * reach + 1), axis=1)
    peaks = peaks.clip(_LEVEL / _MOST_GAIN)
    return samples * np.repeat(peaks.clip(_LEVEL, 1) / peaks, TICK)[: len(samples)]


def _speech(chances: Array, known: Array) -> Array:
    """True in each run of possible speech that has enough sure ticks, or had them before its start was dropped."""
    runs, sure = np.cumsum(chances < _POSSIBLE), (chances > _SURE).astype(float)
    sure[: len(known)][known] = _SHORTEST
    return (np.bincount(runs, sure, 1)[runs] >= _SHORTEST) & (chances >= _POSSIBLE)
