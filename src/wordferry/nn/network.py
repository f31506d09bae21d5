"""What all networks share: embeddings and precision; and for those that write, the output layer and the pointer."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from wordferry.core.shape import Shape
from wordferry.core.tokens import PAD
from wordferry.core.weights import Weights
from wordferry.nn.devices import DTYPES
from wordferry.nn.packed import Packed
from wordferry.simd.arrays import Array

# Given a list, a pass appends each layer's attention to the source: (sentences, heads, length, source length).
Seen = list[Tensor] | None
Sentences = Sequence[Sequence[int]]


class Decoder(Protocol):
    """The decoder's memory of a batch, for one token at a time. At first it has a row for each sentence."""

    def select(self, rows: Tensor) -> None:
        """Keep these rows, in this order."""
        ...

    def step(self, ids: Tensor, seen: Seen) -> Tensor:
        """The final states, (rows, width), after one more token in each row."""
        ...


class Network(nn.Module):
    """The layers' matrices may be cast to bfloat16; activations follow them, and all else stays float32.

    Attributes:
        in_int8: training rounds the factors of its large products to int8.
    """

    embedding: nn.Parameter
    pointer_gate: nn.Parameter  # weights, then a bias
    output_bias: Tensor
    is_output: Tensor  # False for tokens that a search must never choose

    def __init__(self, shape: Shape, dropout: float, deviation: float = 0.3) -> None:
        """`deviation` is that of the embeddings at the start, once they are scaled by sqrt(width)."""
        super().__init__()
        self.shape, self.dropout, self.in_int8 = shape, dropout, False
        for name, size in shape.outer_shapes().items():
            weight = torch.randn(size) * (deviation * shape.width**-0.5) if len(size) == 2 else torch.zeros(size)
            self.register_parameter(name, nn.Parameter(weight))
        if shape.decoder_layers:
            self.register_buffer("output_bias", torch.zeros(shape.vocabulary))
            self.register_buffer("is_output", torch.ones(shape.vocabulary, dtype=torch.bool))

    def forward(self, source: Packed | None, target: Packed, seen: Seen = None) -> Tensor:
        """The final state, (target.rows, width), after each token of `target`. Only an encoder has a `source`."""
        raise NotImplementedError

    def packed(self, sources: Sentences) -> Packed:
        return Packed(sources, self.embedding.device)

    def start(self, source: Packed) -> Decoder:
        """Without an encoder, the decoder reads all of each source but its last token."""
        raise NotImplementedError

    def predict(
        self, sources: Sentences, inputs: Sentences, seen: Seen = None, dropout: float = 0.0
    ) -> tuple[Tensor, Packed, Packed]:
        """The final states after each token of `inputs`, then spare rows; and both as they were packed.

        Without an encoder, a source and its inputs are read as one text. `dropout` blanks so many of the inputs.
        """
        device = self.embedding.device
        source, target = self.packed(sources), Packed(inputs, device)
        whole = (
            target
            if self.shape.has_encoder
            else Packed([[*a, *b] for a, b in zip(sources, inputs, strict=True)], device)
        )
        if dropout:
            whole.ids = whole.ids.where(torch.rand(whole.rows, device=device) >= dropout, PAD)
        if self.shape.has_encoder:
            return self(source, target, seen), source, target
        if not source.tokens:
            return self(None, whole), source, target
        rows = np.zeros(target.rows, np.int64)
        rows[: target.tokens] = np.arange(target.tokens) + source.starts[1:].repeat(target.lengths)
        return self(None, whole).index_select(0, torch.from_numpy(rows).to(device)), source, target

    @property
    def matrices(self) -> list[Tensor]:
        raise NotImplementedError

    @property
    def dtype(self) -> torch.dtype:
        raise NotImplementedError

    @property
    def pads_sentences(self) -> bool:
        """Whether training pads each sentence to the longest of its batch."""
        return True

    @property
    def output_table(self) -> Tensor:
        """(vocabulary, width): logits are the final states @ output_table.T + output_bias."""
        return getattr(self, self.shape.output_name)

    def trained(self) -> tuple[list[Tensor], list[Tensor]]:
        """Of the weights to train, the matrices of the hidden layers, and all the others."""
        matrices, trained = set(self.matrices), [weight for weight in self.parameters() if weight.requires_grad]
        return [x for x in trained if x in matrices], [x for x in trained if x not in matrices]

    def stored(self, trained: Mapping[str, Tensor] | None = None) -> dict[str, Array]:
        """The weights as a model folder holds them, with `trained` in place of its own."""
        weights = self.state_dict() | dict(trained or {})
        return {name: (x.float() if x.is_floating_point() else x).cpu().numpy() for name, x in weights.items()}

    def load(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.from_numpy(weights[name]) for name in self.shape.weight_shapes()})

    def set_precision(self, precision: str) -> None:
        self.in_int8 = precision == "int8" and self.embedding.is_cpu
        for matrix in self.matrices:
            matrix.data = matrix.data.to(DTYPES[precision])

    def point(self, states: Tensor, attention: Tensor) -> tuple[Tensor, Tensor]:
        """Share each row's probability between the output layer and the source's tokens, as See et al. (2017) do.

        Args:
            states, attention: (rows, width) and (rows, source length).

        Returns:
            (rows, 1) the output layer's share, and (rows, source length) that of each source token.
        """
        generated = torch.sigmoid(states.float() @ self.pointer_gate[:-1] + self.pointer_gate[-1])[:, None]
        return generated, (1 - generated) * attention


def attention_weights(scores: Tensor, visible: Tensor) -> Tensor:
    """A softmax in float32 over the last axis of (sentences, heads, length, source length), without the padding."""
    return scores.float().masked_fill(~visible[:, None, None], -torch.inf).softmax(-1)
