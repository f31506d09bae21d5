"""Read a whole text file, and write another in the same manner."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.documents.document import MAX_BYTES, Request
from wordferry.text.compression import read_blocks
from wordferry.text.lines import BOMS, decode


@dataclass(frozen=True)
class Source:
    """A text file.

    Attributes:
        text: without a byte-order mark, and with LF for each line end.
        bom: the encoding that the file's byte-order mark named, if it had one.
        line_end: the commonest in the file.
    """

    name: str
    text: str
    bom: str | None = None
    line_end: str = "\n"

    def encode(self, text: str) -> bytes:
        """Put the mark and the line ends back. Unmarked files become UTF-8: few other encodings hold any language."""
        return ("\ufeff" * bool(self.bom) + text.replace("\n", self.line_end)).encode(self.bom or "utf-8")

    def error(self, index: int, message: str) -> InputError:
        """An error on the line of `text[index]`. The message gives the cause and the remedy."""
        line = self.text.count("\n", 0, index) + 1
        return InputError(f"{self.name}:{line}: {message}")


def read_source(
    path: Path, request: Request, *, verbatim: bool = False, declared: Callable[[bytes], str | None] = lambda _: None
) -> Source:
    """Read a file, compressed or not.

    Args:
        verbatim: leave line ends alone both ways, for formats where they are data.
        declared: finds the encoding that the file itself names.
    """
    data = bytearray()
    for block in read_blocks(path):
        data += block
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: holds more than {MAX_BYTES // 10**6} MB. Split it into smaller documents.")
    content = bytes(data)
    text, encoding = decode(content, str(path), request.encoding or declared(content))
    line_end = "\n"
    if not verbatim and "\r" in text:
        both = text.count("\r\n")
        counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
        line_end = max(counts, key=counts.__getitem__)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Source(str(path), text, encoding if data.startswith(BOMS) else None, line_end)
