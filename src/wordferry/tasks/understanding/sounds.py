"""What the networks that hear share: their settings, their input, and its masking."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median_low
from typing import Any

import numpy as np

from wordferry.audio.features import steps_of
from wordferry.audio.reading import read_sound, sound_facts, stream_sound
from wordferry.core.hearing import FRAMES_A_SECOND, SPEECH_RATE, Hearing, SoundSettings
from wordferry.core.readers import Encoded
from wordferry.core.settings import Settings, settings_from
from wordferry.core.spool import sample
from wordferry.corpus import Corpus
from wordferry.simd.arrays import Array

LONGEST = 40  # seconds of a recording that a network of ours reads at once
_PROBED, _STRETCH = 30, 0.2


def has_sounds(corpora: Sequence[Corpus]) -> bool:
    return any(getattr(corpus, "are_sounds", False) for corpus in corpora)


def usual_sound(corpus: Corpus) -> tuple[int, float]:
    """The rate of its recordings, and their seconds."""
    rates, seconds = zip(*(sound_facts(path) for path, _ in sample(corpus.pairs, _PROBED, seed=0)), strict=True)
    return median_low(rates), fmean(seconds)


def sound_settings(given: Mapping[str, Any]) -> SoundSettings:
    return settings_from({key: x for key, x in given.items() if key.startswith("sound.")}).sound


def for_sound(given: Mapping[str, Any], blocks: str) -> dict[str, Any]:
    """`given`, over the settings of a new network of blocks that hears."""
    sound = sound_settings(given)
    usual = {"model.blocks": blocks, "model.max_length": LONGEST * FRAMES_A_SECOND // sound.stack}
    usual |= {"training.masking": 0.15, "training.token_dropout": 0.0, "training.dropout": 0.1}
    return usual | dict(given) | {"model.step_size": sound.size, "text.units": "word"}


def hearing_for(corpus: Corpus, settings: Settings) -> Hearing:
    """Telephone speech keeps its rate."""
    return Hearing(**settings.sound.model_dump(), rate=SPEECH_RATE if usual_sound(corpus)[0] > 11_025 else 8000)


def heard(samples: Array, hearing: Hearing) -> Encoded:
    steps = steps_of(samples, hearing).astype(np.float16)
    return Encoded(bytes(len(steps)), sound=steps)


def heard_in(path: str, hearing: Hearing, most_steps: int) -> Encoded:
    """At most so many steps."""
    return heard(read_sound(path, hearing.rate, _seconds(most_steps, hearing)), hearing)


def heard_whole(path: str, hearing: Hearing, most_steps: int) -> Iterator[Encoded]:
    """In windows of at most so many steps. The last two are equal, so that none is too short to mean anything."""
    size, rest = int(_seconds(most_steps, hearing) * hearing.rate), np.zeros(0, np.float32)
    for block in stream_sound(path, hearing.rate):
        rest = np.concatenate([rest, block])
        while len(rest) > 2 * size:
            yield heard(rest[:size], hearing)
            rest = rest[size:]
    yield from (heard(part, hearing) for part in np.array_split(rest, 1 + (len(rest) > size)))


def _seconds(steps: int, hearing: Hearing) -> float:
    return (steps * hearing.stack - 1) / FRAMES_A_SECOND


def masked(text: Encoded, stack: int, share: float, random: np.random.Generator) -> Encoded:
    """Faster or slower, and with up to that share of its bands and of its frames blanked (Park et al., 2019)."""
    assert text.sound is not None
    frames = text.sound.reshape(len(text.sound) * stack, -1)
    count = max(1, round(len(text.sound) * (1 + random.uniform(-_STRETCH, _STRETCH))))
    frames = frames[np.linspace(0, len(frames) - 1, count * stack).round().astype(int)]
    mean = frames.mean(dtype=np.float32)
    for view in frames, frames.T:
        size = random.integers(int(share * len(view)) + 1)
        view[(start := random.integers(len(view) - size + 1)) : start + size] = mean
    return Encoded(bytes(count), sound=frames.reshape(count, -1))
