"""The best few of many logits."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordferry.simd.arrays import LANES, Array
from wordferry.simd.compile import routine
from wordferry.simd.vector import exp, full, lanes_above, load, maximum, only_below, peak, total


@routine
def rank(logits: Array, tokens: Array, is_normalised: bool, scores: Array, ids: Array) -> None:
    """Fill `scores` and `ids` as `DecodeState.best` does. `tokens` names the columns, and is a multiple of 16 long."""
    (rows, k), columns = ids.shape, len(tokens)
    for row in range(rows):
        best, names = scores[row], ids[row]
        for place in range(k):
            best[place], names[place] = -np.inf, 0
        highest = full(-np.inf)
        for i in range(0, columns, LANES):
            highest = maximum(highest, load(logits, row, i))
        top = floor = peak(highest)
        for _ in range(min(k, LANES)):  # leaves a floor that at least k logits exceed, and seldom many more
            highest = only_below(highest, floor)
            floor = peak(highest)
        mass = full(0)
        for i in range(0, columns, LANES):
            values = load(logits, row, i)
            if is_normalised:
                mass += exp(values - top)
            lanes = lanes_above(values, floor)
            while lanes:
                column, place = i + np.int64(trailing_zeros(lanes)), k - 1
                lanes &= lanes - 1
                value = logits[row, column]
                if value > best[place]:
                    while place and value > best[place - 1]:
                        best[place], names[place] = best[place - 1], names[place - 1]
                        place -= 1
                    best[place], names[place] = value, tokens[column]
                    floor = max(floor, best[k - 1])
        normaliser = top + np.log(total(mass)) if is_normalised else top
        for place in range(k):
            best[place] -= normaliser
