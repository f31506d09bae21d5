"""Transcribe with a network of blocks that was trained with CTC."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from wordferry.audio.reading import Recording, Samples, read_sound, stream_sound
from wordferry.audio.speech import SpeechWindows
from wordferry.backends.readers import ReaderBackend, read_all
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.hearing import SPEECH_RATE
from wordferry.decoding.ctc import CharacterModel, best_text
from wordferry.decoding.softmax import softmax
from wordferry.simd.arrays import Array
from wordferry.tasks.transcribe.transcript import Segment
from wordferry.tasks.understanding.sounds import LONGEST, heard
from wordferry.text.languages import same_language
from wordferry.text.lines import stream_lines
from wordferry.text.units import pattern

_BEAM, _WINDOW = 8, 20
_SILENCE = 1e-3  # no sample is louder
_MOST_CHARACTERS = 20_000_000  # of a language model's text
_NOT_SPOKEN = pattern(r"[^\p{L}\p{M}\p{N}']|(?<![\p{L}\p{M}])'|'(?!\p{L})")


def spoken(text: str) -> str:
    """In lower case, and without punctuation."""
    text = unicodedata.normalize("NFC", text).lower().replace("’", "'").replace("\u200c", "").replace("\u200d", "")
    return " ".join(_NOT_SPOKEN.sub(" ", text).split())


class CtcListener:
    def __init__(self, config: ModelConfig, backend: ReaderBackend) -> None:
        assert config.hearing
        self._config, self._hearing, self._backend = config, config.hearing, backend
        self._language_model = lru_cache(1)(_language_model)

    def segments(self, recording: Recording, language: str | None, beam: int | None, lm: Any) -> Iterator[Segment]:
        if language and (own := self._config.source.language) and not same_language(language, own):
            raise SettingsError(f"The model hears {own}, not {language}. Use another model.")
        model = self._language_model(Path(lm)) if lm else None
        for start, samples in _pieces(recording):
            text = best_text(self.probabilities(samples), self._config.reading.labels, beam or _BEAM, model)
            if text := " ".join(text.split()):
                yield Segment(start, start + len(samples) / SPEECH_RATE, text, self._config.source.language)

    def probabilities(self, samples: Array) -> Array:
        """(steps, letters), for samples at SPEECH_RATE."""
        samples = read_sound(Samples(samples, SPEECH_RATE), self._hearing.rate, LONGEST)
        (logits,) = read_all(self._backend, [heard(samples, self._hearing)], by_token=True)
        return softmax(logits)


def _pieces(recording: Recording) -> Iterator[tuple[float, Array]]:
    """A short recording is heard whole, as those of training were. A long one is cut at its pauses."""
    blocks, head = stream_sound(recording, SPEECH_RATE), []
    for block in blocks:
        head.append(block)
        if sum(map(len, head)) > _WINDOW * SPEECH_RATE:
            yield from (window[:2] for window in SpeechWindows(chain(head, blocks), _WINDOW))
            return
    if np.abs(samples := np.concatenate(head)).max(initial=0) > _SILENCE:
        yield 0.0, samples


def _language_model(path: Path) -> CharacterModel:
    lines, size = [], 0
    for line in filter(None, map(spoken, chain.from_iterable(stream_lines(path)))):
        if (size := size + len(line)) > _MOST_CHARACTERS:
            raise InputError(f"{path}: has over {_MOST_CHARACTERS:,} characters. Give --lm a part of it.")
        lines.append(line)
    if not lines:
        raise InputError(f"{path}: has no words. Give --lm a text file with a sentence on each line.")
    return CharacterModel(lines)
