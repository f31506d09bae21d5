"""The pictures of a recording."""

from wordferry.audio.features import log_mel
from wordferry.drawing.sound import raster, waveform
from wordferry.simd.arrays import Array

SHOWN_SECONDS = 30


def pictures(samples: Array, rate: int) -> object:
    logs = log_mel(samples, rate, 64).T[::-1]
    title = f"Log-mel spectrogram, up to {rate // 2:,} Hz"
    return waveform(samples, rate), raster((logs - logs.min()) / max(logs.max() - logs.min(), 1e-6), title)
