"""Find the texts and the label among a table's columns: by `--columns`, by the header, or by what they hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import sample
from wordferry.corpus.grid import Grid
from wordferry.corpus.records import describe, find_column, table_of
from wordferry.corpus.table import Table, to_table

_TEXT = "text sentence message review content body article document tweet utterance comment question"
_TEXT += " text1 text_a sentence1 sentence_a premise question1 query anchor source"
_SECOND = "second text2 text_b text_pair sentence2 sentence_b hypothesis question2 positive"
LABELS = "label labels class category categories sentiment topic topics intent tag tags gold_label entailment_judgment"
SCORES = "score similarity relatedness relatedness_score label gold_label entailment_judgment"
_SENTENCE = 12  # characters; a column with fewer on average is hardly a text


class Columns(NamedTuple):
    table: Table
    value: int | None  # of the label or the score
    texts: list[int]  # one, or two for pairs

    @property
    def heading(self) -> str:
        return "" if self.value is None or not self.table.header else self.table.header[self.value]

    @property
    def description(self) -> str:
        return describe(self.table, self.texts, [] if self.value is None else [self.value])


def find_columns(grid: Grid, path: str | Path, values: str, columns: str | None, needs_value: bool) -> Columns:
    """`values` are the headings that mean the label or the score. The first is its name in `columns`."""
    roles = [x.split() for x in (values, _TEXT, _SECOND)]
    columns = columns and _in_our_terms(columns, roles[0][0])
    found = _choose(table_of(grid, path, roles, columns), roles, columns, needs_value)
    table, value = found.table, found.value
    if grid.header or value is None or not needs_value:
        return found
    counts = Counter(row[value].strip() for row in table.rows)
    if table.header and counts[table.header[value]] and "=" not in (columns or ""):  # it is a row like the others
        names = [f"column {number + 1}" for number in range(table.width)]
        return found._replace(table=replace(to_table(replace(grid, header=names), path), header=None))
    first, others = table.rows[0], sorted(counts.values())[1:]
    is_brief = all(len(cell.split()) <= 2 for cell in first)
    if not table.header and is_brief and counts[first[value].strip()] == 1 and min(others, default=0) >= 3:
        table = replace(table, header=first, rows=table.rows[1:], skipped=[*table.skipped, "header"])
    return found._replace(table=table)


def _in_our_terms(columns: str, value: str) -> str:
    """A second `text` is the `second`, and `label` and `score` are one role."""
    entries, has_text = [], False
    for role, equals, heading in (entry.partition("=") for entry in columns.split(",")):
        role = role.strip().lower()
        ours = {"label": value, "score": value, "text": "second" if has_text else "text"}
        entries.append(ours.get(role, role) + equals + heading)
        has_text |= role == "text"
    return ",".join(entries)


def _choose(table: Table, roles: Sequence[Sequence[str]], columns: str | None, needs_value: bool) -> Columns:
    value, text, second = named = [find_column(table, roles, role, columns) for role in range(3)]
    cells = [[row[i].strip() for row in sample(table.rows, 2000, seed=0)] for i in range(table.width)]
    lengths, kinds = [fmean(map(len, column)) for column in cells], [len(set(column)) for column in cells]
    free = [i for i in range(table.width) if i not in named and any(cells[i])]
    if needs_value and value is None and len(free) == (1 if text is not None else 2):
        free.remove(value := min(free, key=lambda i: (kinds[i], lengths[i])))
    if text is None:
        wordy = [i for i in free if lengths[i] >= _SENTENCE and kinds[i] > len(cells[i]) / 4 and not _is_id(cells[i])]
        text, second, *more = [*(wordy or free), second, None]
        text = None if any(x is not None for x in more) else text
    if value is None:
        few = [i for i in free if i not in (text, second) and 1 < kinds[i] <= max(2, len(cells[i]) / 2)]
        graded = [i for i in free if i not in (text, second) and _is_graded(cells[i])]
        choices = few if needs_value else graded or few
        if len(choices) > 1 and second is not None:
            text = None
        value = choices[0] if len(choices) == 1 else None
    if text is None or (needs_value and value is None):
        shown = " | ".join(" ".join(cell.split())[:20] for cell in (table.header or table.rows[0])[:8])
        raise InputError(
            f"{table.path}: cannot tell the text and the {roles[0][0]} among its {counted(table.width, 'column')} "
            f"({shown}). Name them, as in --columns {roles[0][0]},text or --columns text=HEADING."
        )
    return Columns(table, value, [text] if second is None else [text, second])


def _is_id(cells: Sequence[str]) -> bool:
    return all(cell.isascii() and " " not in cell for cell in cells)


def _is_graded(cells: Sequence[str]) -> bool:
    return all(map(is_number, cells)) and not all(map(str.isdecimal, cells))


def is_number(cell: str) -> bool:
    return cell.strip().removeprefix("-").replace(",", ".").replace(".", "", 1).isdecimal()
