"""The int8 engine as the backend of an encoder. Its small last layers stay in float32."""

from collections.abc import Sequence

import numpy as np

from wordferry.backends.int8 import States
from wordferry.core.readers import Encoded, EncoderArchitecture
from wordferry.core.weights import Weights
from wordferry.engine.packing import pack_encoder
from wordferry.engine.reader import ReaderState
from wordferry.simd.arrays import Array


class EngineReader:
    """Safe to call from many threads."""

    batch_rows = 32

    def __init__(self, shape: EncoderArchitecture, weights: Weights, threads: int | None = None) -> None:
        packed = pack_encoder(shape, weights)
        self._states, self._shape = States(lambda: ReaderState(*packed), shape.width, threads), shape
        self._head = {name: weights[name] for name in shape.head_shapes()}
        self.workers, self.transitions = self._states.workers, self._head.get("transitions")

    def read(self, texts: Sequence[Encoded], by_token: bool, is_alone: bool) -> list[Array]:
        pooling, lengths = "none" if by_token else self._shape.pooling, np.array([len(text.ids) for text in texts])
        with self._states.borrowed() as state:
            x = state.states(texts, pooling == "first", self._states.team(is_alone))
        starts = lengths.cumsum() - lengths
        if pooling == "mean":
            x = np.stack([part.mean(axis=0) for part in np.split(x, starts[1:])])
        elif pooling == "max":
            x = np.maximum.reduceat(x, starts)
        if (name := "dense" if self._shape.dense and not by_token else "hidden") in self._head:
            x = self._layer(name, x)
            x = np.tanh(x) if self._shape.hidden == "tanh" else np.maximum(x, 0) if self._shape.hidden == "relu" else x
        x = self._layer("labels", x) if self._shape.outputs else x
        return np.split(x, starts[1:]) if by_token else list(x)

    def _layer(self, name: str, x: Array) -> Array:
        """Not by a BLAS product, whose threads would spin on our cores, and whose result depends on the batch."""
        return np.vecdot(x[:, None], self._head[name]) + self._head[f"{name}_bias"]
