"""Read an Excel workbook as a grid."""

import datetime
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.corpus.grid import Grid
from wordferry.corpus.headers import header_languages
from wordferry.text.compression import brief
from wordferry.text.languages import language_label, languages_of_table

MAX_BYTES = 500_000_000
MAX_CELLS = 20_000_000

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")
_FORMULA_ERRORS = {"#DIV/0!", "#ERROR!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_HELD_OUT = re.compile(r"(?<![a-z])(test(ing)?|dev|val|valid(ation)?|eval(uation)?)(set)?(?![a-z])")
Rows = list[list[str]]


def read_xlsx(path: str | Path, locate_header: Callable[[Rows], int]) -> Grid:
    """Read the visible sheet with the most rows, as a cover often comes first, and all others with its header.

    `locate_header` gives the index of a sheet's header, or else of its first row of data.
    """
    try:
        sheets = _read_sheets(path)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of its zip and XML readers through.
        raise InputError(
            f"{path}: is not a readable XLSX workbook ({brief(error)}). Save it again as XLSX or CSV."
        ) from None
    sizes = {title: sum(sum(map(bool, row)) > 1 for row in rows) for title, rows in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__, default="")
    tops = {title: locate_header(rows) for title, rows in sheets.items() if sizes[title]}
    headers = {title: _names(sheets[title][top]) for title, top in tops.items()}
    kinds = {title: _kind(title, header) for title, header in headers.items()}
    first, *more = [title for title in kinds if kinds[title] == kinds[largest]] or [largest]
    rows, titles = sheets.get(first, []), ", ".join(map(repr, [first, *more]))
    for title in more:
        body = sheets[title][tops[title] + 1 :]
        if headers[title] != headers[first]:  # the same names in another order
            order = [headers[title].index(name) if name else None for name in headers[first]]
            body = [[row[i] if i is not None and i < len(row) else "" for i in order] for row in body]
        rows += body
    read = f"sheet{'s' * bool(more)} {titles}"
    if others := [repr(title) for title in kinds if kinds[title] != kinds[largest]]:
        message = f"{path}: read the {read} and not {', '.join(others)}. Save each one that you need as a file."
        warnings.warn(message, WordferryWarning, stacklevel=2)
    return Grid(f"XLSX {read}" if len(sheets) > 1 else "XLSX", rows, range(1, len(rows) + 1))


def _names(header: list[str]) -> list[str]:
    names = [cell.strip().casefold() for cell in header]
    while names and not names[-1]:
        names.pop()
    return names


def _kind(title: str, header: list[str]) -> object:
    """Equal for sheets of one table. A title may set a sheet apart as a test set, or as another language's."""
    names = set(header) if len(set(header)) == len(header) else header
    languages = None if any(header_languages(header)) else language_label(title) or languages_of_table(title)
    held_out = _HELD_OUT.search(title.lower())
    return names, languages, held_out and held_out[1]


def _read_sheets(path: str | Path) -> dict[str, list[list[str]]]:
    import openpyxl

    from wordferry.text.office import Package

    data = Package(path, "XLSX workbook", MAX_BYTES, "Save it as CSV.").data
    sheets: dict[str, list[list[str]]] = {}
    cells = 0
    with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, not text.
        for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # Some writers state a wrong size.
            rows = sheets[sheet.title] = []
            for row in map(_filled, sheet.values):
                if (cells := cells + max(1, len(row))) > MAX_CELLS:
                    raise InputError(f"{path}: has over {MAX_CELLS:,} cells. Save it as CSV.")
                rows.append(row)
            while rows and not rows[-1]:
                rows.pop()
    return sheets


def _filled(values: Sequence[Any]) -> list[str]:
    """Up to the last value. A colour or a border brings empty cells, as far as the edge of the sheet."""
    row, left = [], len(values) - values.count(None)
    for value in values:
        if not left:
            break
        row.append(_text(value))
        left -= value is not None
    return row


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case str() if value in _FORMULA_ERRORS:
            return ""
        case str():
            return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), value)
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"  # Excel's own precision
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)
