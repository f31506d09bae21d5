"""Precision, recall and F1 from counts, and rank correlation. All run from 0 to 1."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypedDict

import numpy as np

from wordferry.simd.arrays import Array

_MOST_SHOWN = 30  # labels in a table


class LabelScore(TypedDict):
    precision: float
    recall: float
    f1: float
    support: int  # how often it is right


class Tally:
    """For each label, how often it was right, was chosen, and was both."""

    def __init__(self) -> None:
        self.right, self.chosen, self.both = Counter[str](), Counter[str](), Counter[str]()

    def add(self, right: Iterable[str], chosen: Iterable[str], both: Iterable[str]) -> None:
        self.right.update(right)
        self.chosen.update(chosen)
        self.both.update(both)

    def overall(self) -> LabelScore:
        return _score(self.both.total(), self.chosen.total(), self.right.total())

    def by_label(self) -> dict[str, LabelScore]:
        """The most frequent first."""
        labels = sorted(self.right | self.chosen, key=lambda label: (-self.right[label], label))
        return {label: _score(self.both[label], self.chosen[label], self.right[label]) for label in labels}


def _score(both: int, chosen: int, right: int) -> LabelScore:
    f1 = 2 * both / max(chosen + right, 1)
    return {"precision": both / max(chosen, 1), "recall": both / max(right, 1), "f1": f1, "support": right}


def label_table(scores: Mapping[str, LabelScore]) -> list[str]:
    """In percent."""
    shown = list(scores.items())[:_MOST_SHOWN]
    width = min(max((len(label) for label, _ in shown), default=0), 40)
    rows = [
        f"{label:<{width}}  {100 * x['precision']:9.2f}  {100 * x['recall']:6.2f}  "
        f"{100 * x['f1']:6.2f}  {x['support']:7,}"
        for label, x in shown
    ]
    more = [f"and {len(scores) - _MOST_SHOWN:,} more, which --json gives"] * (len(scores) > _MOST_SHOWN)
    return [f"{'':<{width}}  precision  recall      F1    count", *rows, *more]


def pearson(first: Array, second: Array) -> float:
    """0 where either is constant."""
    first, second = (np.asarray(x, np.float64) - np.mean(x) if len(x) else np.zeros(1) for x in (first, second))
    return float((first * second).sum() / max(np.sqrt(np.square(first).sum() * np.square(second).sum()), 1e-30))


def spearman(first: Array, second: Array) -> float:
    return pearson(_ranks(first), _ranks(second))


def _ranks(values: Array) -> Array:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]
