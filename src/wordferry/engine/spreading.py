"""Spread the outliers of a language model's or an encoder's activations before they are rounded to int8.

A few channels are a hundred times the rest, and would set the scale of the whole row. Each block of 64 inputs is
therefore rotated, and the weights likewise, which leaves their product as it is (as in QuaRot; Ashkboos et al., 2024).
"""

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.core.speech import WhisperArchitecture
from wordferry.simd.arrays import LANES, Array
from wordferry.simd.compile import routine
from wordferry.simd.vector import hadamard, load, store

_BLOCK = 4 * LANES
_PLACES = np.arange(_BLOCK)
# Without these signs, a block of equal values would all go to its first place. With them it stays flat.
_SIGNS = ((-1.0) ** np.bitwise_count(_PLACES & _PLACES >> 1 & 0b010101)).astype(np.float32)[None]
_ROTATION = (_SIGNS.T * (-1.0) ** np.bitwise_count(_PLACES[:, None] & _PLACES) / _BLOCK).astype(np.float32)


def is_spread(shape: Architecture) -> bool:
    is_whole = not any(size % _BLOCK for size in (shape.width, shape.feed_forward, shape.heads * shape.head_size))
    has_outliers = not shape.has_encoder if shape.norm_position == "pre" else not shape.decoder_layers
    has_outliers |= isinstance(shape, WhisperArchitecture)
    return is_whole and shape.head_size % LANES == 0 and has_outliers


def spread_weights(matrix: Array) -> Array:
    """(outputs, inputs), for inputs that go through `spread`."""
    return (matrix.reshape(-1, _BLOCK) @ _ROTATION).reshape(matrix.shape)


@routine
def spread(x: Array, rows: int, inputs: int, out: Array) -> None:
    for row in range(rows):
        for i in range(0, inputs, _BLOCK):
            a = hadamard(load(x, row, i) * load(_SIGNS, 0, 0))
            b = hadamard(load(x, row, i + LANES) * load(_SIGNS, 0, LANES))
            c = hadamard(load(x, row, i + 2 * LANES) * load(_SIGNS, 0, 2 * LANES))
            d = hadamard(load(x, row, i + 3 * LANES) * load(_SIGNS, 0, 3 * LANES))
            store(out, row, i, (a + b) + (c + d))
            store(out, row, i + LANES, (a - b) + (c - d))
            store(out, row, i + 2 * LANES, (a + b) - (c + d))
            store(out, row, i + 3 * LANES, (a - b) - (c - d))
