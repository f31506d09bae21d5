"""What `--columns` says, and the column that a heading in it means. Each task has its own labels."""

from typing import NamedTuple

from wordferry.core.errors import InputError
from wordferry.corpus.table import Table


class Entry(NamedTuple):
    """`label` or `label=heading`. A label is a role, a language, or `-` for a column to skip."""

    label: str
    heading: str

    @property
    def role(self) -> str:
        return self.label.lower()


def parse_columns(columns: str | None) -> list[Entry]:
    parts = (entry.partition("=") for entry in columns.split(",")) if columns else ()
    return [Entry(label.strip(), heading.strip()) for label, _, heading in parts]


def column_named(table: Table, heading: str) -> int:
    header = [name.casefold() for name in table.header or ()]
    if (count := header.count(heading.casefold())) != 1:
        found = f"the header is {', '.join(table.header)}" if table.header else "no header was found"
        cause = "several columns are" if count else "no column is"
        raise InputError(f"{table.path}: {cause} named {heading!r}; {' '.join(found.split()):.300}. Correct --columns.")
    return header.index(heading.casefold())
