"""The int8 engine as a backend."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Generic, TypeVar

import numpy as np

from wordferry.backends.protocol import Pair, forced_inputs
from wordferry.core.architecture import Architecture
from wordferry.core.machine import usable_cores
from wordferry.core.speech import WhisperArchitecture
from wordferry.core.weights import Weights
from wordferry.engine.packing import pack_model
from wordferry.engine.state import EngineState
from wordferry.engine.team import MOST_MEMBERS
from wordferry.simd.arrays import Array

State = TypeVar("State")


class States(Generic[State]):
    """Lends each call a state of its own."""

    def __init__(self, new: Callable[[], State], width: int, threads: int | None) -> None:
        self._new, self.workers = new, threads or usable_cores()
        # A helper that waits for a core holds the others up, and a small product is not worth handing over.
        self._team = min(self.workers, usable_cores(), MOST_MEMBERS) if width > 256 else 1
        self._idle: list[State] = []
        self._busy: set[State] = set()

    @contextmanager
    def borrowed(self) -> Iterator[State]:
        try:
            state = self._idle.pop()
        except IndexError:
            state = self._new()
        self._busy.add(state)
        try:
            yield state
        finally:
            self._busy.remove(state)
        self._idle.append(state)

    def team(self, is_alone: bool) -> int:
        """How many threads a borrower may use."""
        return self._team if is_alone and len(self._busy) == 1 else 1


class EngineBackend:
    """Safe to call from many threads."""

    def __init__(self, architecture: Architecture, weights: Weights, threads: int | None = None) -> None:
        self._model = model = pack_model(architecture, weights)
        new: Callable[[], EngineState] = partial(EngineState, model)
        if isinstance(architecture, WhisperArchitecture):
            from wordferry.engine.hearing import HearingState, pack_convolutions

            new = partial(HearingState, model, pack_convolutions(architecture, weights))
        self._states = States(new, architecture.width, threads)
        self.workers = self._states.workers
        self.batch_rows = 120 if architecture.width <= 256 else 60  # more would only take memory
        self._columns = np.argsort(model.tokens)[-architecture.vocabulary :]  # of each token's logit

    @contextmanager
    def decoding(
        self, sources: Sequence[Sequence[int]], prefix: Sequence[int], is_alone: bool = False
    ) -> Iterator[EngineState]:
        with self._states.borrowed() as state:
            state.start(sources, prefix, self._states.team(is_alone))
            yield state

    def logits(self, source: Sequence[int], target: Sequence[int], prefix: Sequence[int]) -> Array:
        """(len(target), vocabulary) the logits with which each token of the target is predicted."""
        with self._states.borrowed() as state:
            (read,), (inputs,) = forced_inputs([(source, target)], prefix)
            return np.concatenate(list(state.logits(read, inputs)))[-len(target) :].take(self._columns, axis=1)

    def attention(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> list[Array]:
        with self._states.borrowed() as state:
            return [state.attention(a, [*prefix, *b[:-1]])[:, :, len(prefix) - 1 :] for a, b in pairs]

    def distributions(self, pair: Pair, prefix: Sequence[int]) -> Array:
        logits = self.logits(*pair, prefix)
        logits -= logits.max(axis=1, keepdims=True)
        return np.divide(np.exp(logits, out=logits), logits.sum(axis=1, keepdims=True), out=logits)

    def force(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> tuple[float, int]:
        total, correct = 0.0, 0
        with self._states.borrowed() as state:
            for (_, target), read, inputs in zip(pairs, *forced_inputs(pairs, prefix), strict=True):
                rows = islice(chain.from_iterable(state.logits(read, inputs)), len(inputs) - len(target), None)
                for logits, column in zip(rows, self._columns[list(target)], strict=True):
                    logits -= logits.max()
                    total, correct = total + float(logits[column]), correct + int(logits[column] == 0)
                    total -= math.log(np.exp(logits, out=logits).sum())
        return total, correct
