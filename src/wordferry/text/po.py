"""Parse a gettext catalogue."""

import codecs
import re
from pathlib import Path

import polib

from wordferry.core.errors import InputError
from wordferry.text.compression import BLOCK_BYTES, read_blocks
from wordferry.text.lines import read_lines

_CHARSET = re.compile(rb'^(?:msgstr )?"[^\n]*?Content-Type:[^\n]*?charset=([\w.:-]+)', re.IGNORECASE | re.MULTILINE)
_STATEMENT = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?|)\s*("(?:[^"\\]|\\.)*+")')
_COMMENT = re.compile(r"#(~\|?|[.:,|]|)\s*(.*)", re.DOTALL)


def read_po(path: str | Path, encoding: str | None = None) -> polib.POFile:
    """Read a file, compressed or not. A byte-order mark outranks `encoding`, which outranks the header's charset.

    The result is always set to be written as UTF-8; its header is as the file had it.
    """
    return parse_po(read_lines(path, encoding or declared_charset(next(read_blocks(path), b""))), path)


def parse_po(lines: list[str], path: str | Path) -> polib.POFile:
    lines = _tidy(lines, path)
    try:
        return polib.pofile(_Lines(lines), encoding="utf-8")
    except OSError as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise _syntax_error(path, int(line[1]) if line else 1, "the line is out of place") from None


def declared_charset(data: bytes) -> str | None:
    found = _CHARSET.search(data, 0, BLOCK_BYTES)
    try:
        name = codecs.lookup(found[1].decode()).name if found else None
    except LookupError:  # A template says CHARSET.
        return None
    return None if not found or name in ("ascii", "utf-16") else found[1].decode()


def _tidy(lines: list[str], path: str | Path) -> list[str]:
    """Refuse what polib would misread in silence, and add the spaces that it needs and gettext does not."""
    tidied, unanswered = [], 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if comment := _COMMENT.fullmatch(line):
            if not comment[1] and not line.startswith(("# ", "##")):
                line = f"# {comment[2]}"
            elif comment[1]:
                line = f"#{comment[1]} {comment[2]}" * bool(comment[2])
        elif statement := _STATEMENT.fullmatch(line):
            line = " ".join(statement.groups())
            if statement[1] == "msgid" and unanswered:
                break
            unanswered = number if statement[1] == "msgid" else 0 if statement[1].startswith("msgstr") else unanswered
        elif line:
            raise _syntax_error(path, number, "expected a keyword such as msgid and one text in double quotes")
        tidied.append(line)
    if unanswered:
        raise _syntax_error(path, unanswered, "the msgid has no msgstr")
    return tidied


def _syntax_error(path: str | Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}:{line}: is not valid PO: {cause}. Correct it; `msgfmt -c` lists all such errors.")


class _Lines(str):
    """Text for polib, which would also split it at characters such as U+2028 inside a message."""

    def __new__(cls, lines: list[str]) -> "_Lines":
        return super().__new__(cls, "\n".join([*lines, ""]))

    def splitlines(self, keepends: bool = False) -> list[str]:
        return self.split("\n")
