"""Exact search among vectors by their cosine, and mining pairs with it."""

import numpy as np

from wordferry.simd.arrays import Array

_CELLS = 20_000_000  # cosines in memory at a time
_NEIGHBOURS = 4


def unit(vectors: Array) -> Array:
    """Rows of length 1, but for those of zeros."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def nearest(queries: Array, keys: Array, top: int) -> tuple[Array, Array]:
    """(queries, top) the rows of the keys with the largest products, the largest first; and those products."""
    top, step = min(top, len(keys)), max(1, _CELLS // max(len(keys), 1))
    rows, products = np.empty((len(queries), top), np.int64), np.empty((len(queries), top), np.float32)
    for first in range(0, len(queries) if top else 0, step):
        found = queries[first : first + step] @ keys.T
        best = found.argmax(axis=1)[:, None] if top == 1 else np.sort(np.argpartition(found, -top)[:, -top:])
        found = np.take_along_axis(found, best, 1)
        order = np.argsort(-found, kind="stable")
        rows[first : first + step], products[first : first + step] = (
            np.take_along_axis(x, order, 1) for x in (best, found)
        )
    return rows, products


def mutual_pairs(sources: Array, targets: Array) -> list[tuple[int, int, float]]:
    """The rows that are each other's best by the ratio margin (Artetxe and Schwenk, 2019), with that margin.

    It is their cosine over the mean of both rows' few best, which keeps a text that is like all from winning.
    """
    if not (len(sources) and len(targets)):
        return []
    (ahead, cosines), (back, returns) = nearest(sources, targets, _NEIGHBOURS), nearest(targets, sources, _NEIGHBOURS)
    usual, usual_back = cosines.mean(axis=1), returns.mean(axis=1)
    margins = 2 * cosines / (usual[:, None] + usual_back[ahead]).clip(1e-6)
    margins_back = returns / (usual_back[:, None] + usual[back]).clip(1e-6)
    chosen, chosen_back = ahead[range(len(ahead)), margins.argmax(1)], back[range(len(back)), margins_back.argmax(1)]
    return [(i, j, float(margins[i].max())) for i, j in enumerate(chosen.tolist()) if chosen_back[j] == i]
