"""Answer the requests that hear or speak."""

import base64
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from starlette.requests import Request

from wordferry.audio.reading import Samples
from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.core.hearing import SPEECH_RATE
from wordferry.server import schemas
from wordferry.server.catalogue import tag_of
from wordferry.server.lanes import MEDIUM, Lane
from wordferry.server.limits import Refusal
from wordferry.server.notes import as_field, noting
from wordferry.server.orders import Reply
from wordferry.server.schemas import T
from wordferry.server.service import Service
from wordferry.server.sounds import as_wav, check_spoken, decoded, spoken
from wordferry.server.uploads import check_size
from wordferry.server.voices import Voices
from wordferry.speech.interpreting import passages
from wordferry.tasks.transcribe.transcriber import Transcriber
from wordferry.tasks.transcribe.transcript import Transcript
from wordferry.text.languages import base_language

_CHARACTERS_A_SECOND = 15  # of speech


class Speech:
    def __init__(self, service: Service, transcriber: Transcriber | None, voices: Voices) -> None:
        self.transcriber, self.voices, self._service, self._limits = transcriber, voices, service, service.limits

    def warm_up(self) -> None:
        """It also finds a missing library. Silence never reaches the network, so a voice's sound is better."""
        sound = as_wav([np.zeros(SPEECH_RATE, np.float32)], SPEECH_RATE)
        for language in self.voices.languages.values():
            with suppress(Refusal):  # the limits may be lower than this
                sound = spoken(self.voices.choose(language), "Hello.", self._limits)
        if self.transcriber:
            with suppress(Refusal), warnings.catch_warnings(action="ignore", category=WordferryWarning):
                self._heard(decoded(sound, self._limits, []), "auto")

    async def transcribe(self, request: Request) -> tuple[str, Transcript, list[str]]:
        """With the format that is asked for, and the warnings."""
        async with self._service.intake.parameters(request, has_file=True) as given:
            asked = self._checked(schemas.Transcribing, request, given)
            return asked.format, *await self._hear(request, asked, lambda transcript: transcript)

    async def interpret(self, request: Request) -> Reply:
        async with self._service.intake.parameters(request, has_file=True) as given:
            asked, catalogue = self._checked(schemas.Interpreting, request, given), self._service.catalogue
            target = catalogue.code("target", asked.target)
            self._service.order(asked, list, 0)  # a wrong language is refused before the work
            reply, notes = await self._hear(request, asked, lambda heard: self._interpreted(heard, asked, target))
        return reply | as_field(notes)

    async def speak(self, request: Request) -> bytes:
        async with self._service.intake.parameters(request) as given:
            asked = self._service.checked(schemas.Speaking, request, given)
            voice = self.voices.choose(asked.language)
            check_spoken(asked.q, self._limits)
            lane = self._service.lanes.speech_lane_for(len(asked.q) / _CHARACTERS_A_SECOND)
            sound = await _run(lane, request, lambda: spoken(voice, asked.q, self._limits))
        self._service.metrics.spoken_characters.inc(len(asked.q))
        return sound

    def _checked(self, kind: type[schemas.Parameters], request: Request, given: dict[str, Any]) -> schemas.Parameters:
        if not self.transcriber:
            raise Refusal("This server has no transcriber. Start it with --transcriber.", 403)
        return self._service.checked(kind, request, given)

    async def _hear(
        self, request: Request, asked: schemas.Hearing, then: Callable[[Transcript], T]
    ) -> tuple[T, list[str]]:
        """Only decoding tells a recording's length. It has another lane, so that a refusal waits for no speech."""
        lanes, content = self._service.lanes, asked.file.content
        notes: list[str] = []

        def work() -> T:
            with noting(notes):
                return then(self._heard(samples, asked.source))

        check_size(asked.file, self._limits)
        samples = await _run(lanes.lane_for(MEDIUM), request, lambda: decoded(content, self._limits, notes))
        seconds = len(samples.values) / samples.rate
        found = await _run(lanes.speech_lane_for(seconds), request, work)
        self._service.metrics.heard_seconds.inc(seconds)
        return found, notes

    def _heard(self, samples: Samples, source: str) -> Transcript:
        assert self.transcriber
        is_unnamed = source.lower() in ("auto", "source")  # the code of a model that names no languages
        try:
            return Transcript.of(self.transcriber.stream(samples, language=None if is_unnamed else tag_of(source)))
        except (InputError, SettingsError) as error:  # a client has fields, and no command line
            raise Refusal(re.sub(r"^--| \(`wordferry .*?\)", "", str(error))) from None

    def _interpreted(self, transcript: Transcript, asked: schemas.Interpreting, target: str) -> Reply:
        if not transcript.text:
            raise Refusal("file: no speech was heard in it.")
        translation = self._translated(transcript, asked, target)
        reply: Reply = {"transcript": transcript.as_dict(), "translation": translation.as_dict()}
        if asked.subtitles:
            reply["subtitles"] = translation.subtitles(asked.subtitles)
        if asked.speech:
            try:
                voice, text = self.voices.choose(target), "\n".join(part.text for part in translation.segments)
                check_spoken(text, self._limits)
                reply["speech"] = base64.b64encode(spoken(voice, text, self._limits)).decode()
                self._service.metrics.spoken_characters.inc(len(text))
            except Refusal as refusal:  # the texts are worth having without it
                reply["speechError"] = refusal.message
        return reply

    def _translated(self, transcript: Transcript, asked: schemas.Interpreting, target: str) -> Transcript:
        parts = list(passages(transcript.segments))
        texts = [part.text for part in parts]
        heard = base_language(transcript.language) if asked.source.lower() == "auto" else None
        try:
            order, _ = self._service.order(
                asked.model_copy(update={"source": heard or asked.source}), lambda: texts, len(transcript.text)
            )
        except Refusal as refusal:
            hint = f"The recording was heard as {heard!r}; if that is wrong, name its language. " * bool(heard)
            raise Refusal(hint + refusal.message) from None
        try:
            found = zip(parts, order.stages(texts)[-1], strict=True)
        except InputError as error:
            raise Refusal(str(error)) from None
        self._service.metrics.characters.inc(len(transcript.text))
        segments = (part._replace(text=best.text, language=target) for part, (best, *_) in found if best.text)
        return Transcript.of(segments)


async def _run(lane: Lane, request: Request, work: Callable[[], T]) -> T:
    (result,) = await lane.run(lambda _: [work()], [None], 1, request.receive)
    return result
