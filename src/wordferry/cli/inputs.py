"""Read the texts that a command is to work on."""

import sys
from collections.abc import Iterator
from pathlib import Path

from wordferry.core.errors import InputError

_FILES_AT_ONCE = 64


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
    pages: bool = False,
) -> Iterator[list[str]]:
    """`read_inputs`; or with `columns`, the texts of a table's rows, with a tab between the two of a pair.

    A folder gives a text for each file. Subtitles and DOCX give their text, and with `pages` so does HTML.
    """
    from wordferry.audio.reading import is_sound_name
    from wordferry.corpus.table import is_table_name
    from wordferry.tasks.understanding.inputs import blocks

    if (file := named(file)) and file.is_dir():
        if columns:
            raise InputError(f"{file}: is a folder, and --columns serves a table. Leave it out, or name the table.")
        from wordferry.corpus.texts import own_encoding

        read = (read_rows(path, own_encoding(path, encoding), True, None, pages=pages) for path in files_under(file))
        texts = (text for rows in read for (text,) in rows)
        return blocks(texts, _FILES_AT_ONCE)
    if file and is_sound_name(file):
        raise InputError(f"{file}: is a recording. Make a text of it with `wordferry transcribe`.")
    if file and file.suffix.lower() in (".srt", ".vtt", ".docx", *(".html", ".htm") * pages):
        parts = _document_texts(file, encoding)
        return iter([[(" " if file.suffix.lower() in (".srt", ".vtt") else "\n").join(parts)] if whole else parts])
    is_table = file is not None and is_table_name(file) and not (is_paired and file.suffix.lower() == ".tsv")
    if columns and file:
        from wordferry.core.reading import APART
        from wordferry.corpus.texts import read_texts

        return blocks(x.replace("\t", " ").replace(APART, "\t") for x, _ in read_texts([file], columns, encoding).pairs)
    if columns or (is_table and not whole):
        raise InputError(
            f"{file or 'standard input'}: give plain text, or a table's file with its text's column, "
            "as in --columns text=HEADING or --columns -,text."
        )
    return read_inputs(file, encoding, not whole)


def files_under(file: Path | None) -> list[Path]:
    """Those of a folder, at any depth and in order; or none."""
    if not (file and file.is_dir()):
        return []
    from wordferry.corpus.texts import files_in

    return [path for path, _ in files_in(file, None)]


def _document_texts(file: Path, encoding: str | None) -> list[str]:
    from wordferry.documents import Request, read_document
    from wordferry.text.segments import ATOM, plain_text

    segments = read_document(file, Request(encoding=encoding)).segments
    return [" ".join(plain_text(segment).replace(ATOM, " ").split()) for segment in segments]
