"""Read the texts that a command is to work on."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wordferry.core.errors import InputError, ignore_flags

_FILES_AT_ONCE = 64
MARKUP = "html", "markdown"


class Rows(NamedTuple):
    blocks: Iterable[list[str]]
    files: Sequence[Path] = ()  # one for each text, if they are a folder's


def named(file: Path | None) -> Path | None:
    """None for standard input."""
    return None if file == Path("-") else file


def read_inputs(file: Path | None, encoding: str | None, lines: bool) -> Iterator[list[str]]:
    """Blocks of lines as they come; or the whole text, without its last line end."""
    from wordferry.text.lines import read_lines, stream_lines

    if (file := named(file)) is None and sys.stdin.isatty():
        print(f"Type the text{', a line at a time' * lines}. Ctrl-D ends (Ctrl-Z on Windows).", file=sys.stderr)
    return stream_lines(file, encoding) if lines else iter([["\n".join(read_lines(file, encoding))]])


def read_rows(
    file: Path | None,
    encoding: str | None,
    whole: bool,
    columns: str | None,
    is_paired: bool = False,
    markup: Collection[str] = (),
    by_line: bool = True,
) -> Rows:
    """`read_prose`; or with `columns`, the texts of a table's rows, with a tab between the two of a pair.

    A folder gives a text for each file. Without `by_line` a plain file is one text too, but only `whole` makes one of
    a table.
    """
    from wordferry.corpus.table import is_table_name
    from wordferry.tasks.understanding.inputs import blocks

    if (file := named(file)) and file.is_dir():
        if columns:
            raise InputError(f"{file}: is a folder, and --columns serves a table. Leave it out, or name the table.")
        from wordferry.corpus.texts import files_in, own_encoding

        files = [path for path, _ in files_in(file, None)]
        read = (read_prose(path, own_encoding(path, encoding), True, markup) for path in files)
        return Rows(blocks((text for rows in read for (text,) in rows), _FILES_AT_ONCE), files)
    ignore_flags("serves a text, and with --columns each row is one", whole=whole and bool(columns))
    is_table = file is not None and is_table_name(file) and not (is_paired and file.suffix.lower() == ".tsv")
    if columns and file:
        from wordferry.core.reading import APART
        from wordferry.corpus.texts import read_texts

        pairs = read_texts([file], columns, encoding).pairs
        return Rows(blocks(text.replace("\t", " ").replace(APART, "\t") for text, _ in pairs))
    if columns or (is_table and not whole):
        raise InputError(
            f"{file or 'standard input'}: give plain text, or a table's file with its text's column, "
            "as in --columns text=HEADING or --columns -,text."
        )
    return Rows(read_prose(file, encoding, whole or not by_line, markup))


def read_prose(file: Path | None, encoding: str | None, whole: bool, markup: Collection[str]) -> Iterator[list[str]]:
    """`read_inputs`; but subtitles, DOCX and the formats in `markup` give their text, a paragraph for a line."""
    from wordferry.audio.reading import is_sound_name
    from wordferry.documents import FORMATS, Request, read_document
    from wordferry.text.compression import unpacked_name
    from wordferry.text.segments import ATOM, plain_text

    if file and is_sound_name(file):
        raise InputError(f"{file}: is a recording. Make a text of it with `wordferry transcribe`.")
    ending = Path(unpacked_name(file or "")).suffix[1:].lower()
    if not (file and any(ending in FORMATS[name] for name in ("srt", "vtt", "docx", *markup))):
        return read_inputs(file, encoding, not whole)
    segments = read_document(file, Request(encoding=encoding)).segments
    parts = [" ".join(plain_text(segment).replace(ATOM, " ").split()) for segment in segments]
    return iter([[(" " if ending in ("srt", "vtt") else "\n").join(parts)] if whole else parts])


def markup_for(model: Any) -> Collection[str]:
    """A model that was trained on pages finds their text itself."""
    return () if model.config.source.preparation.html else ("html",)


def recordings_in(given: Sequence[Path]) -> dict[Path, Path]:
    """The files that are named, and the recordings at any depth in the folders; each with its name in its folder."""
    from wordferry.audio.reading import is_sound_name

    found: dict[Path, Path] = {}
    for path in given:
        if not path.is_dir():
            found[path] = Path(path.name)
            continue
        names = (file.relative_to(path) for file in sorted(path.rglob("*")) if is_sound_name(file) and file.is_file())
        if not (shown := {path / x: x for x in names if not any(part.startswith(".") for part in x.parts)}):
            raise InputError(f"{path}: has no recordings. Name a folder with files such as .wav or .mp3.")
        found |= shown
    return found


def recording(file: Path | None) -> Path | None:
    if (file := named(file)) is None and sys.stdin.isatty():
        raise InputError("Name a recording, or send one to standard input.")
    return file
