"""Find the texts and the label among a table's columns: by `--columns`, by the header, or by what they hold."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from wordferry.audio.reading import is_sound_name
from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import sample, spooled
from wordferry.corpus.grid import Grid
from wordferry.corpus.naming import parse_columns
from wordferry.corpus.records import describe, find_column, table_of
from wordferry.corpus.table import Table, to_table

SOUNDS = "audio path file filename file_name wav audio_filepath recording"
_TEXT = "text sentence message review content body article document tweet utterance comment question"
_TEXT += " text1 text_a sentence1 sentence_a premise question1 query anchor description headline title"
_SECOND = "second text2 text_b text_pair sentence2 sentence_b hypothesis question2 positive"
LABELS = "label labels class category categories sentiment topic topics intent tag tags gold_label entailment_judgment"
SCORES = "score similarity relatedness relatedness_score label gold_label entailment_judgment"
_ASIDE = re.compile(r"(.*[_ ])?(id|index|url|date|time|timestamp|author|user)|unnamed.*")
_NUMBER = re.compile(r"[-+]?(\d{1,20}[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?", re.ASCII)
_WIDE = 6  # columns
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
    if needs_value and any(is_sound_name(cell.strip()) for row in grid.rows[:20] for cell in row if " " not in cell):
        roles[1] += SOUNDS.split()
    columns = columns and _in_our_terms(columns, roles[0][0])
    table = _table(grid, path, roles, columns)
    found = _choose(table, roles, columns, needs_value)
    if table.header or found.value is None or not needs_value:
        return found
    labels, (first, *_) = Counter(row[found.value].strip() for row in table.rows), table.rows[:1]
    is_brief = all(len(cell.split()) <= 2 for cell in first)
    # A header of unknown names has a "label" that no other row has.
    if is_brief and labels.pop(first[found.value].strip()) == 1 and min(labels.values(), default=0) >= 3:
        table = replace(table, header=first, rows=table.rows[1:], skipped=[*table.skipped, "header"])
    return found._replace(table=table)


def _table(grid: Grid, path: str | Path, roles: Sequence[Sequence[str]], columns: str | None) -> Table:
    widths = [width for width, _ in Counter(len(row) for row in grid.rows if any(row)).most_common()]
    if grid.separator and len(widths) == 2 and _WIDE <= widths[0] < widths[1] - 1:  # some rows have notes at the end
        grid = replace(grid, rows=spooled(row[: widths[0]] for row in grid.rows))
    table = table_of(grid, path, roles, columns)
    if grid.header or not table.header or "=" in (columns or ""):
        return table
    cells = [Counter(cell.strip() for cell in column) for column in zip(*sample(table.rows, 2000, 0), strict=True)]
    if not any(x[name] and 2 * len(x) <= x.total() + 2 for name, x in zip(table.header, cells, strict=True) if name):
        return table
    names = [f"column {number + 1}" for number in range(table.width)]  # a label looked like a heading
    return replace(to_table(replace(grid, header=names), path), header=None)


def _in_our_terms(columns: str, value: str) -> str:
    """A second `text` is the `second`, and `label` and `score` are one role."""
    entries, has_text = [], False
    for entry in parse_columns(columns):
        ours = {"label": value, "score": value, "audio": "text", "text": "second" if has_text else "text"}
        entries.append(ours.get(entry.role, entry.role) + f"={entry.heading}" * bool(entry.heading))
        has_text |= entry.role == "text"
    return ",".join(entries)


def _choose(table: Table, roles: Sequence[Sequence[str]], columns: str | None, needs_value: bool) -> Columns:
    value, text, second = (find_column(table, roles, role, columns) for role in range(3))
    asked = {entry.role for entry in parse_columns(columns)}
    second = None if "text" in asked and "second" not in asked else second
    header = [name.casefold() for name in table.header or [""] * table.width]
    cells = [[cell.strip() for cell in column] for column in zip(*sample(table.rows, 2000, 0), strict=True)]
    lengths, kinds = [fmean(map(len, column)) for column in cells], [len(set(column)) for column in cells]
    if "text" not in asked and second is None and {"question", "sentence"} <= {*header}:
        text, second = header.index("question"), header.index("sentence")
    if needs_value and "text" not in asked:  # a recording's label is meant, even beside its transcript
        text = next(
            (i for i, column in enumerate(cells) if any(column) and all(map(is_sound_name, filter(None, column)))), text
        )
    free = [i for i in range(table.width) if i not in (value, text, second) and any(cells[i])]
    free = [i for i in free if not _ASIDE.fullmatch(header[i]) and not _counts(cells[i])]
    if needs_value and value is None and len(free) == (1 if text is not None else 2):
        free.remove(value := min(free, key=lambda i: (kinds[i], lengths[i])))
    if text is None:
        wordy = [i for i in free if lengths[i] >= _SENTENCE and kinds[i] > len(cells[i]) / 4 and _is_prose(cells[i])]
        choice: list[int | None] = [*(wordy or free), second, None, None]
        text, second, *more = choice
        text = None if any(x is not None for x in more) else text
    if value is None:
        few = [i for i in free if i not in (text, second) and 1 < kinds[i] <= max(2, len(cells[i]) / 2)]
        graded = [i for i in free if i not in (text, second) and _is_graded(cells[i])]
        choices = few if needs_value else graded or [i for i in few if not header[i] or all(map(is_number, cells[i]))]
        text = None if len(choices) > 1 and second is not None else text
        value = choices[0] if len(choices) == 1 else None
    if text is None or (needs_value and value is None):
        raise InputError(
            f"{table.path}: cannot tell the text and the {roles[0][0]} among its {counted(table.width, 'column')} "
            f"({table.glimpse}). Name them, as in --columns {roles[0][0]},text or --columns text=HEADING."
        )
    return Columns(table, value, [text] if second is None else [text, second])


def _counts(cells: Sequence[str]) -> bool:
    """As an id does."""
    return len(cells) == len(set(cells)) > 5 and all(map(str.isdecimal, cells))


def _is_prose(cells: Sequence[str]) -> bool:
    """And not an address or a date."""
    whole = "".join(cells)
    return (" " in whole or not whole.isascii()) and sum(map(str.isdigit, whole)) < len(whole) / 2


def _is_graded(cells: Sequence[str]) -> bool:
    return all(map(is_number, cells)) and not all(map(str.isdecimal, cells))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))
