"""A linear classifier's view of a text: n-grams of its words, and of the letters in each word."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from wordferry.bundle.config import ModelConfig
from wordferry.core.reading import APART
from wordferry.core.tables import LinearShape
from wordferry.core.weights import Weights
from wordferry.simd.arrays import Array
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.counting import Numbering, count_terms, tf_idf
from wordferry.tasks.understanding.inputs import preparer

_SHORTEST, _LONGEST_WORD = 3, 40  # letters


class Features:
    """No word holds white space. So a term of letters starts with a tab, and a space at an end is the text's edge."""

    def __init__(self, config: ModelConfig) -> None:
        assert isinstance(config.model, LinearShape)
        self._shape = config.model
        self._prepare = preparer(config)

    def counts(self, texts: Sequence[str], ids: dict[str, int]) -> tuple[Any, Any]:
        """(texts, len(ids)) for the terms of words, and for those of letters."""
        parts = [[self._prepare(part).split() for part in text.split(APART)] for text in texts]
        of_words = count_terms((self._of_pair(*x) if x[1:] else self._of_words(x[0]) for x in parts), ids)
        by_word = count_terms((() if x[1:] else x[0] for x in parts), words := Numbering())
        of_letters = by_word @ count_terms(map(self._of_letters, words or [""]), ids)
        of_words.resize(of_letters.shape)
        return of_words, of_letters

    def _of_words(self, words: list[str]) -> list[str]:
        edged, terms = ["", *words, ""], list(words)
        for size in range(2, self._shape.word_ngrams + 1):
            terms += map(" ".join, zip(*(edged[i:] for i in range(size)), strict=False))
        return terms

    def _of_pair(self, first: list[str], second: list[str]) -> Iterator[str]:
        """What only one text has, and how much they share."""
        a, b = (dict.fromkeys(self._of_words(words)) for words in (first, second))
        for name, own, other in ("first", a, b), ("second", b, a):
            alone = [term for term in own if term not in other]
            yield from (f"{name}\t{term}" for term in alone)
            yield from (f"{name}\t\t{tenths}" for tenths in range(10 * len(alone) // max(len(own), 1) + 1))
        yield from (term for term in a if term in b and " " not in term)

    def _of_letters(self, word: str) -> list[str]:
        word, sizes = f" {word[:_LONGEST_WORD]} ", range(_SHORTEST, self._shape.letter_ngrams + 1)
        return [f"\t{word[i : i + size]}" for size in sizes for i in range(len(word) - size + 1)]


def weighted(counts: Sequence[Any], idf: Array) -> Any:
    """Both kinds of term count alike."""
    return sparse.csr_matrix(tf_idf(counts[0], idf) + tf_idf(counts[1], idf))


class Linear:
    def __init__(self, config: ModelConfig, terms: Terms, weights: Weights) -> None:
        self._features, self._ids = Features(config), terms.ids
        self._table, self._idf, self._bias = (weights[name] for name in ("embedding", "idf", "bias"))

    def __call__(self, texts: Sequence[str]) -> Array:
        """(texts, labels) logits."""
        return np.asarray(weighted(self._features.counts(texts, self._ids), self._idf) @ self._table) + self._bias
