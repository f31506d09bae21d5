"""The steps of attention for one query and one head, on rows that may lie anywhere in a matrix.

`slots` lists those rows. A head is `size` columns wide, a multiple of 16. Scores go in one row of a float32
matrix whose width is a multiple of 16.
"""

import numpy as np

from wordferry.simd.arrays import LANES, Array
from wordferry.simd.compile import inlined
from wordferry.simd.vector import (
    exp,
    first_lanes,
    fma,
    full,
    keep_rolled,
    load,
    maximum,
    peak,
    store,
    swap_pairs,
    total,
    totals,
)


@inlined
def rotate(x: Array, row: int, heads: int, rotations: Array, position: int, direction: float) -> None:
    """Give the first heads of a row their rotary position, or with a direction of -1 take it away.

    Args:
        rotations: (positions, 2 * size), as in `Architecture.rotations`.
    """
    size = rotations.shape[1] // 2
    for i in range(0, size, LANES):
        cosines, sines = load(rotations, position, i), load(rotations, position, size + i) * direction
        for head in range(heads):
            value = load(x, row, head * size + i)
            store(x, row, head * size + i, fma(swap_pairs(value), sines, value * cosines))


@inlined
def compare(
    queries: Array, row: int, column: int, keys: Array, key_column: int, slots: Array, size: int, out: Array, line: int
) -> None:
    """out[line, j] = queries[row, column:][:size] . keys[slots[j], key_column:][:size]"""
    last = len(slots) - 1
    products = full(0)
    for j in range(0, last + 1, 4):
        first, second = slots[np.uint64(j)], slots[np.uint64(min(j + 1, last))]
        third, fourth = slots[np.uint64(min(j + 2, last))], slots[np.uint64(min(j + 3, last))]
        a = b = c = d = full(0)
        for i in range(0, size, LANES):
            keep_rolled()
            query = load(queries, row, column + i)
            a = fma(query, load(keys, first, key_column + i), a)
            b = fma(query, load(keys, second, key_column + i), b)
            c = fma(query, load(keys, third, key_column + i), c)
            d = fma(query, load(keys, fourth, key_column + i), d)
        products = first_lanes(products, j & (LANES - 1), totals(a, b, c, d))
        store(out, line, j & -LANES, products)


@inlined
def softmax(scores: Array, line: int, count: int, scale: float) -> None:
    """Turn scale * scores[line, :count] into probabilities; the rest of their last vector becomes zero."""
    highest = full(-np.inf)
    for j in range(0, count, LANES):
        highest = maximum(highest, first_lanes(load(scores, line, j), count - j, -np.inf))
    top, mass = peak(highest), full(0)
    for j in range(0, count, LANES):
        weights = first_lanes(exp((load(scores, line, j) - top) * scale), count - j, 0)
        store(scores, line, j, weights)
        mass += weights
    share = np.float32(1) / total(mass)
    for j in range(0, count, LANES):
        store(scores, line, j, load(scores, line, j) * share)


@inlined
def mix(
    weights: Array, values: Array, value_column: int, slots: Array, size: int, out: Array, row: int, column: int
) -> None:
    """out[row, column:][:size] = the sum over j of weights[j] * values[slots[j], value_column:][:size]"""
    wide = size & -4 * LANES
    for i in range(0, wide, 4 * LANES):  # four sums at once hide each other's latency
        a = b = c = d = full(0)
        for j in range(np.uint64(len(slots))):
            keep_rolled()
            weight, slot, start = weights[j], slots[j], value_column + i
            a = fma(weight, load(values, slot, start), a)
            b = fma(weight, load(values, slot, start + LANES), b)
            c = fma(weight, load(values, slot, start + 2 * LANES), c)
            d = fma(weight, load(values, slot, start + 3 * LANES), d)
        store(out, row, column + i, a)
        store(out, row, column + i + LANES, b)
        store(out, row, column + i + 2 * LANES, c)
        store(out, row, column + i + 3 * LANES, d)
    for i in range(wide, size, 2 * LANES):
        a, b, other = full(0), full(0), min(i + LANES, size - LANES)  # an odd last vector is done twice
        for j in range(np.uint64(len(slots))):
            a = fma(weights[j], load(values, slots[j], value_column + i), a)
            b = fma(weights[j], load(values, slots[j], value_column + other), b)
        store(out, row, column + i, a)
        store(out, row, column + other, b)
