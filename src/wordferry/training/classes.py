"""Choose the tokens that a step's softmax runs over. With a small model, all of them would take half of its time."""

from typing import NamedTuple

import numpy as np

from wordferry.simd.arrays import Array, round_up

_NEGATIVE_SHARE = 1 / 12
_MULTIPLE = 64
_LEAST_ROOM = 1.5  # times the batch's own tokens


class Classes(NamedTuple):
    tokens: Array  # (classes,)
    corrections: Array  # (classes,) float32, to add to their logits
    spread: Array  # (classes,) float32, their shares of the label smoothing
    places: Array  # (vocabulary,) of each token among `tokens`


class ClassSampler:
    """A sampled softmax (Jean et al., 2015): the batch's own tokens, and others at random, the frequent more often.

    Each logit is raised by -log of its token's chance to be there, so the model still learns the whole distribution.
    Tokens that are never right, such as those that occur only in sources, get a few places to keep them improbable.
    """

    def __init__(self, counts: Array, is_class: Array, outputs: int, size: int) -> None:
        """Args:
        counts, is_class: (vocabulary,) how often each token is the right one, and whether it ever can be.
        outputs: only so many ids, from the first on, are ever scored.
        size: about how many classes a step has; 0 for all.
        """
        self._outputs, self._others = np.flatnonzero(is_class), np.flatnonzero(~is_class[:outputs])
        self._size, self._vocabulary = size or len(is_class), len(is_class)
        self._frequencies, self._weights = counts[self._outputs] / counts.sum(), np.sqrt(counts[self._outputs] + 1.0)

    def draw(self, gold: Array, random: np.random.Generator, is_whole: bool = False) -> Classes:
        """For a batch whose right tokens are `gold`."""
        tokens, chances = self._outputs, np.ones(len(self._outputs))
        is_gold = np.bincount(gold, minlength=self._vocabulary)[tokens] > 0
        if not is_whole and (size := max(self._size, int(_LEAST_ROOM * is_gold.sum()))) < len(tokens):
            arrivals = np.where(is_gold, 0, random.exponential(size=len(tokens)) / self._weights)
            first = np.argpartition(arrivals, size)
            rates = len(gold) * self._frequencies + arrivals[first[size]] * self._weights
            tokens, chances = tokens[chosen := np.sort(first[:size])], -np.expm1(-rates[chosen])
        places = np.zeros(self._vocabulary, np.int64)
        places[tokens] = np.arange(len(tokens))
        wanted = int(_NEGATIVE_SHARE * len(self._others) * len(tokens) / len(self._outputs))
        spare = round_up(len(tokens) + wanted, _MULTIPLE) - len(tokens)
        negatives = random.choice(self._others, spare) if len(self._others) else np.zeros(spare, np.int64)
        terms = np.zeros((2, len(tokens) + spare), np.float32)
        terms[:, : len(tokens)] = -np.log(chances), 1 / chances / (1 / chances).sum()
        terms[0, len(tokens) :] = 0 if len(self._others) else -1e4  # then they only fill the last vector
        return Classes(np.concatenate([tokens, negatives]), terms[0], terms[1], places)
