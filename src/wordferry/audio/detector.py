"""Silero's voice detector, run from the network in its package. Importing the package would load PyTorch."""

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from wordferry.core.extras import needs
from wordferry.simd.arrays import Array

TICK = 512  # samples at SPEECH_RATE that it judges at a time
_CONTEXT, _MOST_TICKS = 64, 128  # it also sees so many samples before each tick
_QUIET, _MOST_GAIN = 0.03, 100  # it misses faint speech, so a recording is raised to that peak until it gets there


@functools.cache
def _network() -> Any:
    with needs(("onnxruntime", "silero_vad"), "Transcribing"):
        import onnxruntime

        if not ((package := find_spec("silero_vad")) and package.origin):
            raise ModuleNotFoundError(name="silero_vad")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
    path = Path(package.origin).with_name("data") / "silero_vad_16k_sequence.onnx"
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


class Detector:
    """For one recording."""

    def __init__(self) -> None:
        self._before, self._memory = np.zeros(_CONTEXT, np.float32), [np.zeros((1, 1, 128), np.float32)] * 2
        self._peak = _QUIET / _MOST_GAIN

    def chances(self, samples: Array) -> Array:
        """The probability of speech in each of the next whole ticks."""
        found = [np.zeros(0, np.float32)]
        for first in range(0, len(samples), _MOST_TICKS * TICK):
            part = np.concatenate([self._before, samples[first : first + _MOST_TICKS * TICK]])
            ticks = np.lib.stride_tricks.sliding_window_view(part, _CONTEXT + TICK)[::TICK]
            peaks = np.maximum.accumulate(np.abs(ticks).max(axis=1)).clip(self._peak, _QUIET)
            ticks, self._peak = ticks * (_QUIET / peaks[:, None]), min(float(peaks[-1]), _QUIET)
            chances, *self._memory = _network().run(None, {"input": ticks, "h": self._memory[0], "c": self._memory[1]})
            self._before = part[-_CONTEXT:]
            found.append(chances.ravel())
        return np.concatenate(found)
