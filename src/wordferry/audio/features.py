"""Spectrograms, a hundred frames a second; and sound from one, by Griffin and Lim's method."""

import functools
from collections.abc import Iterator

import numpy as np

from wordferry.core.hearing import FRAMES_A_SECOND, SPEECH_RATE, Hearing
from wordferry.simd.arrays import Array

_RANGE = 8.0  # powers of ten below the loudest that are told apart
_WINDOW, _BLOCK = 2.5, 256  # frames
_ROUNDS, _MOMENTUM = 40, 0.95


@functools.cache
def mel_filters(rate: int, size: int, bands: int) -> Array:
    """(bands, size // 2 + 1) triangles of equal area, on Slaney's scale: linear up to 1,000 Hz, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(rate / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    frequencies, (low, middle, high) = np.fft.rfftfreq(size, 1 / rate), (edges[:-2], edges[1:-1], edges[2:])
    triangles = np.minimum((frequencies - low) / (middle - low), (high - frequencies) / (high - middle)).clip(0)
    return (triangles * 2 / (high - low)).astype(np.float32)


def _hann(rate: int) -> Array:
    return np.hanning(int(_WINDOW * rate / FRAMES_A_SECOND) // 2 * 2 + 1)[:-1].astype(np.float32)


def _spectra(samples: Array, rate: int) -> Iterator[Array]:
    """Blocks of (frames, frequencies) complex. Frame i is centred on i hundredths of a second."""
    window, hop = _hann(rate), rate // FRAMES_A_SECOND
    padded = np.pad(samples if len(samples) else np.zeros(1, np.float32), len(window) // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, len(window))[::hop]
    return (np.fft.rfft(frames[first : first + _BLOCK] * window) for first in range(0, len(frames), _BLOCK))


def log_mel(samples: Array, rate: int, bands: int) -> Array:
    """(frames, bands) powers of ten."""
    filters = mel_filters(rate, len(_hann(rate)), bands)
    powers = (np.square(found.real) + np.square(found.imag) for found in _spectra(samples, rate))
    # Not a product by BLAS, whose threads would then spin.
    logs = np.log10(np.concatenate([np.einsum("fk,bk->fb", some, filters) for some in powers]).clip(1e-10))
    return logs.clip(logs.max() - _RANGE)


def whisper_features(samples: Array, bands: int, frames: int) -> Array:
    """(frames, bands), as if silence followed the samples."""
    hop = SPEECH_RATE // FRAMES_A_SECOND
    logs = log_mel(np.pad(samples, (0, 4 * hop))[: frames * hop], SPEECH_RATE, bands)[:frames]
    silence = max(logs.max() - _RANGE, -10)
    return (np.pad(logs, ((0, frames - len(logs)), (0, 0)), constant_values=silence) + 4) / 4


def steps_of(samples: Array, hearing: Hearing) -> Array:
    """(steps, hearing.size) for a network of ours: from -2 to 2, however loud the sound is."""
    logs = log_mel(samples / max(np.abs(samples).max(initial=0), 1e-4), hearing.rate, hearing.bands)
    frames = (logs - logs.max() + _RANGE / 2) / 2
    if hearing.features == "mfcc":
        angles = np.outer(np.arange(hearing.bands) + 0.5, np.arange(hearing.bands // 2)) * np.pi / hearing.bands
        frames = np.einsum("fb,bc->fc", frames, np.cos(angles)) * hearing.bands**-0.5
    return (
        np.pad(frames, ((0, -len(frames) % hearing.stack), (0, 0)), "edge").reshape(-1, hearing.size).astype(np.float32)
    )


def sound_of(steps: Array, hearing: Hearing) -> Array:
    """Samples whose `steps_of` are about these log-mel ones. Phases are found as in Perraudin et al. (2013)."""
    filters = mel_filters(hearing.rate, len(_hann(hearing.rate)), hearing.bands)
    powers = 10 ** (2 * steps.reshape(-1, hearing.bands).clip(-3, 3)) @ np.linalg.pinv(filters, rcond=1e-3).T
    sizes = np.sqrt(powers.clip(0))
    guess = earlier = np.exp(2j * np.pi * np.random.default_rng(0).random(sizes.shape))
    for _ in range(_ROUNDS):
        samples = _overlapped(sizes * guess / np.abs(guess).clip(1e-12), hearing.rate)
        found = np.concatenate(list(_spectra(samples, hearing.rate)))
        guess, earlier = found + _MOMENTUM * (found - earlier), found
    return (0.9 * samples / max(np.abs(samples).max(), 1e-9)).astype(np.float32)


def _overlapped(found: Array, rate: int) -> Array:
    """The inverse of `_spectra`."""
    window, hop = _hann(rate), rate // FRAMES_A_SECOND
    places = (np.arange(len(found))[:, None] * hop + np.arange(len(window))).ravel()
    sums = np.bincount(places, (np.fft.irfft(found) * window).ravel())
    samples = sums / np.bincount(places, np.tile(window**2, len(found))).clip(1e-6)
    return samples[len(window) // 2 :][: len(found) * hop - 1]
