"""Numba kernels for the parts of a training step that are not matrix products.

Each does in one pass over memory what takes torch a dozen. Matrices are float32, or bfloat16 seen as uint16.
A kernel handles the rows or sentences from `first` up to `last`; torch's threads share out the whole range.
`ops.py` makes them differentiable, and has the plain torch form of each.
"""

import numpy as np

from wordferry.nn.threads import parallel_kernel
from wordferry.simd.arrays import LANES, Array
from wordferry.simd.attention import compare, mix, rotate, softmax
from wordferry.simd.vector import exp, fma, full, load, maximum, peak, random_mask, store, total


@parallel_kernel
def add_norm(
    first: int,
    last: int,
    stream: Array,
    branch: Array,
    rate: float,
    seed: int,
    epsilon: float,
    summed: Array,
    normed: Array,
    gains: Array,
) -> None:
    """summed = stream + dropout(branch), and normed = summed * gains, where gains give each row unit size."""
    width, boost = stream.shape[1], 1 / (1 - rate)
    for row in range(first, last):
        squares = full(0)
        for i in range(0, width, LANES):
            keep = random_mask(seed + row * width + i, rate) * boost
            value = fma(load(branch, row, i), keep, load(stream, row, i))
            store(summed, row, i, value)
            squares = fma(value, value, squares)
        gain = gains[row] = 1 / np.sqrt(total(squares) / width + epsilon)
        for i in range(0, width, LANES):
            store(normed, row, i, load(summed, row, i) * gain)


@parallel_kernel
def add_norm_backward(
    first: int,
    last: int,
    d_summed: Array,
    d_normed: Array,
    normed: Array,
    gains: Array,
    rate: float,
    seed: int,
    d_stream: Array,
    d_branch: Array,
) -> None:
    width, boost = normed.shape[1], 1 / (1 - rate)
    for row in range(first, last):
        overlap = full(0)
        for i in range(0, width, LANES):
            overlap = fma(load(d_normed, row, i), load(normed, row, i), overlap)
        along = -total(overlap) / width
        for i in range(0, width, LANES):
            value = fma(fma(load(normed, row, i), along, load(d_normed, row, i)), gains[row], load(d_summed, row, i))
            store(d_stream, row, i, value)
            store(d_branch, row, i, value * random_mask(seed + row * width + i, rate) * boost)


@parallel_kernel
def rotate_rows(first: int, last: int, projected: Array, rotations: Array, positions: Array, direction: float) -> None:
    """Rotate the queries and keys in (rows, 3 * width)."""
    heads = projected.shape[1] // 3 * 4 // rotations.shape[1]
    for row in range(first, last):
        rotate(projected, row, heads, rotations, positions[row], direction)


@parallel_kernel
def attend(
    first: int,
    last: int,
    queries: Array,
    memory: Array,
    starts: Array,
    memory_starts: Array,
    counting: Array,
    causal: bool,
    heads: int,
    weights: Array,
    out: Array,
) -> None:
    """Attention within each sentence, without padding.

    Args:
        queries: (rows, width or more); the first columns count.
        memory: (memory rows, 2 * width or more); the last columns are keys and values.
        starts, memory_starts: (sentences + 1,) where each sentence begins.
        counting: 0, 1, 2, ... as far as the last row of either.
        weights: (rows * heads, longest memory rounded up to 16), filled with the attention weights.
        out: (rows, width).
    """
    width = out.shape[1]
    size, keys = width // heads, memory.shape[1] - 2 * width
    for sentence in range(first, last):
        start, stop = starts[sentence], starts[sentence + 1]
        slots = counting[memory_starts[sentence] : memory_starts[sentence + 1]]
        for head in range(heads):
            column = head * size
            for row in range(start, stop):
                seen, line = slots[: row - start + 1 if causal else len(slots)], row * heads + head
                compare(queries, row, column, memory, keys + column, seen, size, weights, line)
                softmax(weights, line, len(seen), 1 / np.sqrt(size))
            for row in range(start, stop):
                seen = slots[: row - start + 1 if causal else len(slots)]
                mix(weights[row * heads + head], memory, keys + width + column, seen, size, out, row, column)


@parallel_kernel
def attend_backward(
    first: int,
    last: int,
    queries: Array,
    memory: Array,
    starts: Array,
    memory_starts: Array,
    counting: Array,
    causal: bool,
    weights: Array,
    d_scores: Array,
    d_out: Array,
    d_queries: Array,
    d_memory: Array,
) -> None:
    """The gradients of `attend`. `d_scores` is scratch space of the shape of `weights`."""
    heads, width = len(weights) // len(d_out), d_out.shape[1]
    size, keys = width // heads, memory.shape[1] - 2 * width
    scale = np.float32(1 / np.sqrt(size))
    for sentence in range(first, last):
        start, stop = starts[sentence], starts[sentence + 1]
        slots = counting[memory_starts[sentence] : memory_starts[sentence + 1]]
        for head in range(heads):
            column = head * size
            key, value = keys + column, keys + width + column
            for row in range(start, stop):
                seen, line = slots[: row - start + 1 if causal else len(slots)], row * heads + head
                compare(d_out, row, column, memory, value, seen, size, d_scores, line)
                expected = full(0)
                for j in range(0, len(seen), LANES):
                    expected = fma(load(weights, line, j), load(d_scores, line, j), expected)
                mean = total(expected)
                for j in range(0, len(seen), LANES):
                    store(d_scores, line, j, load(weights, line, j) * (load(d_scores, line, j) - mean) * scale)
            for row in range(start, stop):
                seen = slots[: row - start + 1 if causal else len(slots)]
                mix(d_scores[row * heads + head], memory, key, seen, size, d_queries, row, column)
            for j in range(len(slots)):
                readers = counting[start + j if causal else start : stop]
                line = readers[0] * heads + head
                mix(d_scores[line::heads, j], queries, column, readers, size, d_memory, slots[j], key)
                mix(weights[line::heads, j], d_out, column, readers, size, d_memory, slots[j], value)


@parallel_kernel
def cross_entropy(
    first: int,
    last: int,
    logits: Array,
    terms: Array,
    gold: Array,
    certainty: float,
    scratch: Array,
    losses: Array,
) -> None:
    """Replace logits by the gradient of the label-smoothed cross-entropy. The range counts parts of the rows.

    Args:
        logits: (rows, classes), classes a multiple of 16.
        terms: (2, classes), to add to each row of logits, and to each row of the gradient.
        gold: (rows,) the right class.
        certainty: the probability that smoothing leaves to the right class.
        scratch: (parts, classes) float32.
        losses: (rows,), filled with the negative log-probability of the right class.
    """
    (rows, classes), parts = logits.shape, len(scratch)
    for row in range(rows * first // parts, rows * last // parts):
        highest = full(-np.inf)
        for i in range(0, classes, LANES):
            value = load(logits, row, i) + load(terms, 0, i)
            store(scratch, first, i, value)
            highest = maximum(highest, value)
        top, right, mass = peak(highest), scratch[first, gold[row]], full(0)
        for i in range(0, classes, LANES):
            value = exp(load(scratch, first, i) - top)
            store(scratch, first, i, value)
            mass += value
        normaliser = total(mass)
        losses[row] = np.log(normaliser) + top - right
        scratch[first, gold[row]] -= certainty * normaliser
        share = np.float32(1 / normaliser)
        for i in range(0, classes, LANES):
            store(logits, row, i, fma(load(scratch, first, i), share, load(terms, 1, i)))
