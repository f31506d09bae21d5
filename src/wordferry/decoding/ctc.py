"""Prefix beam search for CTC (Hannun et al., 2014), and a language model of characters for it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from wordferry.simd.arrays import Array

_ORDER, _EDGE = 6, "\n"
_RAREST = 1e-4  # the least probability of a character in a frame for it to be tried
_WEIGHT, _BONUS = 0.7, 1.0  # of the language model's log-probability, and for each character beside that


class CharacterModel:
    """N-grams with Witten and Bell's smoothing."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._following: dict[str, Counter[str]] = defaultdict(Counter)
        padded = (_EDGE * (_ORDER - 1) + line + _EDGE for line in lines)
        for gram, count in Counter(x[i : i + _ORDER] for x in padded for i in range(len(x) - _ORDER + 1)).items():
            for start in range(_ORDER):
                self._following[gram[start:-1]][gram[-1]] += count
        self._probability = lru_cache(200_000)(self._probability_anew)

    def score(self, before: str, character: str = _EDGE) -> float:
        """A log-probability; by default that of the end."""
        return math.log(self._probability((_EDGE * _ORDER + before[1 - _ORDER :])[1 - _ORDER :], character))

    def _probability_anew(self, context: str, character: str) -> float:
        lower = self._probability(context[1:], character) if context else 1e-3
        if not (counts := self._following.get(context)):
            return lower
        return (counts[character] + len(counts) * lower) / (counts.total() + len(counts))


def best_text(probabilities: Array, letters: Sequence[str], beam: int, model: CharacterModel | None = None) -> str:
    """`probabilities` is (frames, letters). The first letter is the blank, and each other is one character."""
    prefixes = {"": (1.0, 0.0)}  # the weight of the paths that end in a blank, and of the others
    for frame in probabilities:
        grown: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        tried = np.flatnonzero(frame >= min(_RAREST, frame.max()))
        for number, chance in zip(tried.tolist(), frame[tried].tolist(), strict=True):
            for prefix, (blank, other) in prefixes.items():
                if not number:
                    grown[prefix][0] += (blank + other) * chance
                    continue
                if is_repeat := prefix[-1:] == (letter := letters[number]):
                    grown[prefix][1] += other * chance
                prior = math.exp(_WEIGHT * model.score(prefix, letter) + _BONUS) if model else 1.0
                grown[prefix + letter][1] += (blank if is_repeat else blank + other) * chance * prior
        kept = sorted(grown.items(), key=lambda item: -sum(item[1]))[:beam]
        prefixes = {prefix: (a / top, b / top) for top in [sum(kept[0][1])] for prefix, (a, b) in kept}
    return max(prefixes, key=lambda x: sum(prefixes[x]) * (math.exp(_WEIGHT * model.score(x)) if model else 1))
