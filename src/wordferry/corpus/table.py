"""Read a table of any format as a header and rows of equal width. What the columns mean is the caller's business."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.delimited import parse_bars, parse_csv, parse_named_tsv, parse_tsv
from wordferry.corpus.grid import MAX_COLUMNS, Grid
from wordferry.corpus.headers import is_header, is_unmistakable
from wordferry.corpus.jsonl import parse_jsonl
from wordferry.corpus.memories import READERS
from wordferry.corpus.xlsx import read_xlsx
from wordferry.text.compression import unpacked_name
from wordferry.text.languages import language_label
from wordferry.text.limits import MAX_BYTES
from wordferry.text.lines import MAX_LINE_CHARACTERS, stream_lines

Parser = Callable[[Sequence[str], str], Grid]

_PARSERS: dict[str, Parser] = {
    "tsv": parse_named_tsv,
    "tab": parse_named_tsv,
    "csv": parse_csv,
    "jsonl": parse_jsonl,
    "ndjson": parse_jsonl,
    "json": parse_jsonl,
}
_UNSUPPORTED = ("xml", "sgm", "xls", "ods", "parquet", "docx", "pdf", "tar", "tgz")
_MAX_TITLE_ROWS = 10
# One misshapen row in this many is a blemish to skip. More suggest that the whole file is misunderstood.
_ROWS_PER_BLEMISH = 100


@dataclass(frozen=True)
class Table:
    """Rows of `width` cells each, without titles, header or blank rows."""

    path: str
    grid: Grid = field(repr=False)
    header: list[str] | None
    rows: Sequence[list[str]] = field(repr=False)
    width: int
    skipped: list[str]
    """What was left out, in words: "header", "2 title rows"."""

    @property
    def languages(self) -> Sequence[str | None]:
        return self.grid.languages

    @property
    def glimpse(self) -> str:
        """The top row, for a message."""
        return " | ".join(" ".join(cell.split())[:20] for cell in (self.header or self.rows[0])[:8])

    def line_of(self, cell: str) -> int:
        """Where the first row with this text starts. It is looked for, so this is for a message."""
        rows = zip(self.grid.line_numbers, self.grid.rows, strict=True)
        return next((number for number, row in rows if cell.strip() in map(str.strip, row)), 1)


def is_table_name(path: str | Path) -> bool:
    return Path(unpacked_name(path)).suffix[1:].lower() in (*_PARSERS, *READERS, "xlsx", "xlsm", *_UNSUPPORTED)


def read_file(path: str | Path, encoding: str | None = None, *, is_alone: bool = True) -> Grid | Sequence[str]:
    """Return the cells of a table, or the lines of a file that is none. A file alone gets the benefit of the doubt."""
    suffix = Path(unpacked_name(path)).suffix[1:].lower()
    if suffix in _UNSUPPORTED:
        raise InputError(
            f"{path}: {suffix.upper()} files cannot be read. "
            "Convert it to TSV, CSV, XLSX, JSON Lines, TMX or two line-aligned text files."
        )
    if suffix in READERS:
        return READERS[suffix](path, encoding)
    if suffix in ("xlsx", "xlsm"):
        return read_xlsx(path, _top_row)
    longest = MAX_BYTES if suffix == "json" else MAX_LINE_CHARACTERS  # Most programs write an array as one line.
    lines = spooled(chain.from_iterable(stream_lines(path, encoding, longest)))
    parse = _PARSERS.get(suffix)
    if not parse and (is_alone or not language_label(suffix)):
        parse = _parser_by_content(lines, share=0.5 if is_alone else 0.9)
    # Joining files leaves their byte-order marks at the starts of lines.
    return parse(spooled(line.removeprefix("\ufeff") for line in lines), str(path)) if parse else lines


def _top_row(rows: Sequence[list[str]]) -> int:
    """The index of the header, or else of the first row of data, which may be a header of unknown names."""
    start = locate_header(rows, (), ())[0]
    return next((index for index in range(start, len(rows)) if sum(map(bool, rows[index])) > 1), start)


def _parser_by_content(lines: Sequence[str], share: float) -> Parser | None:
    sample = [line for line in lines[:: len(lines) // 1000 + 1] if line.strip()]
    signs: dict[str, Parser] = {r'^\s*\{\s*".*\}\s*$': parse_jsonl, r" \|\|\| ": parse_bars, "\t": parse_tsv}
    for sign, parse in signs.items():
        if sample and sum(bool(re.search(sign, line)) for line in sample) >= share * len(sample):
            return parse
    return None


def to_table(
    grid: Grid,
    path: str | Path,
    *,
    names: Collection[str] = (),
    labels: Collection[str] = (),
    min_width: int = 0,
    keep_places: bool = False,
) -> Table:
    """Find the header of a grid and even out its rows.

    Args:
        names: column names that the header is known to hold.
        labels: names that it may hold.
        min_width: how many columns the user says there are, of which the last may be mostly empty.
        keep_places: a row that is blank or misshapen stays, with empty cells.
    """
    if grid.languages:
        return Table(str(path), grid, grid.header, grid.rows, len(grid.languages), [])
    titles, header = (0, grid.header) if grid.header else locate_header(grid.rows, names, labels)
    if keep_places and grid.separator == "|||":
        titles, header = 0, None
    elif keep_places and titles:
        message = f"{path}: the top {counted(titles, 'row')} came before the pairs, and got no line of results."
        warnings.warn(message, WordferryWarning, stacklevel=2)
    start = titles + (header is not None and not grid.header)
    numbers, widths = grid.line_numbers[start:], list(map(filled_width, islice(grid.rows, start, None)))
    counts = Counter(widths)
    if not grid.separator:
        width = max(filled_width(header or []), max(counts, default=0))
    elif header:
        width = filled_width(header)
    else:
        usual = max(sorted(counts), key=lambda width: (width > 1, counts[width]), default=0)
        width = max(usual, min(min_width, max(counts, default=0)))
    if width > MAX_COLUMNS:
        raise InputError(f"{path}: has {width:,} columns, and the limit is {MAX_COLUMNS}. Delete the unused ones.")
    if grid.separator and width > 1:
        _check_separated(grid, start if header else 0, width, path)

    even = (
        row if len(row) == width else (row * (filled <= width) + [""] * width)[:width]
        for row, filled in zip(islice(grid.rows, start, None), widths, strict=True)
        if 0 < filled <= width or keep_places
    )
    repeated = (header + [""] * width)[:width] if header and not grid.header else None  # by joining files
    rows = spooled(row for row in even if row != repeated)
    skipped = [counted(count, "title row")] if (count := sum(map(any, grid.rows[:titles]))) else []
    if header:
        skipped += ["header"] * (not grid.header)
        header = [name.strip() for name in (header + [""] * width)[:width]]
    if max(counts, default=0) > width:
        strays = [(number, filled) for number, filled in zip(numbers, widths, strict=True) if filled > width]
        _report_strays(strays, width, len(rows), grid.separator, path)
        skipped.append(f"{counted(len(strays), 'row')} with too many cells")
    return Table(str(path), grid, header, rows, width, skipped)


def filled_width(row: list[str]) -> int:
    """Count cells up to the last that holds something."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def locate_header(
    rows: Sequence[list[str]], names: Collection[str], labels: Collection[str]
) -> tuple[int, list[str] | None]:
    """Return how many rows precede the header, or the data if there is no header, and the header."""
    top = list(islice((index for index, row in enumerate(rows) if filled_width(row)), _MAX_TITLE_ROWS + 1))
    wanted = {name.casefold() for name in names}
    for index in top:
        if wanted and wanted <= {cell.strip().casefold() for cell in rows[index]}:
            return index, rows[index]
    sizes = [sum(bool(cell.strip()) for cell in rows[index]) for index in top]
    if max(sizes, default=0) > MAX_COLUMNS:  # It will be refused, and headings are slow to read.
        return 0, None
    for place, index in enumerate(top):
        # What is above a header is narrower than it or set off by a blank row, unless it holds the separator.
        is_set_off = 0 < place < 5 and top[place - 1] < index - 1
        can_head = is_set_off or all(size < sizes[place] for size in sizes[:place])
        can_head = can_head or (place < 5 and is_unmistakable(rows[index]))
        if can_head and is_header(rows[index], list(rows[index + 1 : index + 21]), labels):
            return index, rows[index]
    first_pair = next((place for place, size in enumerate(sizes) if size > 1), 0)
    if not first_pair:
        return 0, None
    is_set_off = top[first_pair - 1] < top[first_pair] - 1
    lacks_separator = all(len(rows[index]) == 1 for index in top[:first_pair])
    return top[first_pair] if is_set_off or lacks_separator else 0, None


