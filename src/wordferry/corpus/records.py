"""Read the two columns that a task other than translation needs, such as a prompt and its completion."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.cleaning import Cleaned, clean
from wordferry.corpus.grid import Grid
from wordferry.corpus.naming import column_named, parse_columns
from wordferry.corpus.pairs import Pair
from wordferry.corpus.table import Table, read_file, to_table

# Each role, then the other headings that mean it.
Roles = tuple[tuple[str, ...], tuple[str, ...]]
PROMPTS: Roles = (
    ("prompt", "question", "instruction", "input", "text", "sentence", "source"),
    ("completion", "answer", "response", "output", "target", "translation", "label"),
)
SUMMARIES: Roles = (
    ("text", "article", "document", "dialogue", "body", "story", "source", "input"),
    ("summary", "highlights", "abstract", "headline", "title", "target", "output"),
)
_NOT_TEXT = "id", "index", "url", "date"


@dataclass(frozen=True)
class Records:
    pairs: Sequence[Pair] = field(repr=False)
    names: tuple[str, str]  # the headings of the two columns; empty if there are none
    description: str


def read_records(path: str | Path, roles: Roles, columns: str | None = None, encoding: str | None = None) -> Records:
    """`columns` gives the roles in order (`summary,text`, with `-` to skip one), or by heading (`text=dialogue`)."""
    return records_in(read_table(path, roles, columns, encoding), roles, columns)


def records_in(table: Table, roles: Roles, columns: str | None) -> Records:
    first, second = (find_column(table, roles, role, columns) for role in range(2))
    if first is None or second is None:
        first, second = _by_order(table, roles, first, second)
    names = [(table.header or [""] * table.width)[index] for index in (first, second)]
    description = describe(table, [first], [second])
    header = [name.casefold() for name in table.header or ()]
    if names[0].casefold() == "instruction" and "input" in header and (more := header.index("input")) != second:
        pairs = spooled((f"{row[first]}\n\n{row[more]}".strip(), row[second]) for row in table.rows)  # as Alpaca has it
        return Records(pairs, (names[0], names[1]), f"{description}; each 'input' follows its instruction")
    return Records(spooled((row[first], row[second]) for row in table.rows), (names[0], names[1]), description)


def describe(table: Table, inputs: Sequence[int], outputs: Sequence[int]) -> str:
    """How it was read, with these columns."""
    names = table.header or [""] * table.width
    sides = (" and ".join(repr(names[i]) if names[i] else f"column {i + 1}" for i in x) for x in (inputs, outputs) if x)
    description = (
        f"{Path(table.path).name}: {table.grid.format}, {counted(len(table.rows), 'row')}; {' -> '.join(sides)}"
    )
    return description + f"; skipped {', '.join(table.skipped)}" * bool(table.skipped)


def read_table(path: str | Path, roles: Sequence[Sequence[str]], columns: str | None, encoding: str | None) -> Table:
    if not isinstance(grid := read_file(path, encoding), Grid):
        wanted = " and ".join(role[0] for role in roles)
        raise InputError(f"{path}: is not a table. Give JSON Lines, CSV, TSV or XLSX with the columns {wanted}.")
    return table_of(grid, path, roles, columns)


def table_of(grid: Grid, path: str | Path, roles: Sequence[Sequence[str]], columns: str | None) -> Table:
    entries = parse_columns(columns)
    names, labels = [name for _, name in entries if name], [name for role in roles for name in role]
    table = to_table(grid, path, names=names, labels=labels, min_width=len(entries))
    top = () if table.header else (cell.strip() for row in grid.rows[:5] for cell in row)
    if known := next((cell for cell in top if cell.casefold() in labels), None):  # one such heading is enough
        table = to_table(grid, path, names=[known], min_width=len(entries))
    if not table.rows:
        raise InputError(f"{path}: has no rows of data. Give a table that holds some.")
    return table


def find_column(table: Table, roles: Sequence[Sequence[str]], number: int, columns: str | None) -> int | None:
    """That of a role, if `columns` or the header names it."""
    entries = parse_columns(columns)
    places = {
        x.role: column_named(table, x.heading) if x.heading else i for i, x in enumerate(entries) if x.label != "-"
    }
    is_repeated = len(set(places.values())) < sum(entry.label != "-" for entry in entries)
    if not set(places) <= {role[0] for role in roles} or is_repeated or len(entries) > table.width:
        example = ",".join(role[0] for role in roles)
        raise InputError(f"--columns {columns!r} does not fit {table.path}. Write {example} or {roles[0][0]}=HEADING.")
    if roles[number][0] in places:
        return places[roles[number][0]]
    free = ["" if index in places.values() else name.casefold() for index, name in enumerate(table.header or ())]
    return next((free.index(name) for name in roles[number] if name in free), None)


def _by_order(table: Table, roles: Roles, first: int | None, second: int | None) -> tuple[int, int]:
    if table.width != 2 or any(name.casefold() in _NOT_TEXT for name in table.header or ()):
        a, b = (role[0] for role in roles)
        raise InputError(
            f"{table.path}: cannot tell the {a} and the {b} among its {counted(table.width, 'column')} "
            f"({table.glimpse}). Name them, as in --columns {a}=HEADING,{b}=HEADING."
        )
    return (1, 0) if first == 1 or second == 0 else (0, 1)


def clean_records(pairs: Iterable[Pair]) -> Cleaned:
    """Like `clean`, but line breaks stay, and a side may be of any length."""
    return clean(pairs, max_characters=math.inf, max_ratio=math.inf, keep_lines=True)
