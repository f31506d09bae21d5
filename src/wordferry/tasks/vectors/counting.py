"""Vectors from counts: of words near each other, or of words in texts."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from wordferry.simd.arrays import Array
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.counting import count_terms, document_frequencies, inverse_frequencies, tf_idf

_WORDS = 2_000_000  # at a time
_SMOOTHING = 0.75


def cooccurrences(texts: Sequence[list[str]], terms: Terms, window: int) -> Any:
    """(words, words): two words in one text add 1 / their distance, up to `window`."""
    gap, size = [-1] * window, len(terms)
    ids = np.fromiter(chain.from_iterable(terms.known(text) + gap for text in texts), np.int32)
    total = sparse.csr_matrix((size, size), dtype=np.float32)
    for first in range(0, len(ids), _WORDS):
        part = sparse.csr_matrix((size, size), dtype=np.float32)
        for distance in range(1, window + 1):
            right = ids[first + distance :][:_WORDS]
            both = np.stack([ids[first:][: len(right)], right])
            both = both[:, both.min(axis=0, initial=0) >= 0]
            part += sparse.csr_matrix((np.full(both.shape[1], 1 / distance, np.float32), both), (size, size))
        total += part
    return total + total.T


def by_cooccurrence(counts: Any, width: int, seed: int) -> Array:
    """Positive pointwise mutual information with smoothed contexts, reduced (Levy et al., 2015)."""
    counts, sums = counts.tocoo(), np.asarray(counts.sum(axis=1))[:, 0]
    contexts = sums**_SMOOTHING / max((sums**_SMOOTHING).sum(), 1e-9)
    counts.data = np.log(counts.data / sums[counts.row] / contexts[counts.col]).clip(0)
    counts.eliminate_zeros()
    return _reduced(counts.tocsr(), width, seed)


def by_tf_idf(texts: Sequence[list[str]], terms: Terms, width: int, seed: int) -> Array:
    """Latent semantic analysis: a word's TF-IDF in each text, reduced."""
    counts = count_terms(texts, terms.ids)
    return _reduced(tf_idf(counts, inverse_frequencies(document_frequencies(counts), len(texts))).T, width, seed)


def _reduced(matrix: Any, width: int, seed: int) -> Array:
    left, values, _ = randomized_svd(matrix, min(width, *matrix.shape), random_state=seed % 2**32)
    return np.ascontiguousarray(np.pad(left * np.sqrt(values), ((0, 0), (0, width - len(values)))), np.float32)
