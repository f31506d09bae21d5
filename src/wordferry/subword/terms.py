"""A vocabulary of terms that are already split: words between spaces, or the features of a linear model."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from wordferry.core.tokens import UNKNOWN

CONTROLS = (" pad", " unknown", " start", " end")  # a network's first terms, which no word equals


class Terms:
    """Stored as a word-level tokenizer of the `tokenizers` library."""

    def __init__(self, stored: str) -> None:
        self.json = stored
        self.ids: dict[str, int] = json.loads(stored)["model"]["vocab"]
        if list(self.ids.values()) != list(range(len(self.ids))):
            raise ValueError("its terms are not numbered in order")

    @classmethod
    def of(cls, terms: Iterable[str]) -> Self:
        ids = {term: number for number, term in enumerate(terms)}
        model = {"type": "WordLevel", "vocab": ids, "unk_token": CONTROLS[UNKNOWN]}
        parts = {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
        return cls(json.dumps(parts, ensure_ascii=False))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def pieces(self) -> list[str]:
        return list(self.ids)

    def encode(self, text: str) -> list[int]:
        """For a vocabulary that starts with CONTROLS."""
        find = self.ids.get
        return [find(word, UNKNOWN) for word in text.split()]

    def known(self, words: Iterable[str]) -> list[int]:
        return [number for number in map(self.ids.get, words) if number is not None]

    def spell(self, token: int) -> str:
        return f" {self.pieces[token]}"

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(map(self.pieces.__getitem__, ids))


def frequent(counts: Counter[str], most: int, min_count: int) -> list[str]:
    return [term for term, count in counts.most_common(most) if count >= min_count]
