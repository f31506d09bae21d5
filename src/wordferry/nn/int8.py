"""Training's matrix products in int8, on the engine's tiles, for CPUs that lack bfloat16.

Both factors are rounded anew for each product, up or down at random, so that the result is right on average. Most of a
softmax's gradient is far below one step of int8, and rounding to the nearest would lose it. The noise that this adds
is small beside that of the batch.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from wordferry.nn.threads import as_array, parallel_kernel
from wordferry.simd.arrays import LANES, Array, round_up
from wordferry.simd.product import REPLACE, Matrices, Operand, multiply_part, pack_columns, quantise
from wordferry.simd.tiles import COLUMNS, ROWS, ZERO_POINT

_BLOCK = 48  # rows that are quantised at a time, and stay in the core's own cache
_OPERAND = torch.uint8 if ZERO_POINT else torch.int8


def fits(a: Tensor, b: Tensor) -> bool:
    """Whether a @ b and both of its gradients have shapes that `matmul` takes."""
    return a.ndim == 2 and len(a) % LANES == 0 and b.shape[0] % COLUMNS == 0 and b.shape[1] % COLUMNS == 0


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """a @ b in float32. Each is contiguous or the transpose of that."""
    if not a.is_contiguous() and len(a) > b.shape[1]:  # it is cheaper to turn the narrower factor
        return _contiguous(matmul(b.T, a.T).T)
    (rows, inputs), outputs, parts = a.shape, b.shape[1], torch.get_num_threads()
    seed, out = int(torch.randint(2**31, ())), torch.empty(rows, outputs)
    packed = (
        np.array([[0, 0, inputs, outputs]]),
        torch.empty(inputs * outputs // (4 * COLUMNS), 4 * COLUMNS, dtype=torch.int8).numpy(),
        np.empty((1, outputs), np.int32),
        np.empty((2, outputs), np.float32),
    )
    _pack_columns(outputs // COLUMNS, _contiguous(b).detach().numpy(), seed, *packed)
    operands = (
        torch.empty(parts, _BLOCK, round_up(inputs, 128) + 64, dtype=_OPERAND).numpy(),
        np.empty((parts, _BLOCK), np.float32),
        torch.empty(parts, ROWS, COLUMNS, dtype=torch.int32).numpy(),
    )
    _multiply(parts, _contiguous(a).detach().numpy(), seed // 2, *operands, *packed, out.numpy())
    return out


class Product(torch.autograd.Function):
    """x @ matrix.T"""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Tensor) -> Tensor:
        ctx.save_for_backward(x, matrix)
        return matmul(x, matrix.T)

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (x, matrix), (for_x, for_matrix), d_out = ctx.saved_tensors, ctx.needs_input_grad, d_out.contiguous()
        return matmul(d_out, matrix) if for_x else None, matmul(d_out.T, x) if for_matrix else None


def _contiguous(x: Tensor) -> Tensor:
    """Several times as fast as torch's, for a transpose."""
    if x.is_contiguous():
        return x
    out = torch.empty(x.shape)
    _transpose(x.shape[1] // LANES, as_array(x.T), out.numpy())
    return out


@parallel_kernel
def _transpose(first: int, last: int, x: Array, out: Array) -> None:
    """The range counts sixteens of the rows of x."""
    for top in range(first * LANES, last * LANES, LANES):
        for column in range(x.shape[1]):
            for row in range(LANES):
                out[np.uint64(column), np.uint64(top + row)] = x[np.uint64(top + row), np.uint64(column)]


@parallel_kernel
def _pack_columns(
    first: int, last: int, x: Array, seed: int, places: Array, packed: Array, offsets: Array, terms: Array
) -> None:
    """The range counts panels."""
    pack_columns(x, Matrices(places, packed, offsets, terms), first, last, seed)


@parallel_kernel
def _multiply(
    first: int,
    last: int,
    x: Array,
    seed: int,
    values: Array,
    scales: Array,
    sums: Array,
    places: Array,
    packed: Array,
    offsets: Array,
    terms: Array,
    out: Array,
) -> None:
    """The range counts parts of the rows, each with its plane of `values`, `scales` and `sums`."""
    operand, matrices = Operand(values[first], scales[first], sums[first]), Matrices(places, packed, offsets, terms)
    tiles = -(-len(x) // ROWS)
    end = min(tiles * last // len(values) * ROWS, len(x))
    for top in range(tiles * first // len(values) * ROWS, end, _BLOCK):
        rows, zero = min(_BLOCK, end - top), np.int64(0)
        quantise(x[top:], rows, x.shape[1], operand, seed + 7919 * top)
        multiply_part(operand, rows, matrices, zero, out[top:], REPLACE, zero, zero + 1)
