"""A torch network as a backend: for RNNs and GPUs, for validation while training, and as the engine's reference."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wordferry.backends.protocol import Pair, forced_inputs
from wordferry.core.networks import AnyArchitecture
from wordferry.core.readers import Encoded
from wordferry.core.weights import Weights
from wordferry.nn.building import build_network
from wordferry.nn.devices import find_device
from wordferry.nn.network import Network, Seen
from wordferry.nn.packed import Packed
from wordferry.nn.reader import Reader
from wordferry.simd.arrays import Array

if hasattr(os, "register_at_fork"):  # a child has none of OpenMP's threads, and would wait for them for ever
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class TorchBackend:
    """Runs the network as it stands, which must be in evaluation mode."""

    workers = 1  # torch spreads each operation over the cores itself

    def __init__(self, network: Network) -> None:
        self._network, self._device = network, network.embedding.device
        self._table = network.output_table.detach().to(network.dtype)
        choices = network.is_output.nonzero()[:, 0]
        self._shortlist = choices, self._table[choices], network.output_bias[choices]
        self.batch_rows = 128 if self._device.type == "cpu" else 512

    @classmethod
    def from_weights(
        cls, architecture: AnyArchitecture, weights: Weights, device: str, threads: int | None = None
    ) -> Self:
        return cls(loaded_network(architecture, weights, device, threads))

    @contextmanager
    def decoding(
        self, sources: Sequence[Sequence[int]], prefix: Sequence[int], is_alone: bool = False
    ) -> Iterator["TorchState"]:
        with torch.no_grad():
            state = TorchState(self._network, self._shortlist, self._network.packed(sources))
            firsts = [[token] * len(sources) for token in prefix] or [[source[-1] for source in sources]]
        for tokens in firsts:
            state.advance(np.arange(len(sources), dtype=np.int32), np.array(tokens, np.int32))
        yield state

    @torch.no_grad()
    def logits(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> Tensor:
        """(target tokens, vocabulary) the logits with which each token of the targets is predicted."""
        network = self._network
        seen: Seen = [] if network.shape.pointer else None
        states, source, target = network.predict(*forced_inputs(pairs, prefix), seen)
        logits = (states @ self._table.T)[: target.tokens] + network.output_bias
        if seen:
            generated, copied = network.point(states[: target.tokens], seen[-1].mean(1)[target.is_token])
            source_ids = source.padded_ids[target.is_token.nonzero()[:, 0]]
            logits = (generated * logits.softmax(1)).scatter_add(1, source_ids, copied).clamp(min=1e-30).log()
        return logits if len(prefix) <= 1 else logits[target.positions[: target.tokens] >= len(prefix) - 1]

    def force(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> tuple[float, int]:
        logits = self.logits(pairs, prefix)
        gold = torch.tensor([token for _, ids in pairs for token in ids], device=self._device)
        loss = torch.nn.functional.cross_entropy(logits, gold, reduction="sum")
        return -float(loss), int((logits.argmax(1) == gold).sum())

    def distributions(self, pair: Pair, prefix: Sequence[int]) -> Array:
        return self.logits([pair], prefix).softmax(1).cpu().numpy()

    @torch.no_grad()
    def attention(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> list[Array]:
        seen: list[Tensor] = []
        self._network.predict(*forced_inputs(pairs, prefix), seen)
        weights, first = torch.stack(seen, dim=1).cpu().numpy(), len(prefix) - 1
        return [weights[i, :, :, first : first + len(b), : len(a)] for i, (a, b) in enumerate(pairs)]


class TorchState:
    """A `FullState`. `shortlist` has the tokens that the output layer may choose, their weights and their biases."""

    def __init__(self, network: Network, shortlist: Sequence[Tensor], source: Packed) -> None:
        self._network, self._shortlist = network, shortlist
        self._decoder, self._source_ids = network.start(source), source.padded_ids

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        scores, choices = self._scores(is_normalised=True)
        scores, columns = scores.topk(min(k, len(choices)))
        lacking, pad = (0, k - scores.shape[1]), torch.nn.functional.pad
        scores, ids = pad(scores, lacking, value=-torch.inf), pad(choices[columns].int(), lacking)
        return scores.cpu().numpy(), ids.cpu().numpy()

    def scores(self) -> tuple[Array, Array]:
        scores, choices = self._scores(is_normalised=False)
        return scores.cpu().numpy(), choices.cpu().numpy()

    @torch.no_grad()
    def _scores(self, is_normalised: bool) -> tuple[Tensor, Tensor]:
        choices, table, bias = self._shortlist
        scores = self._states @ table.T + bias
        scores = scores.log_softmax(1) if is_normalised or self._seen else scores
        if self._seen:
            generated, copied = self._network.point(self._states, self._seen[-1].mean(1)[:, 0])
            mixed = scores.new_zeros(len(scores), len(self._network.is_output))
            mixed.index_copy_(1, choices, generated * scores.exp()).scatter_add_(1, self._source_ids, copied)
            scores, choices = mixed.log(), torch.arange(mixed.shape[1], device=mixed.device)
        return scores, choices

    @torch.no_grad()
    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        device = self._source_ids.device
        if not np.array_equal(parents, np.arange(len(self._source_ids))):
            self._decoder.select(rows := torch.tensor(parents, device=device))
            self._source_ids = self._source_ids[rows]
        self._seen: Seen = [] if self._network.shape.pointer else None
        self._states = self._decoder.step(torch.tensor(tokens, device=device), self._seen)


class TorchReader:
    """The same for a network that writes no text."""

    workers = 1

    def __init__(self, network: Network) -> None:
        assert isinstance(network, Reader)
        self.network, self.batch_rows = network, 128 if network.embedding.is_cpu else 1024
        self.transitions = network.transitions.detach().cpu().numpy() if network.shape.crf else None

    @torch.no_grad()
    def read(self, texts: Sequence[Encoded], by_token: bool, is_alone: bool) -> list[Array]:
        network = self.network
        if network.shape.outputs:
            x = network.logits(texts)
        else:
            x = network.states(texts)[0].float() if by_token else network.vectors(texts)
        found = x.cpu().numpy()
        return np.split(found, np.cumsum([len(text.ids) for text in texts]))[:-1] if by_token else list(found)


def loaded_network(shape: Any, weights: Weights, device: str, threads: int | None) -> Network:
    if threads:
        torch.set_num_threads(threads)
    network = build_network(shape)
    network.load(weights)
    return network.to(find_device("cpu" if device == "torch" else device)).eval()
