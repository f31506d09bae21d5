"""What the networks that write no text share: pooling, and the layers from there to the labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordferry.core.readers import Encoded, EncoderArchitecture, Headed
from wordferry.nn.network import Network
from wordferry.nn.packed import Packed
from wordferry.nn.transformer import Transformer
from wordferry.simd.arrays import Array


class Reader(Network):
    """An objective may add parameters that only training needs. They are not stored."""

    shape: Headed
    pool_query: Tensor
    dense: Tensor
    dense_bias: Tensor
    hidden: Tensor
    hidden_bias: Tensor
    labels: Tensor
    labels_bias: Tensor
    transitions: Tensor

    def states(self, texts: Sequence[Encoded]) -> tuple[Tensor, Packed]:
        """(rows, features) the last states, and how they are packed."""
        raise NotImplementedError

    def vectors(self, texts: Sequence[Encoded]) -> Tensor:
        """(texts, features or dense) in float32."""
        x = self._pooled(texts)
        return self._activated(x, self.dense, self.dense_bias) if self.shape.dense else x

    def _activated(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        x = functional.linear(x, weight, bias)
        return x if self.shape.hidden == "none" else getattr(torch, self.shape.hidden)(x)

    def _pooled(self, texts: Sequence[Encoded]) -> Tensor:
        states, batch = self.states(texts)
        if self.shape.pooling == "first":
            return states[torch.from_numpy(batch.starts[:-1])].float()
        padded, is_padding = batch.pad(states.float()), ~batch.is_token[:, :, None]
        if self.shape.pooling == "max":
            return padded.masked_fill(is_padding, -torch.inf).max(1).values
        scores = padded @ self.pool_query[:, None] if self.shape.pooling == "attention" else is_padding * 0.0
        return (scores.masked_fill(is_padding, -torch.inf).softmax(1).mT @ padded)[:, 0]

    def logits(self, texts: Sequence[Encoded]) -> Tensor:
        """(texts, outputs); or without pooling (tokens, outputs)."""
        if self.shape.pooling == "none":
            states, batch = self.states(texts)
            x = states[: batch.tokens].float()
        elif self.shape.twin:
            firsts = [Encoded(ids[:second], 0, words[:second]) for ids, second, words, _ in texts]
            seconds = [Encoded(ids[second:], 0, words[second:]) for ids, second, words, _ in texts]
            x = compared(*self.vectors(firsts + seconds).chunk(2))
        else:
            x = self.vectors(texts)
        if self.shape.hidden != "none":
            x = self._activated(x, self.hidden, self.hidden_bias)
        return functional.linear(functional.dropout(x, self.dropout, self.training), self.labels, self.labels_bias)

    def stored(self, trained: Mapping[str, Tensor] | None = None) -> dict[str, Array]:
        weights = super().stored(trained)
        return {name: weights[name] for name in self.shape.weight_shapes()}


def compared(u: Tensor, v: Tensor) -> Tensor:
    """The features of a pair, as in InferSent (Conneau et al., 2017)."""
    return torch.cat([u, v, (u - v).abs(), u * v], dim=1)


class Encoder(Reader, Transformer):
    shape: EncoderArchitecture

    def states(self, texts: Sequence[Encoded]) -> tuple[Tensor, Packed]:
        batch, added = Packed([text.ids for text in texts], self.embedding.device), None
        if self.shape.segments:
            seconds = np.array([text.second or len(text.ids) for text in texts]).repeat(batch.lengths)
            seconds = np.pad(seconds, (0, batch.rows - batch.tokens), constant_values=1)
            added = self.encoder.segments[(batch.positions >= torch.from_numpy(seconds).to(batch.ids.device)).long()]
        return self.encoder_states(batch, added), batch
