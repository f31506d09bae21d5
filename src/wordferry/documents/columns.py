"""Choose the cells of a table to translate, and where their translations go."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.corpus.grid import MAX_COLUMNS
from wordferry.corpus.headers import header_languages, read_heading
from wordferry.corpus.table import filled_width, locate_header
from wordferry.documents.document import Request
from wordferry.text.languages import same_language

_TOP_ROWS = 11  # a header, and the titles above it
_LABEL = re.compile(r"\s*+(?:[^\W\d][\w-]*+\s*+){0,3}")


@dataclass(frozen=True)
class Plan:
    """What to do with a table. Rows and columns count from 0.

    Attributes:
        start: the first row below the titles and the header.
        cells: the row, the column to read and the column to write, which is the same one or else empty.
        headings: names for the header's empty cells, by column.
        names: of the columns to read, without letter case; empty where there is no header.
    """

    start: int
    has_header: bool
    cells: list[tuple[int, int, int]]
    headings: dict[int, str]
    names: tuple[str, ...] = ()


def letters(column: int) -> str:
    """0 gives A, and 26 gives AA."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_of(name: str) -> int | None:
    """The column that a number from 1 or a spreadsheet's letters stand for."""
    if re.fullmatch("[1-9][0-9]{0,5}", name):
        return int(name) - 1
    if re.fullmatch("[A-Za-z]{1,3}", name):
        return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(name.upper()))) - 1
    return None


def find_header(rows: Sequence[list[str]], request: Request) -> tuple[int, list[str] | None]:
    """Return the first row of data, and the header if there is one."""
    top = list(islice((index for index, row in enumerate(rows) if filled_width(row)), _TOP_ROWS))
    width = max((filled_width(rows[index]) for index in top), default=0)
    seen = {cell.strip().casefold() for index in top for cell in rows[index]}
    asked = [name for name, _ in _entries(request.columns)]
    # A cell that happens to say "2" or "B" makes no header.
    names = [name for name in asked if name.casefold() in seen and column_of(name) not in range(width)]
    if width == 1 and not names:
        heads = [index for index in top[:5] if index == top[0] or not filled_width(rows[index - 1])]
        start = next((index + 1 for index in heads if _is_lone_heading(rows[index][0].strip(), request)), 0)
        return start, rows[start - 1] if start else None
    titles, header = locate_header(rows, names, [*asked, *filter(None, (request.source, request.target))])
    if header:
        return titles + 1, header
    # Without a blank row below them, short rows at the top may be texts that still lack their translation.
    return titles if titles and not filled_width(rows[titles - 1]) else 0, None


def plan_table(rows: Sequence[list[str]], request: Request, name: str) -> Plan:
    start, header = find_header(rows, request)
    filled = [index for index in range(start, len(rows)) if filled_width(rows[index])]
    width = max((filled_width(row) for row in rows[start - bool(header) :]), default=0)
    if not width:
        return Plan(start, False, [], {})
    names = [cell.strip() for cell in ((header or []) + [""] * width)[:width]]
    shown = [" ".join(cell.split())[:20] for cell in (header or rows[filled[0]])[: min(width, 30)]]
    listing = "Its columns are " + ", ".join(f"{letters(index)} {cell!r}" for index, cell in enumerate(shown))
    try:
        pairs, headings = _asked(names, request) if request.columns is not None else (_evident(names, request), {})
    except LookupError as error:
        remedy = "Choose by name, number or letter, as in --columns A; A=NEW puts the translation in another column"
        raise InputError(f"{name}: {error}. {listing}. {remedy}.") from None
    if not header and width > 1 and len(filled) > 1 and all(map(_LABEL.fullmatch, rows[filled[0]])):
        message = f"{name}: found no header, so the first row is translated. If it is one, give its names in --columns."
        warnings.warn(message, WordferryWarning, stacklevel=2)

    def is_filled(row: int, column: int) -> bool:
        return column < len(rows[row]) and bool(rows[row][column].strip())

    cells = [
        (row, source, target)
        for row in filled
        if rows[row] != header  # Joined files repeat it.
        for source, target in pairs
        if is_filled(row, source) and (source == target or not is_filled(row, target))
    ]
    read = tuple(names[source].casefold() for source, _ in pairs)
    return Plan(start, bool(header), cells, headings if header else {}, read)


def _is_lone_heading(cell: str, request: Request) -> bool:
    """A word such as "No" or "Hi" is also the code of a language."""
    heading = read_heading(cell)
    return heading.is_known and (len(cell) > 3 or cell.islower() or same_language(heading.language, request.source))


def _entries(columns: str | None) -> list[tuple[str, str | None]]:
    parts = [entry.partition("=") for entry in (columns or "").split(",") if entry.strip()]
    return [(source.strip(), target.strip() if sign else None) for source, sign, target in parts]


def _asked(names: list[str], request: Request) -> tuple[list[tuple[int, int]], dict[int, str]]:
    """Return the pairs of columns in `--columns`, and the headings of the new ones."""
    names, pairs, headings = list(names), [], {}
    width = len(names)
    for first, second in _entries(request.columns):
        source = target = _find(first, names)
        if source is None or source >= width:
            raise LookupError(f"has no column {first!r}")
        if second is not None:
            target = _find(second, names)
            # Beyond the table, "DE" is a name and not the 109th column.
            is_name = target is None or (target > len(names) and len(second) > 1 and second.isalpha())
            if is_name:
                target = len(names)
            if not second or target is None or target >= max(width + 1, MAX_COLUMNS):
                raise LookupError(f"cannot have a column {second!r}")
            names += [""] * (target + 1 - len(names))
            if not names[target] and (heading := second if is_name else request.target):
                names[target] = headings[target] = heading
        pairs.append((source, source if target is None else target))
    if not pairs or len({target for _, target in pairs}) < len(pairs):
        raise LookupError("--columns must write to one column or more, and to each only once")
    return pairs, headings


def _find(name: str, names: list[str]) -> int | None:
    for fold in (str, str.casefold):
        matches = [index for index, other in enumerate(names) if name and fold(other) == fold(name)]
        if len(matches) > 1:
            raise LookupError(f"has several columns named {name!r}")
        if matches:
            return matches[0]
    return column_of(name)


def _evident(names: list[str], request: Request) -> list[tuple[int, int]]:
    if len(names) == 1:
        return [(0, 0)]
    languages = header_languages(names)

    def columns(language: str | None, role: str) -> list[int]:
        label = (language or "").replace("_", "-").casefold()
        found = [index for index, other in enumerate(languages) if same_language(other, language)]
        exact = [index for index in found if str(languages[index]).replace("_", "-").casefold() == label]
        by_role = [i for i, name in enumerate(names) if not languages[i] and read_heading(name).role == role]
        return exact or found or by_role

    sources = columns(request.source, "source")
    targets = [index for index in columns(request.target, "target") if index not in sources]
    if len(sources) != 1 or len(targets) > 1:
        raise LookupError("cannot tell which column to translate")
    return [(sources[0], (targets or sources)[0])]
