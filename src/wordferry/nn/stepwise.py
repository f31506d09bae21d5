"""The Transformer's decoder, one token at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from wordferry.nn import ops
from wordferry.nn.network import Seen
from wordferry.nn.packed import Packed

if TYPE_CHECKING:
    from wordferry.nn.transformer import Transformer


class SourceDecoder:
    """Keeps keys and values as (rows, length, 2 * width), and copies them to reorder."""

    def __init__(self, network: Transformer, source: Packed) -> None:
        self._network, self._visible = network, source.is_token
        self._memory = [source.pad(rows) for rows in network.encode(source)]
        self._cache = [memory[:, :0] for memory in self._memory]

    def select(self, rows: Tensor) -> None:
        self._cache, self._memory = ([x.index_select(0, rows) for x in xs] for xs in (self._cache, self._memory))
        self._visible = self._visible[rows]

    def step(self, ids: Tensor, seen: Seen) -> Tensor:
        position, heads = self._cache[0].shape[1], self._network.architecture.heads
        bias = self._network.decoder.attention_bias(position, position + 1)

        def own(layer: int, projected: Tensor) -> Tensor:
            return _attend_with(self._cache, layer, projected, heads, None, bias)

        def cross(layer: int, queries: Tensor) -> Tensor:
            given = queries[:, None], self._memory[layer], heads, self._visible
            if seen is not None:
                seen.append(ops.padded_weights(*given))
            return ops.attend_padded(*given)[:, 0]

        return self._network.decode(ids, torch.full_like(ids, position), own, cross)


class PromptedDecoder:
    """For a network without an encoder. The prompts are padded, so each entry of the cache has its position."""

    def __init__(self, network: Transformer, prompts: Packed) -> None:
        self._network, shape = network, network.architecture
        self._cache: list[Tensor] = []
        bias = network.decoder.attention_bias(0, prompts.longest)

        def own(_: int, projected: Tensor) -> Tensor:
            self._cache.append(prompts.pad(projected[:, projected.shape[1] // 3 :]))
            return ops.attend(projected, prompts, None, prompts, shape.heads, True, bias)

        network.decode(prompts.ids, prompts.positions, own, None)
        self._next, places = prompts.is_token.sum(1) - 1, torch.arange(prompts.longest, device=prompts.ids.device)
        self._places = places.where(places < self._next[:, None], -shape.max_length)  # (rows, length)

    def select(self, rows: Tensor) -> None:
        self._cache = [x.index_select(0, rows) for x in self._cache]
        self._next, self._places = self._next[rows], self._places[rows]

    def step(self, ids: Tensor, seen: Seen) -> Tensor:
        shape, positions = self._network.architecture, self._next
        self._next, self._places = positions + 1, torch.cat([self._places, positions[:, None]], dim=1)
        visible = positions[:, None] - self._places < min(shape.band or shape.max_length, shape.max_length)

        def own(layer: int, projected: Tensor) -> Tensor:
            return _attend_with(self._cache, layer, projected, shape.heads, visible, None)

        return self._network.decode(ids, positions, own, None)


def _attend_with(
    cache: list[Tensor], layer: int, projected: Tensor, heads: int, visible: Tensor | None, bias: Tensor | None
) -> Tensor:
    """Self-attention for one new token in each row, whose key and value join the layer's cache."""
    queries, new = projected[:, None].tensor_split([projected.shape[1] // 3], dim=2)
    cache[layer] = torch.cat([cache[layer], new], dim=1)
    return ops.attend_padded(queries, cache[layer], heads, visible, bias=bias)[:, 0]
