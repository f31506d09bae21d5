"""Choose the two columns of a table that hold the sentence pairs."""

import re
from dataclasses import dataclass, replace

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.corpus.headers import header_languages, names_language, read_heading
from wordferry.corpus.naming import column_named, parse_columns
from wordferry.corpus.table import Table
from wordferry.text.languages import same_language

_ROLES = ("source", "target")
_SAMPLE_ROWS = 200
# Numbers, dates, identifiers such as doc-17, addresses, flags, and Tatoeba's credits.
_NOT_TEXT = re.compile(r"[\W\d]*|(?=\D*\d)[!-~]+|https?://\S+|true|false|CC-BY .*", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column, or one of two aligned files, and what is known of it."""

    index: int
    language: str | None = None
    role: str | None = None


@dataclass(frozen=True)
class ColumnSpec:
    """The user's `--columns`: what each column holds, in order or by the name in its header."""

    labels: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str | None) -> "ColumnSpec":
        if text is None:
            return cls()
        entries = parse_columns(text)
        labels = tuple(entry.role if entry.role in _ROLES else entry.label for entry in entries)
        names = tuple(entry.heading for entry in entries if entry.heading)
        is_complete = all(labels) and len(labels) - labels.count("-") >= 2 and bool(names) == ("=" in text)
        is_repeated = len(set(map(str.casefold, names))) < len(names) or any(labels.count(role) > 1 for role in _ROLES)
        if not is_complete or is_repeated or len(names) not in (0, len(labels)):
            raise InputError(
                f"--columns {text!r} does not give a source and a target. List the columns in order (en,fr or "
                "source,target, with - to skip one), or pick them by header (source=German,target=English)."
            )
        return cls(labels, names)

    def apply(self, columns: list[Column], name: str) -> list[Column]:
        """Put the labels on the columns that they stand for, one each, and leave out those marked `-`."""
        labelled = []
        for label, column in zip(self.labels, columns, strict=False):
            if label in _ROLES:
                labelled.append(replace(column, role=label))
            elif label != "-":
                if column.language and not self.names and not same_language(label, column.language):
                    raise InputError(
                        f"{name}: column {column.index + 1} is labelled {column.language}, but --columns calls it "
                        f"{label}. List the columns in their own order; --source and --target set the direction."
                    )
                labelled.append(Column(column.index, label))
        return labelled


