"""Refuse an output whose name belies its content, or which would take the place of someone's translations."""

import os
from importlib import import_module
from pathlib import Path

from wordferry.core.errors import OutputError
from wordferry.documents import FORMATS, NOT_TEXT
from wordferry.documents.document import Held
from wordferry.text.compression import read_blocks, unpacked_name

_FORMATS = {ending: name for name, endings in FORMATS.items() for ending in endings}
_KNOWN = {*_FORMATS, *NOT_TEXT, "txt", "gz", "bz2", "xz", "zip", "zst"}
_FITTING = {
    **FORMATS,
    "markdown": (*FORMATS["markdown"], "txt"),
    "text": ("txt", "md", "markdown", "tsv", "csv", "arb"),  # the last is also a code for Arabic
    "records": ("jsonl", "json", "txt"),
}
_NAMES = {"text": "plain text", "records": "JSON Lines"}


def check_ending(out: Path, format: str, given: Path | None = None) -> None:
    """`format` is a document's, "text" or "records". What is made of the file `given` may also end as that does."""
    ending, own = _ending(out), _ending(Path(unpacked_name(given or "")))
    fitting = (*_FITTING[format], "txt") if format == "csv" else _FITTING[format]
    if format == "csv" and own in FORMATS["csv"]:  # the separator stays
        fitting = own, "txt"
    if ending in _KNOWN and ending not in (*fitting, own):
        name = _NAMES.get(format) or fitting[0].upper()
        raise OutputError(f"{out}: the result is {name}, not {ending.upper()}. End the name in .{fitting[0]}.")


class Replaced:
    """The translations in a PO or XLIFF file that is about to be replaced.

    A draft may be a person's too, so even one of those may go only if it is written again.
    """

    def __init__(self, out: Path, format: str | None) -> None:
        self._out, self._format = out, _FORMATS.get(_ending(out), format)
        self._held = (
            self._in(b"".join(read_blocks(out))) if self._format in ("po", "xliff") and _is_file(out) else set()
        )

    def check_input(self, given: Path | None) -> None:
        """Before any work is done: only the input can bring finished translations."""
        finished = sum(not held.is_draft for held in self._held)
        if finished and given and _is_file(given) and finished > len(self._in(b"".join(read_blocks(given)))):
            raise self._error()

    def check_result(self, data: bytes) -> None:
        if self._held and not self._held <= (new := self._in(data)) | {x._replace(is_draft=True) for x in new}:
            raise self._error()

    def _in(self, data: bytes) -> set[Held]:
        return import_module(f"wordferry.documents.{self._format}").translations_in(data)

    def _error(self) -> OutputError:
        merge = "Update it with msgmerge and translate that, or give" if self._format == "po" else "Give"
        return OutputError(
            f"{self._out}: holds translations that would be lost. {merge} it as --memory and name another output; "
            "or add --overwrite to discard them."
        )


def _ending(path: Path) -> str:
    return path.suffix[1:].lower()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Path's raises for a forbidden folder
