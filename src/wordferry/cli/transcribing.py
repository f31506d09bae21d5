"""The commands `transcribe` and `subtitle`."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.inputs import recording, recordings_in
from wordferry.cli.options import Device, Output, Threads, model_files
from wordferry.cli.output import checked_output, destination, on_one_line, row_destination, with_path
from wordferry.core.errors import InputError, OutputError, SettingsError, WordferryWarning, refuse_flags
from wordferry.core.files import check_new, writing
from wordferry.core.printing import as_json
from wordferry.core.progress import Progress

Format = Literal["text", "json", "srt", "vtt"]
Overwrite = Annotated[bool, Parameter(help="Allow the output to replace an input, or files in the folder.")]
Hear = Callable[[Path | None], Iterable[Any]]  # a recording's segments
_ENDINGS = {"text": ".txt", "json": ".json", "srt": ".srt", "vtt": ".vtt"}
_FORMATS = {ending: name for name, ending in _ENDINGS.items()} | {".jsonl": "json", ".tsv": "text"}


def transcribe(
    model: str,
    /,
    *files: Path,
    out: Output = None,
    format: Format | None = None,
    source: Annotated[str | None, Parameter(alias="--language")] = None,
    beam: int | None = None,
    lm: Path | None = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Write down what is said in recordings.

    Args:
        model: A Hugging Face name such as openai/whisper-base, or a model folder.
        files: WAV, FLAC, Ogg, Opus or MP3; with ffmpeg, also video. Several, or a folder of them, each get a line.
            The default is standard input.
        out: Write to this file; or for several recordings, to a file each in this folder.
        format: text has a line for each segment. The default follows the name of --out, or is text.
        source: The language that is spoken. By default Whisper detects it.
        beam: The width of the search; 1 is greedy.
        lm: For a model that was trained with CTC: a text file from which to learn a language model.
        json: The same as --format json: one object, with the text, the language and each segment's times.
    """
    others = [*filter(None, [lm]), *model_files(model)]
    write = _writer(files, others, out, _format(format, json, out, "text"), overwrite)
    transcriber = api.load(model, task="transcribe", device=device, threads=threads)
    write(lambda file: transcriber.stream(file, language=source, beam=beam, lm=lm))


def subtitle(
    transcriber: str,
    translator: str,
    /,
    *files: Path,
    out: Output = None,
    format: Format | None = None,
    source: str | None = None,
    target: str | None = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Make translated subtitles for recordings or videos.

    Args:
        transcriber: Such as openai/whisper-base.
        translator: A model folder, or a Hugging Face name.
        files: The recordings, or a folder of them. The default is standard input.
        out: Write to this file; or for several recordings, to a file each in this folder.
        format: The default follows the name of --out, or is srt.
        source: The language that is spoken. By default Whisper detects it.
        target: The language of the subtitles, for a translator of several.
        json: The same as --format json.
    """
    others = [*model_files(transcriber), *model_files(translator)]
    write = _writer(files, others, out, _format(format, json, out, "srt"), overwrite)
    hearer = api.load(transcriber, task="transcribe", device=device, threads=threads)
    writer = api.load(translator, task="translate", device=device, threads=threads)
    write(lambda file: api.subtitle(hearer, writer, file, source=source, target=target).segments)


def _format(format: str | None, json: bool, out: Path | None, usual: str) -> str:
    refuse_flags(f"contradicts --format {format}", json=json and format not in (None, "json"))
    return "json" if json else format or _FORMATS.get(out.suffix.lower() if out else "", usual)


def _writer(
    files: Sequence[Path], others: list[Path], out: Path | None, format: str, overwrite: bool
) -> Callable[[Hear], None]:
    """Check the places, before a model is loaded; and give the function that fills them."""
    if not (files[1:] or (files and files[0].is_dir())):
        file = recording(files[0] if files else None)
        place = checked_output(out, [file, *others], overwrite)
        return lambda hear: _write(hear(file), place, format)
    names = recordings_in(files)
    if out and out != Path("-") and (out.is_dir() or not (out.suffix or out.exists())):
        places = {file: out / name.with_suffix(_ENDINGS[format]) for file, name in names.items()}
        _check_places(places, overwrite)
        return lambda hear: _Batch(list(names), hear).into_files(places, format)
    if format in ("srt", "vtt"):
        raise SettingsError("The subtitles of several recordings need a folder to go to. Name one with -o.")
    place = checked_output(out, [*names, *others], overwrite)
    return lambda hear: _Batch(list(names), hear).into_lines(place, format == "json")


def _check_places(places: dict[Path, Path], overwrite: bool) -> None:
    taken: dict[Path, Path] = {}
    for file, place in places.items():
        if (first := taken.setdefault(place, file)) != file:
            raise OutputError(f"{place}: would be the result of both {first} and {file}. Rename one of them.")
    if not overwrite:
        check_new(taken)


class _Batch(NamedTuple):
    """A recording that cannot be read does not stop the others, which may take hours. The error comes at the end."""

    files: list[Path]
    hear: Hear

    def into_files(self, places: dict[Path, Path], format: str) -> None:
        for folder in {place.parent for place in places.values()}:
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
        self._end(self._each(lambda file: _write(self.hear(file), places[file], format), is_quiet=False))

    def into_lines(self, out: Path | None, is_json: bool) -> None:
        def line(file: Path) -> str:
            text = "\n".join(_lines(self.hear(file), "json" if is_json else "text"))
            return with_path(text if is_json else on_one_line(text), file, is_json)

        with row_destination(out, [], is_json) as write:
            unread = self._each(lambda file: write([line(file)]), is_quiet=out is None)
        self._end(unread)

    def _each(self, work: Callable[[Path], object], is_quiet: bool) -> list[Path]:
        unread = []
        for number, file in enumerate(self.files, 1):
            Progress(is_quiet).say(f"{number:,} of {len(self.files):,}: {file}")
            try:
                work(file)
            except InputError as error:
                unread.append(file)
                if len(unread) == len(self.files) or not str(error).startswith(f"{file}:"):
                    raise
                warnings.warn(str(error), WordferryWarning, stacklevel=1)
        return unread

    def _end(self, unread: list[Path]) -> None:
        if unread:
            raise InputError(
                f"{len(unread):,} of {len(self.files):,} recordings could not be read, the first {unread[0]}. "
                "The results of the others are written."
            )


def _write(segments: Iterable[Any], out: Path | None, format: str) -> None:
    with destination(out) as write:
        for line in _lines(segments, format):
            write([line])


def _lines(segments: Iterable[Any], format: str) -> Iterator[str]:
    from wordferry.tasks.transcribe.transcript import Transcript, subtitle_lines

    if format == "json":
        return iter([as_json(Transcript.of(segments).as_dict())])
    return (segment.text for segment in segments) if format == "text" else subtitle_lines(segments, format)
