"""Print results, for people or as JSON."""

from __future__ import annotations

import codecs
import csv
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from wordferry.cli.inputs import named
from wordferry.cli.process import drop_output
from wordferry.core.errors import OutputError
from wordferry.core.files import check_file, new_file, protect, writing
from wordferry.core.printing import as_bytes, as_json

if TYPE_CHECKING:
    from wordferry.tasks.learning.report import Sample

Write = Callable[[Iterable[str]], object]
_NOT_TEXT = ".bz2", ".doc", ".docx", ".gz", ".npy", ".ods", ".odt", ".pdf", ".xls", ".xlsx", ".xz", ".zip", ".zst"
_BREAKS = str.maketrans("\t\n\r", "   ")
_LONGEST_SAMPLE = 300  # characters


def show(lines: Iterable[str]) -> None:
    """Write lines to standard output at once."""
    with standard_output() as stream:
        stream.write(as_bytes(lines))
        stream.flush()


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    with writing("standard output"):
        try:
            yield sys.stdout.buffer
        except OSError:
            drop_output()
            raise


def checked_output(out: Path | None, inputs: Iterable[Path | None], overwrite: bool) -> Path | None:
    """The file to write, which is none of the inputs; or None for standard output. An input may be None or `-`."""
    if out in (Path("-"), Path("/dev/stdout")):  # the last may be a file that the shell appends to
        out = None
    if not (overwrite and out):  # a command would read what it appends to its input, for ever
        protect(out or Path("/dev/stdout"), (x for path in inputs for x in _read_files(path)))
    if out:
        check_file(out)
    return out


def check_picture(path: Path | None) -> None:
    """Before the work, which an error after it would lose."""
    from wordferry.drawing import saving

    if path:
        saving.check_picture(path)
        check_file(path)


def _read_files(path: Path | None) -> Iterable[Path]:
    return (path.rglob("*") if path.is_dir() else [path]) if (path := named(path)) else [Path("/dev/stdin")]


@contextmanager
def destination(out: Path | None) -> Iterator[Write]:
    """Give a function that writes lines."""
    if out is None:
        yield show
    elif out.suffix.lower() in _NOT_TEXT:
        raise OutputError(
            f"{out}: the result is plain text, not {out.suffix[1:].upper()}. End the name in .txt or .tsv."
        )
    else:
        with new_file(out) as stream:
            yield lambda lines: stream.write(as_bytes(lines))


@contextmanager
def row_destination(out: Path | None, files: Sequence[Path], is_json: bool) -> Iterator[Write]:
    """For a line about each text, in JSON or with tabs. If those are a folder's `files`, each starts with its path."""
    ending, paths = out.suffix.lower() if out else "", iter(files)
    if ending in (".json", ".jsonl") and not is_json:
        raise OutputError(f"{out}: the result is plain text, not JSON. Add --json, or end the name in .txt or .tsv.")
    if ending == ".csv" and is_json:
        raise OutputError(f"{out}: the result is JSON, not CSV. End the name in .jsonl.")
    with _csv_destination(out) if out and ending == ".csv" else destination(out) as write:
        yield (lambda lines: write(map(with_path, lines, paths, repeat(is_json)))) if files else write


@contextmanager
def _csv_destination(out: Path) -> Iterator[Write]:
    """Tabs part the cells of a line. By the byte-order mark spreadsheets know UTF-8."""
    from wordferry.corpus.guessing import is_number
    from wordferry.documents.cells import inert

    def write(lines: Iterable[str]) -> None:
        rows = ([cell if is_number(cell) else inert(cell) for cell in line.split("\t")] for line in lines)
        csv.writer(text := io.StringIO()).writerows(rows)
        stream.write(text.getvalue().encode(errors="backslashreplace"))

    with new_file(out) as stream:
        stream.write(codecs.BOM_UTF8)
        yield write


def with_path(line: str, path: Path, is_json: bool) -> str:
    if is_json:
        return as_json({"file": str(path)} | json.loads(line))
    return f"{str(path).translate(_BREAKS)}\t{line}"


def sample_lines(samples: Iterable[Sample]) -> list[str]:
    return [
        line
        for source, translation, reference in (map(_shortened, sample) for sample in samples)
        for line in (
            f"source     {source}",
            f"wordferry  {translation}",
            *[f"reference  {reference}"] * bool(reference),
            "",
        )
    ]


def on_one_line(text: str) -> str:
    """Without tabs, too."""
    return " ".join(text.split())


def _shortened(text: str) -> str:
    line = text.strip().replace("\n", "\\n")
    return line if len(line) <= _LONGEST_SAMPLE else f"{line[:_LONGEST_SAMPLE]}..."
