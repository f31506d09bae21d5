"""Attention to many frames, as two int8 products. A head's keys and values are packed like weights.

The keys first lose their mean, which changes no softmax. The attention's weights are rounded at random, as most are far
below one step of int8.
"""

from typing import NamedTuple

import numpy as np

from wordferry.simd.arrays import LANES, Array, aligned, round_up
from wordferry.simd.attention import softmax
from wordferry.simd.compile import inlined, kernel, routine
from wordferry.simd.product import REPLACE, Matrices, Operand, multiply_part, new_operand, pack_columns, quantise
from wordferry.simd.tiles import COLUMNS
from wordferry.simd.vector import load, store

_ROWS = 48  # whose scores are in the cache together


class Frames(NamedTuple):
    """Each array of `keys` and `values` but `places` has a plane for each head of each layer."""

    keys: Matrices
    values: Matrices
    length: int
    # One thread's room to work in.
    operand: Operand
    head: Array  # (rows, head size) float32
    scores: Array  # (rows, frames) float32


def new_frames(planes: int, count: int, size: int) -> Frames:
    def matrices(inputs: int, outputs: int) -> Matrices:
        packed = aligned((planes, inputs * outputs // (4 * COLUMNS), 4 * COLUMNS), np.int8)
        terms = aligned((planes, 1, outputs), np.int32), aligned((planes, 2, outputs), np.float32)
        return Matrices(np.array([[0, 0, inputs, outputs]]), packed, *terms)

    keys, values = matrices(size, round_up(count, COLUMNS)), matrices(round_up(count), round_up(size, COLUMNS))
    return Frames(keys, values, count, *_room(count, size))


def for_another_thread(frames: Frames) -> Frames:
    return Frames(frames.keys, frames.values, frames.length, *_room(frames.length, int(frames.keys.places[0, 2])))


def _room(count: int, size: int) -> tuple[Operand, Array, Array]:
    head, scores = (aligned((_ROWS, round_up(width, COLUMNS) + LANES), np.float32) for width in (size, count))
    return new_operand(_ROWS, max(count, size)), head, scores


def new_packing_room(frames: Frames) -> tuple[Array, Array]:
    """For `pack_head`."""
    keys, values = (aligned(tuple(x.places[0, 2:].tolist()), np.float32) for x in (frames.keys, frames.values))
    return keys, values


@inlined
def _plane(matrices: Matrices, plane: int) -> Matrices:
    return Matrices(matrices.places, matrices.packed[plane], matrices.offsets[plane], matrices.terms[plane])


@kernel
def pack_head(frames: Frames, plane: int, projected: Array, key: int, value: int, keys: Array, values: Array) -> None:
    """From (frames, any), whose columns from `key` on hold a head's keys, and from `value` on its values."""
    size = len(keys)
    for i in range(0, size, LANES):
        mean = load(projected, 0, key + i)
        for frame in range(1, frames.length):
            mean += load(projected, frame, key + i)
        for frame in range(frames.length):
            store(values, frame, i, load(projected, frame, key + i) - mean * (1 / frames.length))
    for top in range(0, frames.length, LANES):
        for i in range(size):
            for frame in range(top, min(top + LANES, frames.length)):
                keys[np.uint64(i), np.uint64(frame)] = values[np.uint64(frame), np.uint64(i)]
    for frame in range(frames.length):
        for i in range(0, size, LANES):
            store(values, frame, i, load(projected, frame, value + i))
    pack_columns(keys, _plane(frames.keys, plane), np.int64(0), keys.shape[1] // COLUMNS, None)
    pack_columns(values, _plane(frames.values, plane), np.int64(0), values.shape[1] // COLUMNS, None)


@routine
def attend_to_frames(frames: Frames, first_plane: int, heads: int, queries: Array, rows: int, out: Array) -> None:
    """The queries are at the start of each row, and are already scaled."""
    size, operand, zero = frames.keys.places[0, 2], frames.operand, np.int64(0)
    for head in range(heads):
        keys, values = _plane(frames.keys, first_plane + head), _plane(frames.values, first_plane + head)
        for top in range(0, rows, _ROWS):
            count = min(_ROWS, rows - top)
            for row in range(count):
                for i in range(0, size, LANES):
                    store(frames.head, row, i, load(queries, top + row, head * size + i))
            quantise(frames.head, count, size, operand)
            multiply_part(operand, count, keys, zero, frames.scores, REPLACE, zero, zero + 1)
            for row in range(count):
                softmax(frames.scores, row, frames.length, 1.0)
            quantise(frames.scores, count, values.places[0, 2], operand, first_plane + head)
            multiply_part(operand, count, values, zero, frames.head, REPLACE, zero, zero + 1)
            for row in range(count):
                for i in range(0, size, LANES):
                    store(out, top + row, head * size + i, load(frames.head, row, i))
