"""What an embedder is trained and scored on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal

from wordferry.core.errors import InputError
from wordferry.core.reading import APART
from wordferry.corpus import Pair
from wordferry.corpus.guessing import is_number
from wordferry.corpus.texts import Texts, read_texts
from wordferry.text.sentences import split_sentences

_PARAGRAPH = 200  # characters; a longer text is split into sentences
_MOST_LABELS = 20


@dataclass(frozen=True)
class Likenesses(Texts):
    """With "scores" and "labels", a pair is two joined texts and their value. With "pairs" it is two texts that belong
    together, and with "text" a text and the next."""

    kind: Literal["scores", "labels", "pairs", "text"] = "text"

    @cached_property
    def answers(self) -> dict[str, float]:
        """For each value, its label's number, or its score from 0 to 1."""
        values = sorted({value for _, value in self.pairs}) if self.kind in ("scores", "labels") else []
        if self.kind != "scores":
            return {value: number for number, value in enumerate(values)}
        low, high = min(map(float, values)), max(map(float, values))
        return {value: (float(value) - low) / (high - low or 1) for value in values}

    def in_sentences(self) -> "Likenesses":
        def sentences(text: str) -> list[str]:
            return [text[a:b] for a, b in split_sentences(text, None)] if len(text) > _PARAGRAPH else [text]

        return self.with_pairs(_with_next(x for text, _ in self.pairs for x in sentences(text)))


def read_likenesses(paths: Sequence[str | Path], columns: str | None, encoding: str | None) -> Likenesses:
    read = read_texts(paths, columns, encoding)
    values = {value for text, value in read.pairs if text} - {""}
    if not read.are_pairs:
        return Likenesses(**vars(read.with_pairs(_with_next(text for text, _ in read.pairs if text))))
    if not values:
        return Likenesses(**vars(read.with_pairs(text.partition(APART)[::2] for text, _ in read.pairs)), kind="pairs")
    if read.heading.casefold() == "label" and values - {"-1"} == {"0", "1", "2"}:  # as of entailment; -1 is none
        return Likenesses(
            **vars(read.with_pairs((x, value * (value != "-1")) for x, value in read.pairs)), kind="labels"
        )
    if not (odd := sorted(value for value in values if not is_number(value))):
        return Likenesses(**vars(read.with_pairs((x, y.replace(",", ".")) for x, y in read.pairs)), kind="scores")
    if len(values) > min(_MOST_LABELS, 2 * len(odd)):
        raise InputError(f"{paths[0]}: {odd[0]!r:.60} is not a score. Correct it, or leave its cell empty.")
    return Likenesses(**vars(read.with_pairs((x, value.casefold()) for x, value in read.pairs)), kind="labels")


def _with_next(texts: Iterator[str]) -> Iterator[Pair]:
    return ((text, following or text) for text, following in pairwise(chain(texts, [""])))
