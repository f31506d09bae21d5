"""Who runs a network that writes no text: the engine for a Transformer on a CPU, and otherwise torch."""

from collections.abc import Sequence
from typing import Protocol

from wordferry.backends.batches import in_batches
from wordferry.backends.protocol import Batching
from wordferry.core.extras import needs
from wordferry.core.readers import Encoded, EncoderArchitecture, Headed
from wordferry.core.weights import Weights
from wordferry.simd.arrays import Array


class ReaderBackend(Batching, Protocol):
    transitions: Array | None  # of a CRF

    def read(self, texts: Sequence[Encoded], by_token: bool, is_alone: bool) -> list[Array]:
        """For each text its logits, or its vector if there are no labels: (size,), or (tokens, size) if `by_token`."""
        ...


def open_reader(shape: Headed, weights: Weights, device: str, threads: int | None) -> ReaderBackend:
    if device == "cpu" and isinstance(shape, EncoderArchitecture):
        from wordferry.backends.int8_reader import EngineReader

        return EngineReader(shape, weights, threads)
    with needs("torch", "This network" if device == "cpu" else f"--device {device}"):
        from wordferry.backends.torch import TorchReader, loaded_network

    return TorchReader(loaded_network(shape, weights, device, threads))


def read_all(backend: ReaderBackend, texts: Sequence[Encoded], by_token: bool = False) -> list[Array]:
    """`ReaderBackend.read` for any number of texts."""

    def run(batch: list[int], is_alone: bool) -> list[Array]:
        return backend.read([texts[i] for i in batch], by_token, is_alone)

    found = dict(in_batches(backend, [len(text.ids) for text in texts], run))
    return [found[i] for i in range(len(texts))]
