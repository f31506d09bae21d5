"""The int8 matrix product: pack weights, quantise activations, multiply.

Weights have a scale for each output and activations one for each row, so a row's result never depends on the
rows beside it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wordferry.simd.arrays import CACHE_LINE, LANES, Array, aligned, round_up
from wordferry.simd.compile import inlined, routine
from wordferry.simd.narrow import FEWEST_ROWS, MOST_INPUTS, find_starts, narrow_tile, new_starts
from wordferry.simd.tiles import COLUMNS, GROUP, GROUP_NORM, ROWS, ZERO_POINT, tile
from wordferry.simd.vector import (
    dither,
    fma,
    full,
    load,
    magnitude,
    maximum,
    nearest,
    pair_totals,
    peak,
    root,
    store,
    store_interleaved,
)

SCALES, BIASES = range(2)
_STRIP = 128  # columns that `pack_columns` takes at a time, so that they stay in the cache
# What a product does with its output. For plain ints, Numba would compile the callee once for each.
REPLACE, RECTIFY, ADD = np.arange(3, dtype=np.int64)


class Matrices(NamedTuple):
    """All of a model's matrices in four arrays, because each array costs time in every call from Python."""

    places: Array  # (matrices, 4): first line, first column, inputs, outputs
    packed: Array  # (lines, 4 * COLUMNS) int8, panel after panel
    offsets: Array  # (1, columns) int32, which cancel ZERO_POINT
    terms: Array  # (2, columns) float32: SCALES and BIASES


class Operand(NamedTuple):
    """Quantised activations."""

    values: Array  # (rows, inputs or more) int8, or uint8 where the tile has a ZERO_POINT
    scales: Array  # (rows,) float32
    sums: Array  # (ROWS, COLUMNS) int32, where a tile leaves its result


def reserve(shapes: Sequence[tuple[int, int]]) -> Matrices:
    """Zero matrices of at least these (outputs, inputs), for `pack` to fill."""
    places, line, column = [], 0, 0
    for outputs, inputs in shapes:
        outputs, inputs = round_up(outputs, COLUMNS), round_up(inputs)
        places.append((line, column, inputs, outputs))
        line, column = line + outputs // COLUMNS * inputs // 4, column + outputs
    arrays = aligned((line, 4 * COLUMNS), np.int8), aligned((1, column), np.int32), aligned((2, column), np.float32)
    return Matrices(np.array(places, np.int64), *arrays)


def new_operand(rows: int, inputs: int) -> Operand:
    stride = round_up(inputs, 128) + 64  # a power of two would put all rows in a few sets of the cache
    values = aligned((rows, stride), np.uint8 if ZERO_POINT else np.int8)
    return Operand(values, np.zeros(rows, np.float32), new_sums())


def new_sums() -> Array:
    return aligned((ROWS, COLUMNS), np.int32)


