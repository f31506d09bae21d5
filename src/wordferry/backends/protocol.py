"""What a task may ask of whoever runs its network."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from wordferry.decoding.state import DecodeState
from wordferry.simd.arrays import Array

Pair = tuple[Sequence[int], Sequence[int]]  # the ids of a source and a target, each with its end token


def forced_inputs(pairs: Sequence[Pair], prefix: Sequence[int]) -> tuple[list[Sequence[int]], list[list[int]]]:
    """What a network reads first, and the inputs after each of which it predicts the next token.

    A network without an encoder has no `prefix`: the last token of its source, the prompt, takes that place.
    """
    sources = [source if prefix else source[:-1] for source, _ in pairs]
    return sources, [[*(prefix or source[-1:]), *target[:-1]] for source, target in pairs]


class Batching(Protocol):
    workers: int  # how many batches are best run at once, each by a thread
    batch_rows: int  # how many hypotheses or texts a batch best has


class Backend(Batching, Protocol):
    def decoding(
        self, sources: Sequence[Sequence[int]], prefix: Sequence[int], is_alone: bool = False
    ) -> AbstractContextManager[DecodeState]:
        """Encode the sources, and give a state with a row for each, which has seen the tokens of `prefix`.

        A network without an encoder reads each source as a prompt, and its `prefix` is empty.

        Args:
            is_alone: the caller has no other batch, so this one may take all the cores.
        """
        ...

    def force(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> tuple[float, int]:
        """The total log-probability of the targets after `prefix`, and how many of their tokens rank first."""
        ...

    def distributions(self, pair: Pair, prefix: Sequence[int]) -> Array:
        """(target tokens, vocabulary) the probabilities with which each token of the target is predicted."""
        ...

    def attention(self, pairs: Sequence[Pair], prefix: Sequence[int]) -> list[Array]:
        """For each pair, (layers, heads, target tokens, source tokens): where the decoder looks to predict each."""
        ...
