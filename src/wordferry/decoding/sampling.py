"""Choose each row's next token by chance, as a `DecodeState` around another, for a search with a beam of one."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wordferry.core.generation import Sampling
from wordferry.decoding.state import FullState
from wordferry.simd.arrays import Array

_DRAWS = 8  # of tokens that a writer refuses, before `top_k` and `top_p` are given up


class Writer(Protocol):
    """What becomes of one row."""

    random: np.random.Generator
    is_picky: bool  # whether it ever refuses a token

    @property
    def seen(self) -> list[int]:
        """The tokens that the repetition penalty applies to."""
        ...

    def accepts(self, token: int) -> bool: ...

    def write(self, token: int) -> bool:
        """Take the next token, and return whether more are wanted."""
        ...


class Sampled:
    """Rows share nothing, so a text never depends on its batch."""

    def __init__(self, state: FullState, writers: Sequence[Writer], rules: Sampling, end: int) -> None:
        self._state, self._writers, self._rules, self._end = state, list(writers), rules, end
        self._is_greedy = not (rules.temperature or rules.repetition_penalty != 1 or any(x.is_picky for x in writers))

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """One token for each row; the end token once its writer has had enough."""
        if self._is_greedy:
            chosen = self._state.best(1, False)[1][:, 0].tolist()
        else:
            logits, tokens = self._state.scores()
            chosen = [self._choose(row, tokens, writer) for row, writer in zip(logits, self._writers, strict=True)]
        scores, ids = np.full((len(chosen), k), -np.inf, np.float32), np.zeros((len(chosen), k), np.int32)
        scores[:, 0] = 0
        ids[:, 0] = [x if writer.write(x) else self._end for x, writer in zip(chosen, self._writers, strict=True)]
        return scores, ids

    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        self._writers = [self._writers[parent] for parent in parents]
        self._state.advance(parents, tokens)

    def _choose(self, logits: Array, tokens: Array, writer: Writer) -> int:
        if (penalty := self._rules.repetition_penalty) != 1 and writer.seen:  # as in CTRL (Keskar et al., 2019)
            columns = np.searchsorted(tokens, writer.seen).clip(max=len(tokens) - 1)
            columns = columns[tokens[columns] == writer.seen]
            logits[columns] = np.where(logits[columns] > 0, logits[columns] / penalty, logits[columns] * penalty)
        proposed = (int(tokens[column]) for column in _proposals(logits, self._rules, writer.random))
        return next(filter(writer.accepts, proposed), self._end)


def _proposals(logits: Array, rules: Sampling, random: np.random.Generator) -> Iterator[int]:
    if rules.temperature:
        columns, weights = likeliest(logits, rules)
        totals = np.cumsum(weights, dtype=np.float64)
        for _ in range(_DRAWS):
            yield columns[np.searchsorted(totals, random.random() * totals[-1], side="right")]
        logits = logits / rules.temperature + random.gumbel(size=len(logits))  # their order is then a draw too
    else:
        yield int(logits.argmax())
    yield from np.argsort(-logits)


def likeliest(logits: Array, rules: Sampling) -> tuple[Array, Array]:
    """The columns that `top_k` and then `top_p` leave, and their probabilities times some factor."""
    columns = np.arange(len(logits))
    if 0 < rules.top_k < len(logits):
        logits = logits[columns := np.flatnonzero(logits >= np.partition(logits, -rules.top_k)[-rules.top_k])]
    weights = np.exp((logits - logits.max()) / np.float32(max(rules.temperature, 1e-6)))
    if rules.top_p == 1:
        return columns, weights
    # All that are lighter than this weigh less than what is cut off, so they need no sorting.
    total = weights.sum()
    heavy = np.flatnonzero(weights >= (1 - rules.top_p) * total / len(weights))
    falling = -np.sort(-weights[heavy])
    least = falling[min(np.searchsorted(np.cumsum(falling, dtype=np.float64), rules.top_p * total), len(heavy) - 1)]
    kept = heavy[weights[heavy] >= least]
    return columns[kept], weights[kept]
