"""Transcribe with Whisper, a window on each thread. No window sees the text before it, so no error spreads."""

import warnings
import zlib
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from wordferry.audio.features import whisper_features
from wordferry.audio.reading import Recording, stream_sound
from wordferry.audio.speech import SpeechWindows, Window
from wordferry.backends import Backend
from wordferry.backends.batches import in_batches
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError, WordferryWarning
from wordferry.core.hearing import FRAMES_A_SECOND, SPEECH_RATE
from wordferry.core.progress import clock
from wordferry.decoding.search import Hypothesis, Options, Task, search
from wordferry.decoding.softmax import softmax
from wordferry.decoding.timestamps import Timed
from wordferry.simd.arrays import Array
from wordferry.subword import Codec
from wordferry.tasks.transcribe.scripts import Without, foreign_tokens, is_miswritten, is_respelling
from wordferry.tasks.transcribe.transcript import Segment
from wordferry.tasks.translate.languages import choose, is_among
from wordferry.text.units import LETTER

_TIMES_A_SECOND = 50
_TOKENS_A_SECOND, _USUAL_TOKENS = 30, 7  # the most, as in Devanagari; and about the most in Latin letters
# Radford et al. (2022) have these limits: for the probability of no speech, the mean log-probability, and compression.
_NO_SPEECH, _UNSURE, _REPETITIVE = 0.6, -1.0, 2.4
_SURE_LANGUAGE = 0.5
_EACH = 3  # windows for each thread at a time, so that threads end together
_BRIEF, _LETTERS_A_SECOND = 2, 28  # seconds in which Whisper tends to invent a phrase; and more than anyone says
_LEFT_OUT = 0.5  # seconds of speech after the last segment, which get a window of their own


class _Heard(NamedTuple):
    best: Hypothesis
    language: str
    is_sure: bool  # of the language
    no_speech: float
    may_be_english: bool  # whatever the language of the rest


class _Written(NamedTuple):
    segments: list[Segment]
    language: str | None  # once it is sure
    faults: list[str]


