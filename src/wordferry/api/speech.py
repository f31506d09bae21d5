"""Transcribe, speak, and translate what is said."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordferry.api.arguments import File
from wordferry.api.models import loaded
from wordferry.core.errors import InputError
from wordferry.core.files import check_new, new_file, protect
from wordferry.core.printing import as_bytes

if TYPE_CHECKING:
    from wordferry.audio.reading import Recording
    from wordferry.speech.interpreting import Interpretation
    from wordferry.tasks.speak.voice import Voice
    from wordferry.tasks.transcribe.transcriber import Transcriber
    from wordferry.tasks.transcribe.transcript import Transcript
    from wordferry.tasks.translate.translator import Translator


def transcribe(model: Transcriber | File, recording: Recording | Iterable[Recording], **options: Any) -> Any:
    """`Transcriber.transcribe` of a model, which is loaded if need be."""
    return loaded(model, "transcribe").transcribe(recording, **options)


def speak(model: Voice | File, text: str | Iterable[str], out: File | None = None) -> Any:
    """`Voice.speak` of a model, which is loaded if need be."""
    return loaded(model, "speak").speak(text, out)


def subtitle(
    transcriber: Transcriber | File,
    translator: Translator | File,
    recording: Recording,
    *,
    source: str | None = None,
    target: str | None = None,
) -> Transcript:
    """The translation of what is said, with its times. Its `subtitles` gives SRT or WebVTT."""
    from wordferry.speech.interpreting import check_languages, translated

    check_languages(translator := loaded(translator), source, target)
    return translated(transcribe(transcriber, recording, language=source), translator, target)


def interpret(
    transcriber: Transcriber | File,
    translator: Translator | File,
    voice: Voice | File,
    recording: Recording,
    out: File,
    *,
    source: str | None = None,
    target: str | None = None,
    overwrite: bool = False,
) -> Interpretation:
    """Speak a recording's translation into the WAV file `out`.

    For talk.wav, the texts go beside it into talk.transcript.txt and talk.translation.txt, each as soon as it is made.
    Without `overwrite`, such texts are replaced only together with an earlier `out`, and the recording never is.
    """
    from wordferry.speech.interpreting import Interpretation, check_languages, passages, target_for, translated

    places = [Path(out).parent / f"{Path(out).stem}.{name}.txt" for name in Interpretation._fields]
    if not overwrite:
        protect(Path(out), [Path(recording)] if isinstance(recording, str | Path) else [])
        check_new([] if Path(out).exists() else places)
    writer, speaker = loaded(translator), loaded(voice, "speak")
    check_languages(writer, source, target := target_for(writer, speaker, target))
    with new_file(Path(out)) as sound:  # first, since it may fail
        if not (transcript := transcribe(transcriber, recording, language=source)).text:
            name = f"{recording}:" if isinstance(recording, str | Path) else "The recording"
            raise InputError(f"{name} has no speech to translate. Check that it is the right file.")
        with new_file(places[0]) as file:
            file.write(as_bytes(part.text for part in passages(transcript.segments)))
        translation = translated(transcript, writer, target)
        with new_file(places[1]) as file:
            file.write(as_bytes(lines := [part.text for part in translation.segments]))
        speaker.write(lines, sound)
    return Interpretation(transcript, translation)
