"""The one Transformer. `core/architecture.py` describes its options, and the engine has a second form of this pass."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordferry.core.architecture import Architecture
from wordferry.nn import ops
from wordferry.nn.network import Decoder, Network, Seen
from wordferry.nn.packed import Packed
from wordferry.nn.stepwise import PromptedDecoder, SourceDecoder
from wordferry.simd.arrays import Array

# From a layer's number and its queries (for self-attention, also keys and values) to the attended rows.
Attention = Callable[[int, Tensor], Tensor]
_DOWN, _UP = "_lora_down", "_lora_up"
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


class Transformer(Network):
    rotations: Tensor

    def __init__(self, architecture: Architecture, dropout: float = 0.0) -> None:
        super().__init__(architecture, dropout, deviation=1.0 if architecture.positions == "sinusoid" else 0.3)
        self.architecture = architecture
        self.register_buffer("rotations", torch.from_numpy(architecture.rotations()), persistent=False)
        self.encoder, self.decoder = _Stack(architecture, "encoder"), _Stack(architecture, "decoder")

    @property
    def matrices(self) -> list[Tensor]:
        layers: Any = [*self.encoder, *self.decoder]
        return [weight for layer in layers for weight in layer.values() if weight.ndim == 2]

    @property
    def dtype(self) -> torch.dtype:
        return (self.decoder or self.encoder).get_parameter("0.self_qkv").dtype

    @property
    def pads_sentences(self) -> bool:
        shape = self.architecture
        return shape.has_relative_bias or not ops.has_kernel(self.embedding, shape.head_size)

    def add_adapters(self, rank: int) -> None:
        """Freeze all weights, and give each matrix a low-rank term to train (LoRA; Hu et al., 2021)."""
        self.requires_grad_(False)
        layers: Any = [*self.encoder, *self.decoder]
        for layer in layers:
            for name, matrix in [item for item in layer.items() if item[1].ndim == 2]:
                size = matrix.square().mean().sqrt() / rank**0.5  # so that one rate suits weights of any size
                layer[f"{name}{_DOWN}"] = nn.Parameter(size * torch.randn(rank, matrix.shape[1]))
                layer[f"{name}{_UP}"] = nn.Parameter(torch.zeros(len(matrix), rank))

    def freeze(self, layers: int) -> None:
        """Train neither the embeddings nor so many of the encoder's lowest layers."""
        self.embedding.requires_grad_(False)
        self.encoder.frozen = layers
        for layer in list(self.encoder)[:layers]:
            layer.requires_grad_(False)

    def stored(self, trained: Mapping[str, Tensor] | None = None) -> dict[str, Array]:
        """Adapters are merged into their matrices."""
        weights = super().stored(trained)
        for name in [key.removesuffix(_UP) for key in weights if key.endswith(_UP)]:
            weights[name] = weights[name] + weights.pop(f"{name}{_UP}") @ weights.pop(f"{name}{_DOWN}")
        return weights

    def start(self, source: Packed) -> Decoder:
        return SourceDecoder(self, source) if self.shape.has_encoder else PromptedDecoder(self, source)

    def encoder_states(self, source: Packed, added: Tensor | None = None) -> Tensor:
        """(source.rows, width), as is what may be `added` to the embeddings."""
        heads, bias = self.architecture.heads, self.encoder.attention_bias(0, source.longest)

        def own(_: int, projected: Tensor) -> Tensor:
            return ops.attend(projected, source, None, source, heads, False, bias)

        return self._run(self.encoder, source.ids, source.positions, own, added=added)

    def encode(self, source: Packed) -> list[Tensor]:
        """Each decoder layer's keys and values of the source, (source.rows, 2 * heads * head_size)."""
        states = self.encoder_states(source)
        return [self._linear(layer, "cross_kv", states) for layer in self.decoder]

    def decode(self, ids: Tensor, positions: Tensor, own: Attention, cross: Attention | None) -> Tensor:
        """The final states, (rows, width), of tokens `ids` at `positions`, each (rows,)."""
        states = self._run(self.decoder, ids, positions, own, cross)
        return states * self.architecture.output_scale if self.architecture.scale_output else states

    def forward(self, source: Packed | None, target: Packed, seen: Seen = None) -> Tensor:
        heads, bias = self.architecture.heads, self.decoder.attention_bias(0, target.longest)

        def own(_: int, projected: Tensor) -> Tensor:
            return ops.attend(projected, target, None, target, heads, True, bias)

        if source is None:
            return self.decode(target.ids, target.positions, own, None)
        memory = self.encode(source)

        def cross(layer: int, queries: Tensor) -> Tensor:
            if seen is not None:
                seen.append(ops.padded_weights(target.pad(queries), source.pad(memory[layer]), heads, source.is_token))
            return ops.attend(queries, target, memory[layer], source, heads, False)

        return self.decode(target.ids, target.positions, own, cross)

    def _run(
        self,
        stack: "_Stack",
        ids: Tensor,
        positions: Tensor,
        own: Attention,
        cross: Attention | None = None,
        added: Tensor | None = None,
    ) -> Tensor:
        shape, dropout = self.architecture, self.dropout if self.training else 0.0
        embedded = self.embedding.index_select(0, ids) * shape.embedding_scale
        if shape.positions in ("table", "sinusoid"):
            embedded = embedded + stack.positions[positions]
        embedded = embedded if added is None else embedded + added
        embedded, joins = embedded.to(self.dtype), iter(range(shape.joins(stack.name)))
        stream, x = stack.join(torch.zeros_like(embedded), embedded, next(joins), dropout)
        for number, layer in enumerate(stack):
            if number and number == stack.frozen:
                stream, x = stream.detach(), x.detach()
            projected = self._queries(layer, "self_qkv", x)
            if shape.positions == "rotary":
                projected = ops.rotate(projected, self.rotations, positions)
            stream, x = stack.join(
                stream, self._linear(layer, "self_out", own(number, projected)), next(joins), dropout
            )
            if cross is not None:
                attended = cross(number, self._queries(layer, "cross_query", x))
                stream, x = stack.join(stream, self._linear(layer, "cross_out", attended), next(joins), dropout)
            inner = self._activate(self._linear(layer, "ff_in", x))
            stream, x = stack.join(stream, self._linear(layer, "ff_out", inner), next(joins), dropout)
        return x

    def _linear(self, layer: Any, name: str, x: Tensor) -> Tensor:
        out = ops.linear(x, layer[name], layer.get(f"{name}_bias"), self.in_int8)
        if (down := layer.get(f"{name}{_DOWN}")) is None:
            return out
        return out.addmm(functional.linear(x, down), layer[f"{name}{_UP}"].T)

    def _queries(self, layer: nn.Module, name: str, x: Tensor) -> Tensor:
        """Attention always divides by sqrt(head_size); undo that for a model that does not.

        Heads that share keys and values each get a copy.
        """
        shape, projected = self.architecture, self._linear(layer, name, x)
        if not shape.scale_attention:
            projected[:, : shape.heads * shape.head_size] *= shape.head_size**0.5
        if shape.heads_per_key == 1:
            return projected
        queries, shared = projected.unflatten(1, (-1, shape.head_size)).tensor_split([shape.heads], dim=1)
        return torch.cat([queries, shared.repeat_interleave(shape.heads_per_key, dim=1)], dim=1).flatten(1)

    def _activate(self, x: Tensor) -> Tensor:
        activation = _ACTIVATIONS[self.architecture.activation]
        if self.architecture.gated:
            gate, linear = x.chunk(2, dim=1)
            return activation(gate) * linear
        return x.relu_() if activation is torch.relu else activation(x)


