"""A vocabulary of whole words, in which a rare word is the unknown token.

As with subwords, a word that follows a space includes it, so decoding restores any text whose words are known.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Self

import tokenizers
from tokenizers import decoders, models

from wordferry.core.tokens import UNKNOWN
from wordferry.subword.tokenizer import CONTROL_PIECES, opened
from wordferry.subword.vocabulary import LETTERS, count_runs

# A number with its separators, a run of letters and digits, or one other character.
WORDS = rf" ?\p{{N}}+(?:[.,:]\p{{N}}+)+| ?[{LETTERS}\p{{N}}]+| ?[^ ]| "


class Unknown(int):
    """The unknown token's id, which remembers the word that it stands for."""

    word: str

    def __new__(cls, word: str) -> Self:
        token = super().__new__(cls, UNKNOWN)
        token.word = word
        return token


class WordTokenizer:
    def __init__(self, json: str) -> None:
        self.json = json
        self._backend = opened(json)
        self._ids: dict[str, int] = self._backend.get_vocab()
        self.pieces = sorted(self._ids, key=self._ids.__getitem__)
        self._split = lru_cache(200_000)(self._split_anew)

    def __len__(self) -> int:
        return len(self.pieces)

    def _split_anew(self, spaceless: str) -> list[int]:
        words = self._backend.pre_tokenizer.pre_tokenize_str(self._backend.normalizer.normalize_str(spaceless) or " ")
        return [self._ids.get(word) or Unknown(word) for word, _ in words]

    def encode(self, text: str) -> list[int]:
        return [token for part in text.split(" ") for token in self._split(part)] if text else []

    def spell(self, token: int) -> str:
        return token.word if isinstance(token, Unknown) else " " * (token == UNKNOWN) + self.pieces[token]

    def decode(self, ids: Iterable[int]) -> str:
        """A plain unknown token is written as <unk>."""
        is_text = (token for token in ids if token == UNKNOWN or not _is_control(self.pieces[token]))
        return "".join(map(self.spell, is_text)).removeprefix(" ")


def _is_control(piece: str) -> bool:
    return len(piece) > 1 and piece[0] == "<"


def learn_words(sides: Iterable[Iterable[str]], size: int, min_count: int, given: Sequence[str] = ()) -> WordTokenizer:
    """The most frequent words that occur `min_count` times on some side, up to `size` pieces in all.

    A name in one pair is rare, though both sides have it.
    """
    counts: Counter[str] = Counter()
    for texts in sides:
        found, normalizer, splitter = count_runs(texts, WORDS)
        counts |= found
    words = sorted((word for word in counts if counts[word] >= min_count), key=lambda word: (-counts[word], word))
    vocabulary = {piece: number for number, piece in enumerate([*CONTROL_PIECES, *given, *words][:size])}
    built = tokenizers.Tokenizer(models.WordLevel(vocabulary, CONTROL_PIECES[UNKNOWN]))
    built.normalizer, built.pre_tokenizer = normalizer, splitter
    built.decoder = decoders.Sequence([decoders.Fuse(), decoders.Strip(" ", left=1)])
    return WordTokenizer(built.to_str())
