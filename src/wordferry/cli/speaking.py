"""The commands `speak` and `interpret`."""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

from wordferry import api
from wordferry.cli.inputs import MARKUP, read_prose, recording
from wordferry.cli.options import Destination, Device, Encoding, Input, Output, Overwrite, Text, Threads, model_files
from wordferry.cli.output import checked_output, show, standard_output
from wordferry.core.errors import InputError, SettingsError, ignore_flags
from wordferry.core.files import new_file
from wordferry.core.printing import as_json


def speak(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    text: Text = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
) -> None:
    """Read a text aloud, into a WAV file.

    Args:
        model: A Piper voice, by its name, such as en_US-ljspeech-medium, or its .onnx file; or a model folder.
        file: Plain text, in which each line ends a sentence; or HTML, Markdown, DOCX or subtitles. The default is
            standard input.
        out: The WAV file to write. The default is standard output.
        text: The text itself, in place of a file.
    """
    from wordferry.tasks.speak.voice import NothingToSayError

    if text is not None and file:
        raise SettingsError("Give --text or a file, not both.")
    ignore_flags("serves a file", encoding=text is not None and encoding)
    if out := checked_output(out, [file, Path(model), *model_files(model)], overwrite):
        _check_wav(out)
    elif sys.stdout.isatty():
        raise SettingsError("Name the file to write, as in -o speech.wav, or send the output to a player.")
    voice = api.load(model, task="speak", device=device, threads=threads)
    lines = chain.from_iterable(read_prose(file, encoding, False, MARKUP)) if text is None else text
    try:
        with new_file(out) if out else standard_output() as stream:
            voice.write(lines, stream)
            stream.flush()
    except NothingToSayError as error:
        raise InputError(f"{file}: {error}" if file else str(error)) from None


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
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: bool = False,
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
        overwrite: Allow the output to replace an input, and the texts to replace others of their names.
        json: Print both texts with their times, as JSON.
    """
    if not checked_output(out, [file], overwrite):
        raise SettingsError("The texts are written beside the speech, so name its file, as in -o speech.wav.")
    _check_wav(out)
    file = recording(file)
    running: dict[str, Any] = {"device": device, "threads": threads}
    hearer, writer = (
        api.load(transcriber, task="transcribe", **running),
        api.load(translator, task="translate", **running),
    )
    speaker = api.load(voice, task="speak", **running)
    found = api.interpret(hearer, writer, speaker, file, out, source=source, target=target, overwrite=overwrite)
    if json:
        show([as_json({name: text.as_dict() for name, text in found._asdict().items()})])
    else:
        show(segment.text for segment in found.translation.segments)


def _check_wav(out: Path) -> None:
    if out.suffix.lower() not in (".wav", ""):
        raise SettingsError(f"{out}: speech is written as WAV. End the name in .wav.")