class _Stack(nn.ModuleList):
    """The layers of the encoder or the decoder, and those of these five that the architecture has."""

    norm_gains: Tensor
    norm_biases: Tensor
    positions: Tensor
    relative_bias: Tensor
    segments: Tensor

    def __init__(self, architecture: Architecture, name: str) -> None:
        shapes = architecture.layer_shapes(name).items()
        super().__init__(
            nn.ParameterDict({key: _initial(key, shape) for key, shape in shapes})
            for _ in range(architecture.stacks.get(name, 0))
        )
        self.architecture, self.name, self.frozen = architecture, name, 0
        if not len(self):
            return
        for key, shape in architecture.stack_shapes(name).items():
            self.register_parameter(key, _initial(key, shape))
        if architecture.positions == "sinusoid":
            self.register_buffer("positions", torch.from_numpy(architecture.sinusoids()), persistent=False)

    def join(self, stream: Tensor, branch: Tensor, number: int, dropout: float) -> tuple[Tensor, Tensor]:
        """Add a branch, and return the stream and the input of the next branch."""
        shape = self.architecture
        stream, x = ops.add_norm(stream, branch, dropout, shape.norm_epsilon, centred=shape.norm == "layer")
        if number == 0 and not shape.embedding_norm:
            return stream, stream
        if shape.norm_gains:
            x = x * self.norm_gains[number]
            x = (x + self.norm_biases[number] if shape.norm == "layer" else x).to(stream.dtype)
        return x if shape.norm_position == "post" else stream, x

    def attention_bias(self, first: int, end: int) -> Tensor | None:
        """(heads or 1, end - first, end), to add to the scores of the queries from position `first` on."""
        shape, device = self.architecture, next(self.parameters()).device
        is_banded = self.name == "decoder" and 0 < shape.band < end
        if not (is_banded or shape.has_relative_bias):
            return None
        ahead = torch.arange(end, device=device) - torch.arange(first, end, device=device)[:, None]
        bias = torch.zeros(1, *ahead.shape, device=device)
        if shape.has_relative_bias:
            buckets = torch.from_numpy(shape.buckets(self.name)).to(device)
            bias = self.relative_bias[buckets[ahead + shape.max_length - 1]].permute(2, 0, 1)
        return bias.masked_fill(ahead <= -shape.band, -torch.inf) if is_banded else bias


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith(("_out", "_bias", "_biases")):  # each branch starts by adding nothing to the stream
        return nn.Parameter(torch.zeros(shape))
    if name == "norm_gains":
        return nn.Parameter(torch.ones(shape))
    return nn.Parameter(torch.randn(shape) * (0.3 if name == "positions" else shape[1] ** -0.5))
