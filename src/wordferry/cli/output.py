"""Print results, for people or as JSON."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from wordferry.cli.inputs import named
from wordferry.core.files import new_file, protect, writing
from wordferry.core.printing import as_bytes

if TYPE_CHECKING:
    from wordferry.tasks.learning.report import Sample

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
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would fail again as it exits
            raise


def checked_output(out: Path | None, inputs: Iterable[Path | None], overwrite: bool) -> Path | None:
    """The file to write, which is none of the inputs; or None for standard output. An input may be None or `-`."""
    if out is None or out in (Path("-"), Path("/dev/stdout")):  # the last may be a file that the shell appends to
        return None
    if not overwrite:
        protect(out, (named(path) or Path("/dev/stdin") for path in inputs))
    return out


@contextmanager
def destination(out: Path | None) -> Iterator[Callable[[Iterable[str]], object]]:
    """Give a function that writes lines."""
    if out is None:
        yield show
    else:
        with new_file(out) as stream:
            yield lambda lines: stream.write(as_bytes(lines))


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
