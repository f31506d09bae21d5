"""A classifier: one model or several, whose probabilities are averaged."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.reading import APART, Reading
from wordferry.corpus.texts import joined
from wordferry.decoding.softmax import softmax
from wordferry.simd.arrays import Array
from wordferry.tasks.understanding.inputs import blocks
from wordferry.text.checking import check_strings

Text = str | tuple[str, str]
_EXPLAINED = 200  # distinct words that are left out one by one
_GROUPS, _BEST_GROUPS = 100, 20  # more are first left out in groups, until so few remain


class Label(NamedTuple):
    label: str
    probability: float


class Member(NamedTuple):
    logits: Callable[[Sequence[str]], Array]  # (texts, labels)
    rules: Reading

    def probabilities(self, texts: Sequence[str]) -> Array:
        return squashed(self.logits(texts) / self.rules.temperature, self.rules.is_multi_label)


def squashed(logits: Array, is_multi_label: bool) -> Array:
    """A softmax over each row; or a sigmoid, if each label stands for itself."""
    if is_multi_label or logits.shape[1] == 1:
        return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))
    return softmax(logits.astype(np.float64))


class Classifier:
    task = "classify"
    report: Any = None

    def __init__(self, config: ModelConfig, members: Sequence[Member]) -> None:
        self.config, self.members, self.labels = config, members, list(config.reading.labels)

    def classify(self, text: Text | Iterable[Text], *, top: int | None = None) -> Any:
        """The `Label` of a text, or of a pair of texts as a tuple; or a list with the result for each of several.

        With `top`, a result is a list of so many labels, the likeliest first. So it is for a model of several labels,
        with those over one half. An empty text gives None, or an empty list. A model of sound takes paths.
        """
        if top is not None and top < 1:
            raise SettingsError(f"--top must be at least 1, not {top}.")
        found = [self._chosen(row, top) for row in self.probabilities([text] if self._is_one(text) else text)]  # type: ignore[list-item]
        return found[0] if self._is_one(text) else found

    def probabilities(self, texts: Iterable[Text]) -> Array:
        """(texts, labels), in the order of `labels`, with zeros for an empty text."""
        return self.joined_probabilities([self._joined(text, number) for number, text in enumerate(texts, 1)])

    def joined_probabilities(self, texts: Sequence[str]) -> Array:
        found = np.zeros((len(texts), len(self.labels)))
        for rows in blocks(i for i, text in enumerate(texts) if text):
            found[rows] = np.mean([x.probabilities([texts[i] for i in rows]) for x in self.members], axis=0)
        return found

    def explain(self, text: Text, *, top: int = 5) -> list[tuple[str, float]]:
        """The words that decided the likeliest label, each with how far its log-odds fall without that word."""
        from wordferry.text.words import WORD, main_text

        if self.config.hearing:
            raise SettingsError("--explain names words, and this model classifies sound. Leave it out.")
        whole = self._joined(text, 1)
        whole = main_text(whole) if self.config.source.preparation.html else whole
        words = list(dict.fromkeys(word.lower() for word in WORD.findall(whole.replace(APART, " "))))

        def falls(groups: list[list[str]]) -> list[tuple[list[str], float]]:
            shorter = (WORD.sub(lambda x, out={*group}: x[0] * (x[0].lower() not in out), whole) for group in groups)
            found = self.joined_probabilities([whole, *(x or " " for x in shorter)])
            chances = found[:, found[0].argmax()].clip(1e-12, 1 - 1e-12)
            odds = np.log(chances / (1 - chances))
            return sorted(zip(groups, (odds[0] - odds[1:]).tolist(), strict=True), key=lambda item: -item[1])

        while len(words) > _EXPLAINED:  # to try each word of a book would take time in the square of its length
            best = falls([words[first::_GROUPS] for first in range(_GROUPS)])[:_BEST_GROUPS]
            words = [word for group, _ in best for word in group]
        return [(word, fall) for (word,), fall in falls([[word] for word in words])[:top] if fall > 0]

    def _is_one(self, given: object) -> bool:
        is_pair = isinstance(given, tuple) and len(given) == 2 and all(isinstance(part, str) for part in given)
        return isinstance(given, str) or not isinstance(given, Iterable) or (is_pair and self._takes_pairs is not False)

    @property
    def _takes_pairs(self) -> bool | None:
        return self.config.reading.takes_pairs

    def _joined(self, text: Text, number: int) -> str:
        parts = list(text) if isinstance(text, tuple | list) and len(text) == 2 else [text]
        parts = [str(part) if isinstance(part, Path) and self.config.hearing else part for part in parts]
        check_strings(parts, number)
        if self._takes_pairs not in (None, len(parts) == 2) and joined(*parts):
            wanted = "pairs of texts: a tuple, or a tab between them" if self._takes_pairs else "single texts"
            raise InputError(f"Text {number} does not suit the model, which classifies {wanted}.")
        return joined(*parts)

    def _chosen(self, row: Array, top: int | None) -> Any:
        is_multi_label = self.config.reading.is_multi_label
        count = (top or (int((row > 0.5).sum()) if is_multi_label else 1)) * bool(row.any())
        labels = [Label(self.labels[i], float(row[i])) for i in np.argsort(-row, kind="stable")[:count]]
        return labels if top or is_multi_label else next(iter(labels), None)
