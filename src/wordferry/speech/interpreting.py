"""Take a recording through a transcriber and a translator: to subtitles, or to a voice."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wordferry.core.errors import SettingsError
from wordferry.tasks.speak.voice import Voice
from wordferry.tasks.transcribe.transcript import Segment, Transcript, joined
from wordferry.tasks.translate.languages import is_among, tag_for
from wordferry.tasks.translate.translator import Translator
from wordferry.text.languages import base_language

_END = re.compile(r"[.!?…।؟。！？][\"'’”“»«)」』）]*$")
_LONGEST, _PAUSE = 30.0, 2.0  # seconds: of speech without a sentence's end, and of a pause that is one


class Interpretation(NamedTuple):
    transcript: Transcript
    translation: Transcript  # with a segment for each passage of whole sentences


def passages(segments: Iterable[Segment]) -> Iterator[Segment]:
    """Whisper's segments often end inside a sentence, and a translator needs all of it."""
    held: Segment | None = None
    for segment in segments:
        if held and (segment.start - held.end > _PAUSE or segment.language != held.language):
            yield held
            held = None
        held = held._replace(end=segment.end, text=joined([held.text, segment.text])) if held else segment
        if _END.search(held.text) or held.end - held.start > _LONGEST:
            yield held
            held = None
    yield from [held] if held else ()


def check_languages(translator: Translator, source: str | None, target: str | None) -> None:
    """Before the recording is heard, which may take long."""
    tag_for(translator.config, source or next(iter(translator.config.generation.sources), None), target)


def translated(transcript: Transcript, translator: Translator, target: str | None) -> Transcript:
    parts, config = list(passages(transcript.segments)), translator.config
    known = list(config.generation.sources or filter(None, [config.source.language]))
    if (source := transcript.language if known else None) and not is_among(source, known):
        raise SettingsError(
            f"The recording was heard as {source}, which the translator does not read. "
            "Use another translator, or name the language with --source."
        )
    texts = translator.translate([part.text for part in parts], source=source, target=target) if parts else []
    language = target or config.target.language
    return Transcript.of(x._replace(text=text, language=language) for x, text in zip(parts, texts, strict=True))


def target_for(translator: Translator, voice: Voice, target: str | None) -> str | None:
    """By default, a translator of several languages gives that of the voice."""
    target = target or (base_language(voice.language) if len(translator.config.generation.targets) > 1 else None)
    written, spoken = (base_language(x) for x in (target or translator.config.target.language, voice.language))
    if written and spoken and not is_among(written, [spoken]):
        raise SettingsError(f"The translation is in {written}, and the voice speaks {spoken}. Choose another voice.")
    return target
