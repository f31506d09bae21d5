"""The commands `transcribe`, `speak`, `subtitle` and `interpret`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.inputs import named, read_inputs
from wordferry.cli.options import Destination, Device, Encoding, Input, Output, Overwrite, Text, Threads, model_files
from wordferry.cli.output import checked_output, destination, show, standard_output
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.files import new_file
from wordferry.core.printing import as_json

Format = Literal["text", "json", "srt", "vtt"]


def transcribe(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    format: Format | None = None,
    language: Annotated[str | None, Parameter(alias="--source")] = None,
    beam: int | None = None,
    lm: Path | None = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Write down what is said in a recording.

    Args:
        model: A Hugging Face name such as openai/whisper-base, or a model folder.
        file: WAV, FLAC, Ogg, Opus or MP3; with ffmpeg, also video. The default is standard input.
        out: Write to this file.
        format: text has a line for each segment. The default follows the name of --out, or is text.
        language: That which is spoken. By default Whisper detects it.
        beam: The width of the search; 1 is greedy.
        lm: For a model that was trained with CTC: a text file from which to learn a language model.
        json: The same as --format json: one object, with the text, the language and each segment's times.
    """
    out = checked_output(out, [file, *filter(None, [lm]), *model_files(model)], overwrite)
    recording, transcriber = _recording(file), api.load(model, task="transcribe", device=device, threads=threads)
    segments = transcriber.stream(recording, language=language, beam=beam, lm=lm)
    _write(segments, out, "json" if json else format, "text")


def subtitle(
    transcriber: str,
    translator: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    format: Format | None = None,
    source: str | None = None,
    target: str | None = None,
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Make translated subtitles for a recording or a video.

    Args:
        transcriber: Such as openai/whisper-base.
        translator: A model folder, or a Hugging Face name.
        file: The recording. The default is standard input.
        out: Write to this file.
        format: The default follows the name of --out, or is srt.
        source: The language that is spoken. By default Whisper detects it.
        target: The language of the subtitles, for a translator of several.
        json: The same as --format json.
    """
    out = checked_output(out, [file, *model_files(transcriber), *model_files(translator)], overwrite)
    recording, models = _recording(file), _loaded(threads, transcribe=transcriber, translate=translator)

    def segments() -> Iterator[Any]:  # not before the output is known to be writable
        yield from api.subtitle(models[0], models[1], recording, source=source, target=target).segments

    _write(segments(), out, "json" if json else format, "srt")


def interpret(
    transcriber: str,
    translator: str,
    voice: str,
    file: Input = None,
    /,
    *,
    out: Destination,
    source: str | None = None,
    target: str | None = None,
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Say a recording in another language, and keep the transcript and the translation beside it.

    Args:
        transcriber: Such as openai/whisper-base.
        translator: A model folder, or a Hugging Face name.
        voice: Such as en_US-ljspeech-medium.
        file: The recording. The default is standard input.
        out: The WAV file to write. For talk.wav, the texts are talk.transcript.txt and talk.translation.txt.
        source: The language that is spoken. By default Whisper detects it.
        target: For a translator of several languages. The default is that of the voice.
        json: Print both texts with their times, as JSON.
    """
    if not checked_output(out, [file], overwrite):
        raise SettingsError("The texts are written beside the speech, so name its file, as in -o speech.wav.")
    _check_wav(out)
    recording = _recording(file)
    first, second, third = _loaded(threads, transcribe=transcriber, translate=translator, speak=voice)
    found = api.interpret(first, second, third, recording, out, source=source, target=target, overwrite=overwrite)
    if json:
        show([as_json({name: text.as_dict() for name, text in found._asdict().items()})])
    else:
        show(segment.text for segment in found.translation.segments)


def speak(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    text: Text = None,
    encoding: Encoding = None,
    threads: Threads = None,
    overwrite: Overwrite = False,
) -> None:
    """Read a text aloud, into a WAV file.

    Args:
        model: A Piper voice, by its name, such as en_US-ljspeech-medium, or its .onnx file; or a model folder.
        file: Plain text, in which each line ends a sentence. The default is standard input.
        out: The WAV file to write. The default is standard output.
        text: The text itself, in place of a file.
    """
    from wordferry.tasks.speak.voice import NothingToSayError

    if text is not None and file:
        raise SettingsError("Give --text or a file, not both.")
    if out := checked_output(out, [file, Path(model), *model_files(model)], overwrite):
        _check_wav(out)
    elif sys.stdout.isatty():
        raise SettingsError("Name the file to write, as in -o speech.wav, or send the output to a player.")
    voice = api.load(model, task="speak", threads=threads)
    lines = chain.from_iterable(read_inputs(file, encoding, lines=True)) if text is None else text
    try:
        with new_file(out) if out else standard_output() as stream:
            voice.write(lines, stream)
            stream.flush()
    except NothingToSayError as error:
        raise InputError(f"{file}: {error}" if file else str(error)) from None


def _check_wav(out: Path) -> None:
    if out.suffix.lower() not in (".wav", ""):
        raise SettingsError(f"{out}: speech is written as WAV. End the name in .wav.")


def _recording(file: Path | None) -> Path | None:
    if (file := named(file)) is None and sys.stdin.isatty():
        raise SettingsError("Name a recording, or send one to standard input.")
    return file


def _loaded(threads: int | None, **names: Any) -> list[Any]:
    return [api.load(name, task=task, threads=threads) for task, name in names.items()]  # type: ignore[arg-type]


def _write(segments: Iterable[Any], out: Path | None, format: str | None, usual: str) -> None:
    ending = out.suffix[1:].lower().replace("txt", "text") if out else ""
    with destination(out) as write:
        for line in _lines(segments, format or (ending if ending in ("text", "json", "srt", "vtt") else usual)):
            write([line])


def _lines(segments: Iterable[Any], format: str) -> Iterator[str]:
    from wordferry.tasks.transcribe.transcript import Transcript, subtitle_lines

    if format == "json":
        return iter([as_json(Transcript.of(segments).as_dict())])
    return (segment.text for segment in segments) if format == "text" else subtitle_lines(segments, format)
