"""CSV and TSV files. Only the cells that change are written anew."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.corpus.delimited import parse_csv, parse_named_tsv, parse_tsv
from wordferry.corpus.grid import Grid
from wordferry.documents.cells import inert
from wordferry.documents.columns import find_header, plan_table
from wordferry.documents.document import Request
from wordferry.documents.prose import is_prose
from wordferry.documents.source import Source, read_source
from wordferry.text.compression import unpacked_name
from wordferry.text.segments import Segment, plain_text


def read(path: Path, request: Request) -> "Table":
    is_tsv = unpacked_name(path).lower().endswith(".tsv")
    return Table(read_source(path, request, verbatim=True), request, is_tsv=is_tsv)


class Table:
    def __init__(self, source: Source, request: Request, *, is_tsv: bool) -> None:
        self._source = source
        parts = re.split(r"(?<!\r)(\r*+\n|\r++\Z)" if "\n" in source.text else "(\r)", source.text)
        self._lines, self._ends = parts[::2], [*parts[1::2], ""]
        self._grid = _parse(self._lines, source.name, request, is_tsv=is_tsv)
        self._separator = self._grid.separator or ","
        self._has_quoting = self._grid.format != "TSV"
        self._can_quote = self._has_quoting or '"' not in source.text
        rows = self._grid.rows
        self._plan = plan = plan_table(rows, request, source.name)
        if plan.has_header:
            self._check_widths(plan.start)
        self._cells = [(row, column, to) for row, column, to in plan.cells if _is_message(rows[row][column])]
        self.segments: list[Segment] = [[rows[row][column]] for row, column, _ in self._cells]

    def render(self, translations: Sequence[Segment]) -> bytes:
        plan, rows = self._plan, self._grid.rows
        changes: dict[int, dict[int, str]] = defaultdict(dict)
        for row, column, to in plan.cells:  # A number or an address is the same in the other language.
            if column != to and inert(rows[row][column]) == rows[row][column]:
                changes[row][to] = rows[row][column]
        for (row, column, to), text in zip(self._cells, map(plain_text, translations), strict=True):
            if column != to or text != rows[row][column]:
                changes[row][to] = text
        if plan.headings:
            changes[plan.start - 1] = plan.headings
        first = plan.start - plan.has_header
        width = max((column + 1 for cells in changes.values() for column in cells), default=0)
        is_wider = width > max(map(len, rows[first:]), default=0)
        lines = [line + end for line, end in zip(self._lines, self._ends, strict=True)]
        starts = [number - 1 for number in (*self._grid.line_numbers, len(lines) + 1)]
        pieces = ["".join(lines[: starts[0]])]
        for row in range(len(rows)):
            raw = "".join(lines[starts[row] : starts[row + 1]])
            grows = is_wider and row >= first and any(rows[row])
            if grows or row in changes:
                end = self._ends[starts[row + 1] - 1]
                raw = self._rewrite(raw.removesuffix(end), changes.get(row, {}), width * grows) + end
            pieces.append(raw)
        return self._source.encode("".join(pieces))

    def _check_widths(self, start: int) -> None:
        """A separator in a text without quotes would leave half of it untranslated."""
        rows, width = self._grid.rows, len(self._grid.rows[start - 1])
        for row, line in zip(rows[start:], self._grid.line_numbers[start:], strict=True):
            if any(map(str.strip, row[width:])):
                raise InputError(
                    f"{self._source.name}:{line}: the row has {len(row)} cells, and the header {width}. "
                    f"Put quotes around a text that holds {self._separator!r}, or name the column in the header."
                )

    def _rewrite(self, raw: str, changes: dict[int, str], width: int) -> str:
        separator = re.escape(self._separator)
        quoted = r' *+"(?:[^"]++|"")*+"|' if self._separator not in "\t " else r'"(?:[^"]++|"")*+"|'
        cells = re.findall(rf"({quoted * self._has_quoting}[^{separator}]*+){separator}", raw + self._separator)
        cells += [""] * (max([width, *(column + 1 for column in changes)]) - len(cells))
        for column, text in changes.items():
            cells[column] = self._cell(inert(text), cells[column], "\r\n" if "\r\n" in raw else "\n")
        return self._separator.join(cells)

    def _cell(self, text: str, old: str, line_end: str) -> str:
        if not self._has_quoting:
            text = re.sub("[\t\r\n]", " ", text)
            if not (text.startswith('"') and self._can_quote):  # A spreadsheet would read on to the next quote.
                return text
        space = old[: len(old) - len(old.lstrip(" "))] * (self._separator != "\t")
        # Other separators count too: a spreadsheet set to one of them would start a cell, and so a formula, there.
        if old.lstrip(" ").startswith('"') or re.search(rf'^ |[",;\t\r\n{re.escape(self._separator)}]', text):
            text = '"' + text.replace('"', '""').replace("\n", line_end) + '"'
        return space + text


def _is_message(cell: str) -> bool:
    return is_prose(cell) and not re.match(r"=[^\s=]", cell)


def _parse(lines: list[str], name: str, request: Request, *, is_tsv: bool) -> Grid:
    """Split the lines into cells, unless they are one column of sentences of which some hold a comma or the like."""
    if is_tsv and not any("\t" in line for line in lines):
        with suppress(InputError):
            grid = parse_named_tsv(lines, name)
            if len(find_header(grid.rows, request)[1] or []) > 1:
                return grid
    if is_tsv:
        return parse_tsv(lines, name)
    grid = parse_csv(lines, name)
    widths = [len(row) for row in grid.rows if any(row)]
    header = find_header(grid.rows, request)[1] or []
    # A user who speaks of a second column, in a file where some rows have one, knows best.
    has_more = len(header) > 1 if header else (request.columns or "A").upper() not in ("A", "1")
    if 2 * widths.count(1) >= len(widths) and not (has_more and max(widths, default=0) > 1):
        for separator in ",;\t":
            with suppress(InputError):
                lone = parse_csv([f"sep={separator}", *lines], name)
                if all(len(row) < 2 for row in lone.rows) and not lines[0].lower().lstrip('"').startswith("sep="):
                    return replace(lone, rows=lone.rows[1:], line_numbers=[n - 1 for n in lone.line_numbers[1:]])
    return grid