def pick_columns(table: Table, spec: ColumnSpec, source: str | None, target: str | None) -> tuple[Column, Column]:
    """Return the two columns to read, in the table's order. Which of them is the source is settled later."""
    if table.width < 2:
        raise InputError(f"{table.path}: has one column. Give a source and a target in each row, or two text files.")
    if table.languages:
        return _pick_languages(table, spec, source, target)
    sample = table.rows[:: len(table.rows) // _SAMPLE_ROWS + 1]
    cells = [[cell.strip() for cell in column if cell.strip()] for column in zip(*sample, strict=True)]
    asked = [label for label in (source, target) if label]
    columns = _headed_columns(table, cells, [] if spec.labels else asked)
    if spec.labels:
        return _choose(table, _specified(table, spec, columns), source, target)
    if table.width == 2:
        has_ids = any(column.role == "extra" and not _is_text(cells[column.index]) for column in columns)
        if has_ids or _starts_with_row_numbers(table):
            raise _ambiguous(table, "one of its two columns holds numbers or ids, not text")
        return columns[0], columns[1]
    named = [column for column in columns if column.language or column.role in _ROLES]
    texts = [column for column in columns if column.role != "extra" and _is_text(cells[column.index])]
    if len(plain := [column for column in texts if column.role != "gloss"]) >= 2:
        texts = plain
    if len(named) > 2:
        filled = [column for column in named if column in texts]
        # The sample may have missed the few translations of a language.
        scarce = [x for label in asked if not _in_language(filled, label) for x in _in_language(named, label)[:1]]
        for column in scarce:
            if not any(row[column.index].strip() for row in table.rows):
                raise InputError(
                    f"{table.path}: the column of {column.language} is empty. Fill it in, or choose another language."
                )
        named = [column for column in named if column in filled + scarce]
    return _choose(table, named if len(named) >= 2 else texts, source, target)


def _pick_languages(table: Table, spec: ColumnSpec, source: str | None, target: str | None) -> tuple[Column, Column]:
    """A memory has its source first and then its fullest columns, so of several varieties the first is best."""
    columns = [Column(index, language) for index, language in enumerate(table.languages)]
    if spec.labels:
        columns = _specified(table, spec, columns)
    elif len(columns) > 2:
        sources = _in_language(columns, source) if source else columns[:1]
        targets = [column for column in _in_language(columns, target) if column not in sources[:1]]
        if sources and targets:
            return sources[0], targets[0]
    return _choose(table, columns, source, target)


def _headed_columns(table: Table, cells: list[list[str]], asked: list[str]) -> list[Column]:
    """Return every column with what the header says of it. `cells` is a sample of each, and `asked` are languages."""
    header = table.header or [""] * table.width
    columns = []
    for index, (name, language) in enumerate(zip(header, header_languages(header), strict=True)):
        language = language or next((label for label in asked if names_language(name, label)), None)
        # `id` and `no` are Indonesian and Norwegian only above text.
        is_id = name.lower() in ("id", "no") and not _is_text(cells[index])
        columns.append(Column(index, role="extra") if is_id else Column(index, language, read_heading(name).role))
    return columns


def _starts_with_row_numbers(table: Table) -> bool:
    first = 0 if table.rows[0][0].strip() == "0" else 1
    return len(table.rows) > 2 and all(row[0].strip() == str(n) for n, row in enumerate(table.rows, first))


def _is_text(cells: list[str]) -> bool:
    is_constant = len(cells) > 4 and len(set(cells)) == 1
    return not is_constant and 2 * sum(not _NOT_TEXT.fullmatch(cell) for cell in cells) > len(cells)


def _specified(table: Table, spec: ColumnSpec, columns: list[Column]) -> list[Column]:
    if spec.names:
        columns = [columns[column_named(table, name)] for name in spec.names]
    elif any(label != "-" for label in spec.labels[table.width :]):
        raise InputError(
            f"{table.path}: has {table.width} columns, but --columns lists {len(spec.labels)}. Give one label each."
        )
    return spec.apply(columns, table.path)


def _choose(table: Table, columns: list[Column], source: str | None, target: str | None) -> tuple[Column, Column]:
    """Narrow the candidates to two, by the languages asked for, or by the roles that they carry."""
    if len(columns) > 2:
        by_language = [column for language in (source, target) for column in _in_language(columns, language)]
        by_role = [column for column in columns if column.role in _ROLES]
        with_language = [column for column in columns if column.language]
        if len(by_language) == len(set(by_language)) == 2:
            columns = by_language
        elif sorted(str(column.role) for column in by_role) == list(_ROLES):
            columns = by_role
        elif len(with_language) == 2:
            columns = with_language
        elif len(with_language) > 2:
            languages = ", ".join(str(column.language) for column in with_language)
            raise InputError(f"{table.path}: has the languages {languages}. Choose two with --source and --target.")
    if len(columns) != 2:
        raise _ambiguous(table, f"it has {counted(len(columns), 'text column')}")
    return columns[0], columns[1]


def _in_language(columns: list[Column], language: str | None) -> list[Column]:
    matches = [column for column in columns if same_language(column.language, language)]
    return [column for column in matches if str(column.language).casefold() == str(language).casefold()] or matches


def _ambiguous(table: Table, cause: str) -> InputError:
    example = ",".join(["source", "target", *"-" * min(table.width - 2, 4)])
    return InputError(
        f"{table.path}: cannot tell the source and the target, as {cause} ({table.glimpse}). "
        f"Say what each column holds, as in --columns {example}."
    )
