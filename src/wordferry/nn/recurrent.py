"""The recurrent translator: LSTM or GRU, with no, additive or multiplicative attention.

As in the Transformer, each layer adds to a stream, and the next reads its norm. The decoder attends after its first
layer, and the layers above read the result. Nothing is fed back down, so training runs each layer over a whole
sentence in one call.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordferry.core.recurrent import RecurrentArchitecture
from wordferry.nn import ops
from wordferry.nn.cells import State, initial, recur, turning
from wordferry.nn.network import Network, Seen, attention_weights
from wordferry.nn.packed import Packed


class Memory(NamedTuple):
    """The encoded source."""

    states: Tensor  # (sentences, length, width), in the source's own order
    keys: Tensor  # (sentences, length, any)
    visible: Tensor  # (sentences, length) bool, False at padding
    summary: Tensor  # (sentences, width) the last output in each direction


class Recurrent(Network):
    context: Tensor
    keys: Tensor
    queries: Tensor
    score: Tensor

    def __init__(self, architecture: RecurrentArchitecture, dropout: float = 0.0) -> None:
        super().__init__(architecture, dropout)
        self.architecture = architecture
        self.encoder = nn.ModuleList(nn.ParameterDict() for _ in range(architecture.encoder_layers))
        self.decoder = nn.ModuleList(nn.ParameterDict() for _ in range(architecture.decoder_layers))
        for name, shape in architecture.inner_shapes().items():
            if name == "score":
                weight = torch.randn(shape) * 0.5 * shape[-1] ** -0.5
            else:
                weight = initial(shape, 4 if architecture.cell == "lstm" else 3)
            owner, _, key = name.rpartition(".")
            self.get_submodule(owner).register_parameter(key, nn.Parameter(weight))

    @property
    def matrices(self) -> list[Tensor]:
        inner = self.architecture.inner_shapes()
        return [self.get_parameter(name) for name, shape in inner.items() if len(shape) == 2]

    @property
    def dtype(self) -> torch.dtype:
        return self.decoder.get_parameter("0.forward_state").dtype

    def forward(self, source: Packed | None, target: Packed, seen: Seen = None) -> Tensor:
        memory = None if source is None else self.encode(source)
        states = self.first_states(memory, len(target.lengths))
        return target.unpad(self.decode(target.padded_ids, memory, states, seen)[0])

    def start(self, source: Packed) -> "_Decoder":
        if self.shape.has_encoder:
            return _Decoder(self, memory := self.encode(source), self.first_states(memory, len(source.lengths)))
        blank, prompts = self.first_states(None, 1), source.ids[: source.tokens].split(source.lengths.tolist())
        each = [self.decode(ids[None, :-1], None, blank, None)[1] if len(ids) > 1 else blank for ids in prompts]
        layers = zip(*each, strict=True)
        return _Decoder(self, None, [tuple(torch.cat(x, 1) for x in zip(*layer, strict=True)) for layer in layers])

    def encode(self, source: Packed) -> Memory:
        shape, visible, (stream, x) = self.architecture, source.is_token, self._embed(source.padded_ids)
        last, sentences, turned = visible.sum(1) - 1, torch.arange(len(x), device=x.device), turning(visible)

        def along(direction: str, x: Tensor) -> Tensor:
            return x if direction == "forward" else turned(x)

        for layer in self.encoder:
            blank = self._state(x.new_zeros(len(x), shape.width // len(shape.directions)))
            outputs = {way: recur(layer, way, along(way, x), blank)[0] for way in shape.directions}
            stream, x = self._join(stream, torch.cat([along(way, output) for way, output in outputs.items()], dim=2))
        summary = torch.cat([output[sentences, last] for output in outputs.values()], dim=1)
        return Memory(x, functional.linear(x, self.keys) if shape.has_attention else x, visible, summary)

    def first_states(self, memory: Memory | None, sentences: int) -> list[State]:
        first = memory.summary if memory else self.embedding.new_zeros(sentences, self.shape.width, dtype=self.dtype)
        return [self._state(first)] * len(self.decoder)

    def decode(self, ids: Tensor, memory: Memory | None, states: list[State], seen: Seen) -> tuple[Tensor, list[State]]:
        """The final states, (sentences, length, width), of (sentences, length) tokens, and each layer's next state."""
        (stream, x), after = self._embed(ids), []
        for number, (layer, state) in enumerate(zip(self.decoder, states, strict=True)):
            output, state = recur(layer, "forward", x, state)
            after.append(state)
            stream, x = self._join(stream, output)
            if number == 0 and memory:
                stream, x = self._join(stream, functional.linear(self._attend(x, memory, seen), self.context))
        return x, after

    def _attend(self, x: Tensor, memory: Memory, seen: Seen) -> Tensor:
        if not self.architecture.has_attention:
            return memory.summary[:, None].expand_as(x)
        if self.architecture.attention == "additive":
            summed = functional.linear(x, self.queries)[:, :, None] + memory.keys[:, None]
            scores = summed.tanh_() @ self.score.to(x.dtype)
        else:
            scores = x @ memory.keys.mT * x.shape[2] ** -0.5
        weights = attention_weights(scores[:, None], memory.visible)
        if seen is not None:
            seen.append(weights)
        return weights[:, 0].to(x.dtype) @ memory.states

    def _embed(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """An empty stream, and the first layer's input. In the stream, embeddings would drown the cells' outputs."""
        embedded = (functional.embedding(ids, self.embedding) * self.shape.width**0.5).to(self.dtype)
        stream = torch.zeros_like(embedded)
        return stream, self._join(stream, embedded)[1]

    def _join(self, stream: Tensor, branch: Tensor) -> tuple[Tensor, Tensor]:
        """The stream plus the branch after dropout, and the RMS norm of that."""
        dropout = self.dropout * self.training
        summed, normed = ops.add_norm(
            stream.flatten(0, 1), branch.flatten(0, 1).contiguous(), dropout, 1e-6, centred=False
        )
        return summed.view(branch.shape), normed.view(branch.shape)

    def _state(self, x: Tensor) -> State:
        return (x[None],) * (2 if self.architecture.cell == "lstm" else 1)


class _Decoder:
    def __init__(self, network: Recurrent, memory: Memory | None, states: list[State]) -> None:
        self._network, self._memory, self._states = network, memory, states

    def select(self, rows: Tensor) -> None:
        self._memory = self._memory and Memory(*(x.index_select(0, rows) for x in self._memory))
        self._states = [tuple(x.index_select(1, rows) for x in state) for state in self._states]

    def step(self, ids: Tensor, seen: Seen) -> Tensor:
        final, self._states = self._network.decode(ids[:, None], self._memory, self._states, seen)
        return final[:, 0]
