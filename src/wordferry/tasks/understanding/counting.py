"""Count the terms of texts, as sparse matrices."""

from array import array
from collections.abc import Iterable
from itertools import count, repeat
from typing import Any

import numpy as np
from scipy import sparse


class Numbering(dict[str, int]):
    """Gives a new term the next number."""

    def __init__(self) -> None:
        self._next = count().__next__

    def __missing__(self, term: str) -> int:
        self[term] = number = self._next()
        return number


def count_terms(texts: Iterable[Iterable[str]], ids: dict[str, int]) -> Any:
    """(texts, len(ids)) in float32. Unless `ids` is a `Numbering`, a term that it lacks is left out."""
    found, ends = array("i"), array("q", [0])
    for terms in texts:
        found.extend(map(ids.__getitem__, terms) if isinstance(ids, Numbering) else map(ids.get, terms, repeat(-1)))
        ends.append(len(found))
    columns = np.array(found, np.int32)
    parts = (columns >= 0).astype(np.float32), columns.clip(0), np.array(ends)
    counts = sparse.csr_matrix(parts, shape=(len(ends) - 1, max(len(ids), 1)))
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts


def tf_idf(counts: Any, idf: Any) -> Any:
    """Rows of length 1, from 1 + the logarithm of each count."""
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values * values, counts.shape[0]))[rows].clip(1e-20)
    return sparse.csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)


def document_frequencies(counts: Any) -> Any:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_frequencies(frequencies: Any, documents: int) -> Any:
    return (np.log((1 + documents) / (1 + frequencies)) + 1).astype(np.float32)
