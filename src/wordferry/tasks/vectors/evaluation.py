"""Score word vectors on lists of similar words and of analogies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from wordferry.core.errors import InputError, SettingsError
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
    if columns:
        raise SettingsError("--columns does not serve the task vectors. Leave it out.")
    names = [Path(file).name for file in files]
    lists = {
        name if names.count(name) == 1 else str(file): _score(model, _read(file, encoding))
        for file, name in zip(files, names, strict=True)
    }
    if not any(scores["covered"] for scores in lists.values()):
        raise InputError(f"{files[0]}: the vectors lack a word of each of its lines. Check the language.")
    return WordScores(lists)


def _read(path: str | Path, encoding: str | None) -> list[list[str]]:
    """Rows of two words and a score, or of four words."""
    lines = [(number, _cells(line)) for number, line in enumerate(read_lines(path, encoding), 1)]
    lines = [(number, cells) for number, cells in lines if cells and cells[0][0] not in "#:"]
    is_scored = 2 * sum(len(cells) > 2 and is_number(cells[2]) for _, cells in lines) > len(lines)
    fits = [len(x) > 2 and is_number(x[2]) if is_scored else len(x) == 4 for _, x in lines]
    if not any(fits[: _TITLE_LINES + 1]):
        raise InputError(
            f"{path}: has no word pairs or analogies. Put two words and a score, or four words, on a line."
        )
    if odd := [number for (number, _), fit in list(zip(lines, fits, strict=True))[fits.index(True) :] if not fit]:
        raise InputError(
            f"{path}:{odd[0]}: expected {'two words and a score' if is_scored else 'four words'}. Correct it."
        )
    return [cells[: 3 if is_scored else 4] for _, cells in lines[fits.index(True) :]]


def _cells(line: str) -> list[str]:
    """Without a first one that numbers the line."""
    separator = next((mark for mark in "\t;," if line.count(mark) >= 2), r"\s+")
    cells = [cell for cell in (cell.strip(' "') for cell in re.split(separator, line.strip())) if cell]
    return cells[len(cells) > 3 and cells[0].isdecimal() :]


def _score(model: WordVectors, rows: list[list[str]]) -> dict[str, Any]:
    size = 4 if len(rows[0]) == 4 else 2
    ids = {word: model.find(word) for word in {word for row in rows for word in row[:size]}}
    covered = [row for row in rows if all(ids[word] is not None for word in row[:size])]
    counts = {"covered": len(covered), "total": len(rows)}
    found = [[ids[word] for word in row[:size]] for row in covered]
    words, units = np.array(found, np.int64).reshape(-1, size).T, model.units
    if size == 2:
        scores = np.array([float(row[2].replace(",", ".")) for row in covered])
        return {"spearman": spearman(np.vecdot(units[words[0]], units[words[1]]), scores), **counts}
    best = nearest(units[words[1]] - units[words[0]] + units[words[2]], units, 4)[0]
    first_new = (best != words[:3, :, None]).all(axis=0).argmax(axis=1)
    return {"accuracy": float((best[range(len(best)), first_new] == words[3]).sum() / max(len(best), 1)), **counts}
