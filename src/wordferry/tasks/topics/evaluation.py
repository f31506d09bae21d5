"""Score topics by whether their words occur together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from wordferry.tasks.topics.model import TopicModel
from wordferry.tasks.understanding.inputs import blocks
from wordferry.tasks.understanding.tables import read_documents

_EPSILON = 1e-12


@dataclass(frozen=True)
class Coherence:
    """Attributes:
    coherence: from -1 to 1, the mean NPMI of each two of a topic's ten likeliest words, counted in whole texts.
    diversity: the share of all those words that are different.
    topics: each one's number, share, words and coherence.
    """

    coherence: float
    diversity: float
    topics: list[dict[str, Any]]
    texts: int
    accuracy = None

    @property
    def figures(self) -> dict[str, float | None]:
        return {"coherence": self.coherence, "diversity": self.diversity}

    @property
    def merit(self) -> float:
        return self.coherence

    @property
    def summary(self) -> str:
        return f"coherence {self.coherence:.3f}"

    def table(self) -> list[str]:
        rows = [
            f"{x['number']:5}  {x['share']:5.1%}  {x['coherence']:9.3f}  {' '.join(x['words'])}" for x in self.topics
        ]
        return ["topic  share  coherence  words", *rows, f"{'mean':<12}  {self.coherence:9.3f}"]


def evaluate_files(
    model: TopicModel, files: Sequence[str | Path], columns: str | None, encoding: str | None
) -> Coherence:
    return evaluate(model, [text for text, _ in read_documents(files, columns, encoding).pairs])


def evaluate(model: TopicModel, texts: Sequence[str]) -> Coherence:
    topics = model.topics()
    together = np.zeros((len(topics), size := len(topics[0].words), size))  # on the diagonal, each word alone
    for block in blocks(texts):
        present = model.counts(block).sign().tocsc()
        for topic, counts in zip(topics, together, strict=True):
            columns = present[:, model.terms.known(topic.words)]
            counts += (columns.T @ columns).toarray()
    chances = together / len(texts) + _EPSILON
    alone = chances.diagonal(axis1=1, axis2=2)
    npmi = np.where(
        together, np.log(chances / alone[:, None] / alone[:, :, None]) / -np.log(chances.clip(max=1 - 1e-9)), -1
    )
    means = (npmi.clip(-1, 1) * (1 - np.eye(size))).sum(axis=(1, 2)) / max(size * (size - 1), 1)
    listed = [
        {"number": x.number, "share": x.share, "words": x.words, "coherence": c}
        for x, c in zip(topics, means.tolist(), strict=True)
    ]
    diversity = len({word for topic in topics for word in topic.words}) / (size * len(topics))
    return Coherence(fmean(means), diversity, listed, len(texts))