def to_int8(rows: Array) -> tuple[Array, Array]:
    """Round (rows, columns) floats to within the bounds that `tiles.py` sets, and return them with each row's scale."""
    parts = rows, rows[:, :-1:2] + rows[:, 1::2]
    largest = [np.maximum(part.max(axis=1, initial=1e-20), -part.min(axis=1, initial=0)) for part in parts]
    whole = np.pad(rows, ((0, 0), (0, -rows.shape[1] % GROUP))) if rows.shape[1] % GROUP else rows
    groups = whole.reshape(len(rows), -1, GROUP // 4, 4)
    squares = np.einsum("rgli,rgli->rgi", groups, groups)
    longest = np.sqrt((squares[:, :, ::2] + squares[:, :, 1::2]).max(axis=(1, 2)))
    scales = np.maximum(np.maximum(*largest) / np.float32(127), longest / np.float32(GROUP_NORM))
    scaled = rows / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales


def pack(matrices: Matrices, matrix: int, quantised: tuple[Array, Array], bias: Array, first: int = 0) -> None:
    """Store (outputs, inputs) int8 weights and their scales as a matrix's outputs from `first` on."""
    (values, scales), (line, column, inputs, outputs) = quantised, matrices.places[matrix]
    padded = np.zeros((len(values), inputs), np.int8)
    padded[:, : values.shape[1]] = values
    columns = slice(column + first, column + first + len(values))
    matrices.terms[SCALES, columns], matrices.terms[BIASES, columns] = scales, bias
    matrices.offsets[0, columns] = -ZERO_POINT * padded.sum(axis=1, dtype=np.int32)
    panels = matrices.packed[line:][: outputs // COLUMNS * inputs // 4].view(np.int32).reshape(-1, inputs // 4, COLUMNS)
    panel, place = np.divmod(np.arange(first, first + len(values)), COLUMNS)
    panels[panel, :, place] = padded.view(np.int32)


@inlined
def _noise(seed: int | None, row: int, column: int) -> Any:
    return full(0) if seed is None else dither(seed, row, column)


@routine
def pack_columns(x: Array, matrices: Matrices, first: int, last: int, seed: int | None) -> None:
    """Make each column of (inputs, outputs) an output of the one matrix, for these panels. `quantise` has `seed`."""
    inputs, packed, offsets, terms = matrices.places[0, 2], matrices.packed, matrices.offsets, matrices.terms
    for left in range(first * COLUMNS, last * COLUMNS, _STRIP):
        right = min(left + _STRIP, last * COLUMNS)
        for i in range(left, right, LANES):
            store(terms, SCALES, i, full(1e-30))
            store(terms, BIASES, i, full(0))
        for group in range(0, inputs, GROUP):
            for first_pair in range(group, group + 4, 2):
                for i in range(left, right, LANES):
                    largest, squares = load(terms, SCALES, i), full(1e-36)
                    for row in range(first_pair, min(group + GROUP, inputs), 4):
                        a, b = load(x, row, i), load(x, row + 1, i)
                        largest = maximum(maximum(largest, magnitude(a + b)), maximum(magnitude(a), magnitude(b)))
                        squares = fma(a, a, fma(b, b, squares))
                    store(terms, SCALES, i, maximum(largest, root(squares) * (126 / GROUP_NORM)))
        for i in range(left, right, LANES):  # until the end, SCALES hold their inverses, and BIASES the columns' sums
            store(terms, SCALES, i, full(126) / load(terms, SCALES, i))  # rounding may add 2 to a pair
        for row in range(0, inputs, 4):
            for i in range(left, right, LANES):
                step = load(terms, SCALES, i)
                a = nearest(fma(load(x, row, i), step, _noise(seed, row, i)))
                b = nearest(fma(load(x, row + 1, i), step, _noise(seed, row + 1, i)))
                c = nearest(fma(load(x, row + 2, i), step, _noise(seed, row + 2, i)))
                d = nearest(fma(load(x, row + 3, i), step, _noise(seed, row + 3, i)))
                store_interleaved(packed, i // COLUMNS * (inputs // 4) + row // 4, i % COLUMNS * 4, a, b, c, d)
                store(terms, BIASES, i, load(terms, BIASES, i) + (a + b) + (c + d))
        for i in range(left, right):
            offsets[0, i] = -ZERO_POINT * np.int64(terms[BIASES, i])
            terms[SCALES, i], terms[BIASES, i] = 1 / terms[SCALES, i], 0


@routine
def quantise(x: Array, rows: int, inputs: int, operand: Operand, seed: int | None = None) -> None:
    """Make x[:rows, :inputs] the operand. With a `seed`, values are rounded at random and not to the nearest."""
    for row in range(rows):
        largest = squares = full(1e-30)
        for i in range(0, inputs, GROUP):
            a, b = load(x, row, i), load(x, row, i + LANES) if i + LANES < inputs else full(0)
            largest = maximum(largest, maximum(magnitude(a), magnitude(b)))
            squares = maximum(squares, pair_totals(fma(a, a, fma(b, b, 1e-36))))
        operand.scales[row] = peak(maximum(largest * (1 / 127), root(squares) * (1 / GROUP_NORM)))
    for row in range(rows):  # a loop of its own, so that it need not wait for its row's maximum
        step = full(np.float32(1) / operand.scales[row])
        for i in range(0, inputs, LANES):
            value = load(x, row, i) * step
            store(operand.values, row, i, value if seed is None else value + dither(seed, row, i))


@routine
def multiply_part(
    operand: Operand, rows: int, matrices: Matrices, matrix: int, out: Array, mode: int, part: int, parts: int
) -> None:
    """Put operand @ matrix.T + bias in out[:rows, :outputs], for one of so many equal parts of the outputs."""
    first_line, first_column, inputs, outputs = matrices.places[matrix]
    panels, lines = outputs // COLUMNS, inputs // 4
    # The tiles of a panel share the fetching of the next, so that reading memory overlaps with arithmetic.
    panel_bytes, pace = inputs * COLUMNS, -(-CACHE_LINE // max(1, rows // ROWS))
    is_narrow, starts = rows >= FEWEST_ROWS and inputs <= MOST_INPUTS, new_starts()
    for panel in range(panels * part // parts, panels * (part + 1) // parts):
        left = panel * COLUMNS
        line, column = first_line + panel * lines, first_column + left
        if is_narrow:
            find_starts(matrices.packed, line, lines, starts)
        for top in range(0, rows, ROWS):
            height, ahead = min(ROWS, rows - top), panel_bytes + top // ROWS * pace * (panel_bytes // CACHE_LINE)
            values, packed, offsets, sums = operand.values, matrices.packed, matrices.offsets, operand.sums
            if is_narrow and height >= FEWEST_ROWS:
                narrow_tile(values, top, height, packed, line, lines, starts, sums, ahead, pace)
            else:
                tile(values, top, height, packed, line, lines, offsets, column, sums, ahead, pace)
            if height == ROWS:  # a known height is unrolled
                _finish(operand, top, ROWS, matrices.terms, column, out, left, mode)
            else:
                _finish(operand, top, height, matrices.terms, column, out, left, mode)


@inlined
def _finish(operand: Operand, top: int, rows: int, terms: Array, column: int, out: Array, left: int, mode: int) -> None:
    """Scale a tile's sums, and store them from out[top, left] on."""
    lowest = full(0 if mode == RECTIFY else -np.inf)
    for i in range(0, COLUMNS, LANES):
        scales, biases = load(terms, SCALES, column + i), load(terms, BIASES, column + i)
        for row in range(rows):
            value = fma(load(operand.sums, row, i), scales * operand.scales[np.uint64(top + row)], biases)
            value = value + load(out, top + row, left + i) if mode == ADD else maximum(value, lowest)
            store(out, top + row, left + i, value)
