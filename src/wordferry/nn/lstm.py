"""An LSTM layer for training on a CPU: plain matrix products, and one kernel for all else in a step.

torch's own runs at half the speed of its products. It defines the result, and tests hold this one equal to it.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from wordferry.nn.threads import as_array, parallel_kernel
from wordferry.simd.arrays import LANES, Array
from wordferry.simd.compile import inlined
from wordferry.simd.vector import exp, fma, full, load, maximum, store


def fused_lstm(x: Tensor, first: Tensor, input_weights: Tensor, state_weights: Tensor, bias: Tensor) -> Tensor:
    """The outputs, (sentences, length, size), for (sentences, length, width). `first` starts outputs and cells."""
    return _Steps.apply(x.transpose(0, 1).contiguous() @ input_weights.T, first, state_weights, bias).transpose(0, 1)


class _Steps(torch.autograd.Function):
    """Time comes first. `gates`, (length, sentences, 4 * size), is used up: it ends as its own gradient."""

    @staticmethod
    def forward(ctx: Any, gates: Tensor, first: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        gates, (count, size) = gates.detach(), first.shape
        outputs, cells = gates.new_empty(len(gates) + 1, count, size), torch.empty(len(gates) + 1, count, size)
        outputs[0] = cells[0] = first
        arrays, turned, biases = list(map(as_array, (gates, cells, outputs))), weights.T, as_array(bias[None])
        for step, (these, previous) in enumerate(zip(gates, outputs, strict=False)):
            these.addmm_(previous, turned)
            _step(count, arrays[0][step], biases, arrays[1][step], arrays[1][step + 1], arrays[2][step + 1])
        ctx.kept = gates, cells, outputs, weights.detach()
        return outputs[1:]

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, ...]:
        gates, cells, outputs, weights = ctx.kept
        del ctx.kept
        d_later, d_cells = torch.zeros_like(outputs[0]), np.zeros(cells.shape[1:], np.float32)
        of_gates, of_cells, given, later = map(as_array, (gates, cells, d_outputs, d_later))
        for step in reversed(range(len(gates))):
            _step_backward(len(later), of_gates[step], of_cells[step], of_cells[step + 1], given[step], later, d_cells)
            torch.mm(gates[step], weights, out=d_later)
        flat, d_first = gates.flatten(0, 1), d_later + torch.from_numpy(d_cells).to(d_later.dtype)
        return gates, d_first, flat.T @ outputs[:-1].flatten(0, 1), flat.sum(0).float()


@inlined
def _sigmoid(x: Any) -> Any:
    return full(1) / (exp(full(0) - maximum(x, -80)) + 1)


@inlined
def _tanh(x: Any) -> Any:
    return fma(_sigmoid(x + x), 2, -1)


@parallel_kernel
def _step(first: int, last: int, gates: Array, bias: Array, before: Array, cells: Array, outputs: Array) -> None:
    """Activate the gates (input, forget, candidate, output) in place, and fill `cells` and `outputs`."""
    size = cells.shape[1]
    for row in range(first, last):
        for gate in range(4):
            for i in range(gate * size, (gate + 1) * size, LANES):
                x = load(gates, row, i) + load(bias, 0, i)
                store(gates, row, i, _tanh(x) if gate == 2 else _sigmoid(x))
        for i in range(0, size, LANES):
            added = load(gates, row, i) * load(gates, row, 2 * size + i)
            cell = fma(load(gates, row, size + i), load(before, row, i), added)
            store(cells, row, i, cell)
            store(outputs, row, i, load(gates, row, 3 * size + i) * _tanh(cell))


@parallel_kernel
def _step_backward(
    first: int, last: int, gates: Array, before: Array, cells: Array, d_outputs: Array, d_later: Array, d_cells: Array
) -> None:
    """Replace the gates by the gradients of their inputs, and `d_cells` by those of the cells before."""
    size, one = cells.shape[1], full(1)
    for row in range(first, last):
        for i in range(0, size, LANES):
            opened, kept = load(gates, row, i), load(gates, row, size + i)
            candidate, shown = load(gates, row, 2 * size + i), load(gates, row, 3 * size + i)
            squashed, d_output = _tanh(load(cells, row, i)), load(d_outputs, row, i) + load(d_later, row, i)
            d_cell = fma(d_output * shown, one - squashed * squashed, load(d_cells, row, i))
            store(gates, row, i, d_cell * candidate * opened * (one - opened))
            store(gates, row, size + i, d_cell * load(before, row, i) * kept * (one - kept))
            store(gates, row, 2 * size + i, d_cell * opened * (one - candidate * candidate))
            store(gates, row, 3 * size + i, d_output * squashed * shown * (one - shown))
            store(d_cells, row, i, d_cell * kept)