def _check_separated(grid: Grid, start: int, width: int, path: str | Path) -> None:
    """Refuse plain sentences of which a few happen to hold the separator."""
    is_split = Counter(len(row) > 1 for row in islice(grid.rows, start, None) if any(row))
    if is_split[False] > is_split[True]:
        first = next(index for index, row in enumerate(grid.rows) if index >= start and len(row) == 1 and row[0])
        raise InputError(
            f"{path}:{grid.line_numbers[first]}: expected {width} columns, found 1, as in most rows. "
            "Put a tab (in CSV, a comma) between source and target, or give two line-aligned text files."
        )


def _report_strays(
    strays: list[tuple[int, int]], width: int, good_rows: int, separator: str | None, path: str | Path
) -> None:
    line, found = strays[0]
    remedies = {"\t": "Replace a tab inside a text with a space", "|||": "Remove the extra |||"}
    remedy = remedies.get(separator or "", f"Put quotes around a text that holds {separator!r}")
    problem = f"{path}:{line}: expected {counted(width, 'column')}, found {found}"
    if len(strays) * _ROWS_PER_BLEMISH > good_rows:
        raise InputError(f"{problem}. {remedy}; if the column is real, name it in the header or in --columns.")
    message = f"{problem}; skipped {counted(len(strays), 'such row')}. {remedy}."
    warnings.warn(message, WordferryWarning, stacklevel=2)