class WhisperListener:
    def __init__(self, config: ModelConfig, tokenizer: Codec, backend: Backend) -> None:
        assert config.hearing
        self._rules, self._hearing, self._frames = config.generation, config.hearing, 2 * config.model.max_length
        self._tokenizer, self._backend, text = tokenizer, backend, range(config.generation.end_token)
        self._foreign = cache(lambda language: foreign_tokens(language, [tokenizer.decode([x]) for x in text]))

    def segments(self, recording: Recording, language: str | None, beam: int | None, lm: Any) -> Iterator[Segment]:
        if lm:
            raise SettingsError("--lm serves a model that was trained with CTC. Whisper has its own, so leave it out.")
        known = self._rules.sources or ["en"]
        if language and not is_among(language, known):  # no flag is named: it may be --source or --language
            raise SettingsError(f"The model hears no language {language!r}. Choose one of: {', '.join(sorted(known))}.")
        language = language and choose("source", language, known)
        windows, said = SpeechWindows(stream_sound(recording, SPEECH_RATE), self._frames / FRAMES_A_SECOND), 0.0
        while some := list(islice(windows, _EACH * self._backend.workers if language else 1)):
            for written in self._write_all(some, language, beam or self._rules.beam):
                language = language or written.language
                for fault in written.faults:
                    warnings.warn(fault, WordferryWarning, stacklevel=3)
                for start, end, text, spoken in written.segments:
                    yield Segment(start := max(start, said), said := max(end, start), text, spoken)

    def _write_all(self, windows: list[Window], language: str | None, beam: int) -> list[_Written]:
        def run(batch: list[int], is_alone: bool) -> list[_Written]:
            return [self._write(windows[index], language, beam, is_alone) for index in batch]

        found = dict(in_batches(self._backend, [len(x.is_speech) for x in windows], run, rows=self._backend.batch_rows))
        return [found[index] for index in range(len(windows))]

    def _write(self, window: Window, language: str | None, beam: int, is_alone: bool) -> _Written:
        segments, faults = [], []
        while True:
            window = window.after_silence() if (is_brief := window.seconds < _BRIEF) else window
            heard, fault = self._hear(window, language, beam, is_alone)
            if fault:
                faults.append(
                    f"The transcript {fault} after {clock(window.start)}, and may be wrong there. Try a larger model."
                )
            if self._is_invented(heard, window):
                break
            language, parts = heard.language if heard.is_sure else None, self._parts(heard.best, window)
            segments += [
                Segment(window.start + start, window.start + end, text, heard.language)
                for start, end, text in parts
                if window.speech_within(start, end)
            ]
            last = parts[-1][1] if parts and not is_brief else 0
            if last < 1 or window.speech_within(last + 0.5, window.seconds) <= _LEFT_OUT:
                break
            window = window.after(last)
        return _Written(segments, language, faults)

    def _is_invented(self, heard: _Heard, window: Window) -> bool:
        letters, spoken = LETTER.findall(self._text(heard.best.tokens)), window.speech_within(0, window.seconds)
        is_hurried = spoken < _BRIEF and len(letters) > _LETTERS_A_SECOND * (spoken + 0.2)  # as for a sneeze
        return is_hurried or (heard.no_speech > _NO_SPEECH and heard.best.score < _UNSURE)

    def _hear(self, window: Window, language: str | None, beam: int, is_alone: bool) -> tuple[_Heard, str]:
        """Also what went wrong."""
        features = whisper_features(window.samples, self._hearing.bands, self._frames)
        listen = partial(self._search, features, window.seconds, language, beam, is_alone)

        def attempt(banned: Array | None) -> tuple[_Heard, str]:
            heard = listen(banned)
            text = self._text(heard.best.tokens).encode()
            is_hurried = len(heard.best.tokens) > _USUAL_TOKENS * window.speech_within(0, window.seconds)
            if not (is_hurried and len(text) > _REPETITIVE * len(zlib.compress(text))):
                return heard, ""
            return listen(banned, 4), "began to repeat itself"

        heard, fault = attempt(None)
        if not heard.may_be_english and is_miswritten(text := self._text(heard.best.tokens), heard.language):
            again, fault = attempt(self._foreign(heard.language))
            if again.best.is_cut or not is_respelling(self._text(again.best.tokens), text, heard.language):
                again, fault = heard, f"is not in the script of {heard.language}"
            heard = again
        return heard, fault

    def _search(
        self,
        features: Any,
        seconds: float,
        language: str | None,
        beam: int,
        is_alone: bool,
        banned: Array | None,
        no_repeat: int = 0,
    ) -> _Heard:
        rules = self._rules.model_copy(update={"no_repeat": no_repeat})
        state: Any
        with self._backend.decoding([features], [rules.start_token], is_alone) as state:
            logits, tokens = state.scores()
            no_speech = float(softmax(logits[0])[tokens.searchsorted(self._hearing.no_speech)])
            chances = {"en": 1.0}
            if rules.sources:
                places = tokens.searchsorted([tag.target[0] for tag in rules.sources.values()])
                chances = dict(zip(rules.sources, softmax(logits[0, places]).tolist(), strict=True))
            likeliest = max(chances, key=chances.__getitem__)
            language, is_sure = language or likeliest, bool(language) or chances[likeliest] > _SURE_LANGUAGE
            prefix = (*rules.sources[language].target, *rules.always.target) if language in rules.sources else ()
            for token in prefix:
                state.advance(np.zeros(1, np.int32), np.array([token], np.int32))
            state = state if banned is None else Without(state, banned)
            latest = min(int(seconds * _TIMES_A_SECOND) + 1, self._frames // 2)
            timed = Timed(
                state, rules.end_token, self._hearing.first_time, latest, None if prefix else (logits, tokens)
            )
            limit = min(rules.max_length - len(prefix) - 1, int(_TOKENS_A_SECOND * (seconds + 1)))
            ((best, *_),) = search(timed, [Task([], limit)], Options(rules, beam, 1))
        return _Heard(best, language, is_sure, no_speech, likeliest == "en")

    def _parts(self, best: Hypothesis, window: Window) -> list[tuple[float, float, str]]:
        """Text that has no time after it lasts to the window's end; unless it was cut, and can be heard again."""
        parts, start, tokens, first = [], 0.0, list[int](), self._hearing.first_time
        for token in best.tokens:
            if token < first:
                tokens.append(token)
            else:
                parts.append(
                    (start, start := min((token - first) / _TIMES_A_SECOND, window.seconds), self._text(tokens))
                )
                tokens = []
        parts = [part for part in parts if part[2]]
        is_open = self._text(tokens) and not (best.is_cut and parts and parts[-1][1] >= 1)
        return parts + [(start, window.seconds, self._text(tokens))] * bool(is_open)

    def _text(self, tokens: list[int]) -> str:
        text = self._tokenizer.decode([token for token in tokens if token < self._rules.end_token])
        return " ".join(text.replace("\ufffd", "").split())
