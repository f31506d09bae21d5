"""One recurrent layer in one direction, over padded sentences."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from wordferry.nn import ops
from wordferry.nn.lstm import fused_lstm

State = tuple[Tensor, ...]  # (1, sentences, size) the output, and for an LSTM its cells


def initial(shape: tuple[int, ...], gates: int) -> Tensor:
    """Of a matrix, or of the bias of a cell with so many gates, of which the second keeps the state."""
    if len(shape) == 2:
        return torch.randn(shape) * 0.5 * shape[-1] ** -0.5
    (bias := torch.zeros(shape)).view(gates, -1)[1:2] = 1
    return bias


def turning(visible: Tensor) -> Callable[[Tensor], Tensor]:
    """Turns each sentence round by itself, so that its padding still comes last and never reaches a state.

    Args:
        visible: (sentences, length) bool, False at padding.
    """
    sentences, places = (torch.arange(size, device=visible.device) for size in visible.shape)
    turned = torch.where(visible, visible.sum(1, keepdim=True) - 1 - places, places)
    rows = (sentences[:, None] * len(places) + turned).flatten()
    return lambda x: x.flatten(0, 1).index_select(0, rows).view(x.shape)


def recur(layer: Any, direction: str, x: Tensor, state: State) -> tuple[Tensor, State]:
    """The outputs, and the state after them. Training starts from a first state, and never needs the last."""
    *matrices, bias = (getattr(layer, f"{direction}_{part}") for part in ("input", "state", "bias"))
    if len(state) == 2 and ops.can_fuse(x, state[0].shape[2]):
        return fused_lstm(x, state[0][0], matrices[0], matrices[1], bias), ()
    weights = *matrices, bias.to(x.dtype), torch.zeros_like(bias, dtype=x.dtype)
    if x.shape[1] == 1 and len(state) == 2:  # for a whole layer, oneDNN would first build a kernel for this shape
        output, cells = torch.lstm_cell(x[:, 0], [part[0] for part in state], *weights)
        return output[:, None], (output[None], cells[None])
    options = weights, True, 1, 0.0, torch.is_grad_enabled(), False, True
    plain = torch.rnn_tanh if len(bias) == state[0].shape[2] else torch.gru
    output, *after = torch.lstm(x, state, *options) if len(state) == 2 else plain(x, state[0], *options)
    return output, tuple(after)
