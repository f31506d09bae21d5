"""Score an embedder: by how its cosines rank pairs, or by whether a text finds its partner."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wordferry.core.errors import InputError
from wordferry.core.reading import APART
from wordferry.metrics.labels import pearson, spearman
from wordferry.tasks.embed.embedder import Embedder
from wordferry.tasks.embed.examples import Likenesses, read_likenesses
from wordferry.tasks.embed.nearest import nearest, unit
from wordferry.tasks.learning.report import Sample


@dataclass(frozen=True)
class Similarity:
    """Attributes:
    spearman, pearson: of the cosines with the scores; or with having the label whose pairs are nearest.
    accuracy: without either, how often a text's nearest is its partner. In plain text, that is a line's other half.
    """

    spearman: float | None
    pearson: float | None
    accuracy: float | None
    pairs: int

    @property
    def figures(self) -> dict[str, float | None]:
        return {"spearman": self.spearman, "accuracy": self.accuracy}

    @property
    def merit(self) -> float:
        return self.spearman or self.accuracy or 0.0

    @property
    def summary(self) -> str:
        return f"{'accuracy' if self.spearman is None else 'Spearman'} {100 * self.merit:.2f}"

    def table(self) -> list[str]:
        if self.spearman is None:
            return [
                f"accuracy  {100 * self.merit:6.2f}  of finding a text's partner or other half among {self.pairs:,}"
            ]
        return [f"Spearman  {100 * self.spearman:6.2f}", f"Pearson   {100 * (self.pearson or 0):6.2f}"]


def read_test(model: Embedder, files: Sequence[str | Path], columns: str | None, encoding: str | None) -> Likenesses:
    read = read_likenesses(files, columns, encoding)
    if len((corpus := read.with_pairs(pair for pair in read.pairs if all(pair))).pairs) < 2:
        raise InputError(f"{files[0]}: has fewer than two texts or pairs to compare. Check the file, and --columns.")
    if corpus.kind in ("scores", "labels") and len(corpus.answers) < 2:
        raise InputError(f"{files[0]}: all its pairs have the same value. Check --columns.")
    return corpus


def evaluate_files(
    model: Embedder, files: Sequence[str | Path], columns: str | None, encoding: str | None
) -> Similarity:
    return evaluate(model, read_test(model, files, columns, encoding))[0]


def evaluate(model: Embedder, corpus: Likenesses) -> tuple[Similarity, list[Sample]]:
    cut = {"pairs": lambda *pair: pair, "text": _halves}.get(corpus.kind, lambda text, _: text.split(APART))
    firsts, seconds = zip(*(cut(*pair) for pair in corpus.pairs), strict=True)
    a, b = unit(model.embed(firsts)), unit(model.embed(seconds))
    if corpus.kind in ("pairs", "text"):
        samples = [Sample(x, seconds[i], y) for x, y, i in zip(firsts, seconds, nearest(a, b, 1)[0][:, 0], strict=True)]
        return Similarity(None, None, float(np.mean([x.translation == x.reference for x in samples])), len(a)), samples
    cosines, values = np.vecdot(a, b), np.array([value for _, value in corpus.pairs])
    samples = [
        Sample(f"{x} | {y}", f"cosine {c:.2f}", str(v))
        for x, y, c, v in zip(firsts, seconds, cosines, values, strict=True)
    ]
    if corpus.kind == "labels":
        values = values == max(sorted(set(values)), key=lambda label: cosines[values == label].mean())
    return Similarity(
        spearman(cosines, values.astype(float)), pearson(cosines, values.astype(float)), None, len(a)
    ), samples


def _halves(text: str, _: str) -> tuple[str, str]:
    middle = text.find(" ", len(text) // 2) + 1 or len(text) // 2
    return text[:middle].strip(), text[middle:]
