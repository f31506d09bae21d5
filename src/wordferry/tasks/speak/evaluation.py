"""Score a voice that was trained here, by how well it predicts recordings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.hearing import FRAMES_A_SECOND
from wordferry.corpus import Pair
from wordferry.tasks.speak.opening import TrainedVoice
from wordferry.tasks.speak.voice import Voice
from wordferry.tasks.transcribe.evaluation import read_test
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.inputs import blocks
from wordferry.tasks.understanding.sounds import LONGEST, heard_in
from wordferry.tasks.understanding.task import Item

_DECIBELS = 20  # in a unit of `steps_of`


@dataclass(frozen=True)
class SpectrogramError:
    """The mean error of each band of each next frame, given the true ones before it."""

    decibels: float
    recordings: int
    accuracy = None

    @property
    def figures(self) -> dict[str, float | None]:
        return {"decibels": self.decibels}

    @property
    def merit(self) -> float:
        return math.exp(-self.decibels / _DECIBELS)

    @property
    def summary(self) -> str:
        return f"an error of {self.decibels:.2f} dB"

    def table(self) -> list[str]:
        return [f"error of the next frames  {self.decibels:.2f} dB"]


def voice_items(config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterator[Item]:
    """Without those that are too long."""
    assert config.hearing
    most = LONGEST * FRAMES_A_SECOND // config.hearing.stack
    for text, (path, _) in zip(framer.texts([text for _, text in pairs]), pairs, strict=True):
        if len((sound := heard_in(path, config.hearing, most)).ids) < most and len(text.ids) < config.model.max_length:
            yield Item((text, sound), None, len(sound.ids))


def evaluate_files(
    model: Voice, files: Sequence[str | Path], columns: str | None, encoding: str | None
) -> SpectrogramError:
    return evaluate(model, read_test(files, columns, encoding))


def evaluate(model: Voice, pairs: Sequence[Pair]) -> SpectrogramError:
    if not (isinstance(model, TrainedVoice) and model.config):
        raise SettingsError(
            "Only a voice that was trained here has a score. Transcribe what a Piper voice says instead."
        )
    from wordferry.tasks.speak.objective import spectrogram_error

    total, steps, count = 0.0, 0, 0
    for items in blocks(voice_items(model.config, model.framer, pairs), 16):
        size = sum(item.units for item in items)
        total, steps, count = total + size * spectrogram_error(model.network, items), steps + size, count + len(items)
    if not count:
        raise InputError(f"Every recording to score is over {LONGEST} seconds long. Cut them into sentences.")
    return SpectrogramError(_DECIBELS * total / steps, count)
