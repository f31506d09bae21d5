"""A topic model: each topic's words, and the mix of topics in any text."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError
from wordferry.core.weights import Weights
from wordferry.simd.arrays import Array
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.counting import count_terms
from wordferry.tasks.understanding.inputs import for_each, preparer

_ROUNDS, _CELLS = 30, 4_000_000


class Topic(NamedTuple):
    number: int  # from 1, the largest first
    share: float  # of the corpus's words
    words: list[str]
    probabilities: list[float]


class TopicModel:
    task = "topics"
    report: Any = None

    def __init__(self, config: ModelConfig, terms: Terms, weights: Weights) -> None:
        self.config, self.terms = config, terms
        self._table, self._prior, self._shares = (weights[name] for name in ("embedding", "prior", "shares"))
        self._prepare = preparer(config)

    def topics(self, *, top: int = 10) -> list[Topic]:
        """Each with its likeliest words."""
        if top < 1:
            raise SettingsError(f"--top must be at least 1, not {top}.")
        found = []
        for number, (share, column) in enumerate(zip(self._shares.tolist(), self._table.T, strict=True), 1):
            rows = np.argsort(-column, kind="stable")[:top]
            found.append(Topic(number, share, [self.terms.pieces[row] for row in rows], column[rows].tolist()))
        return found

    def mix(self, text: str | Iterable[str]) -> Array:
        """(topics,) for a string, and (texts, topics) for several. A row adds up to 1, or is 0 if no word is known."""
        found = np.array(for_each(text, lambda texts: self._mixes(self.counts(texts))), np.float32)
        return found if isinstance(text, str) else found.reshape(-1, len(self._prior))

    def counts(self, texts: Sequence[str]) -> Any:
        """(texts, words), sparse."""
        return count_terms((self._prepare(text).split() for text in texts), self.terms.ids)

    def svg(self) -> str:
        from wordferry.drawing.bars import bar_panels

        return bar_panels([(f"Topic {x.number}: {x.share:.0%}", x.words, x.probabilities) for x in self.topics(top=8)])

    def _mixes(self, counts: Any) -> Array:
        """By expectation maximisation, so that a text always gets the same mix."""
        if counts.nnz * len(self._prior) > _CELLS and (half := counts.shape[0] // 2):
            return np.concatenate([self._mixes(counts[:half]), self._mixes(counts[half:])])
        lengths, mixes = np.diff(counts.indptr), np.ones((counts.shape[0], len(self._prior)), np.float32)
        of_words = self._table[counts.indices]
        for _ in range(_ROUNDS):
            ratios = counts.data / np.einsum("wt,wt->w", mixes.repeat(lengths, axis=0), of_words)
            mixes = self._prior + mixes * (
                sparse.csr_matrix((ratios, counts.indices, counts.indptr), counts.shape) @ self._table
            )
        return mixes / mixes.sum(axis=1, keepdims=True) * (lengths > 0)[:, None]
