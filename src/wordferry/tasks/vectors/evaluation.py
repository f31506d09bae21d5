"""Score word vectors on lists of similar words and of analogies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from wordferry.core.errors import InputError
from wordferry.corpus.guessing import is_number
from wordferry.metrics.labels import spearman
from wordferry.tasks.embed.nearest import nearest
from wordferry.tasks.vectors.vectors import WordVectors
from wordferry.text.lines import read_lines

_TITLE_LINES = 3


@dataclass(frozen=True)
class WordScores:
    """Attributes:
    lists: for each file its "spearman" or "accuracy", up to 1, on the "covered" of its "total" items whose words all
        have a row.
    """

    lists: dict[str, dict[str, Any]]
    accuracy = None

    @property
    def figures(self) -> dict[str, float | None]:
        return {}

    @property
    def merit(self) -> float:
        return fmean([x["spearman" if "spearman" in x else "accuracy"] for x in self.lists.values()] or [0])

    @property
    def summary(self) -> str:
        return f"a mean score of {100 * self.merit:.2f}"

    def is_worse_than(self, other: "WordScores") -> bool:
        return self.merit < other.merit

    def table(self) -> list[str]:
        width = max(map(len, self.lists), default=0)
        return [
            f"{name:<{width}}  {kind}  {100 * x[kind.lower()]:6.2f}  on {x['covered']:,} of {x['total']:,}"
            for name, x in self.lists.items()
            for kind in ["Spearman" if "spearman" in x else "accuracy"]
        ]


def evaluate_files(
    model: WordVectors, files: Sequence[str | Path], columns: str | None, encoding: str | None
) -> WordScores:
    return WordScores({Path(file).name: _score(model, _read(file, encoding)) for file in files})


def _read(path: str | Path, encoding: str | None) -> list[list[str]]:
    """Rows of two words and a score, or of four words."""
    rows: list[list[str]] = []
    skipped = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        separator = next((mark for mark in "\t;," if line.count(mark) >= 2), r"\s+")
        cells = [cell.strip(' "') for cell in re.split(separator, line.strip()) if cell.strip()]
        if cells and cells[0][:1] not in "#:":
            fits = len(cells) == 3 and is_number(cells[2]) or len(cells) == 4 and not any(map(is_number, cells[2:]))  # noqa: RUF021
            if fits and len(cells) == len(rows[0] if rows else cells):
                rows.append(cells)
            elif rows or (skipped := skipped + 1) > _TITLE_LINES:
                raise InputError(f"{path}:{number}: expected two words and a score, or four words. Correct the line.")
    if not rows:
        raise InputError(
            f"{path}: has no word pairs or analogies. Put two words and a score, or four words, on a line."
        )
    return rows


def _score(model: WordVectors, rows: list[list[str]]) -> dict[str, Any]:
    size = 4 if len(rows[0]) == 4 else 2
    ids = {word: model.find(word) for word in {word for row in rows for word in row[:size]}}
    covered = [row for row in rows if all(ids[word] is not None for word in row[:size])]
    counts, found = (
        {"covered": len(covered), "total": len(rows)},
        [[ids[word] for word in row[:size]] for row in covered],
    )
    words, units = np.array(found, np.int64).reshape(-1, size).T, model.units
    if size == 2:
        scores = np.array([float(row[2].replace(",", ".")) for row in covered])
        return {"spearman": spearman(np.vecdot(units[words[0]], units[words[1]]), scores), **counts}
    best = nearest(units[words[1]] - units[words[0]] + units[words[2]], units, 4)[0]
    first_new = (best != words[:3, :, None]).all(axis=0).argmax(axis=1)
    return {"accuracy": float((best[range(len(best)), first_new] == words[3]).sum() / max(len(best), 1)), **counts}
