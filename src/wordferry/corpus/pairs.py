"""The types in which sentence pairs are handed on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from wordferry.core.spool import spooled

Pair = tuple[str, str]


class Unlabelled(NamedTuple):
    """A table or a pair of files in which nothing names the source, so that it may have been read the wrong way."""

    name: str
    sample: list[Pair]
    remedy: str  # how to have it read the other way


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs as their files hold them: in order, untouched, empty sides included."""

    pairs: Sequence[Pair] = field(repr=False)
    source_language: str | None
    target_language: str | None
    descriptions: list[str]
    """One line for each table or pair of files, saying how it was read."""
    unlabelled: Sequence[Unlabelled] = field(default=(), kw_only=True, repr=False, compare=False)

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.source_language, self.target_language

    @property
    def name(self) -> str:
        return "-".join(language or "?" for language in self.languages)

    def with_pairs(self, pairs: Iterable[Pair]) -> Self:
        return replace(self, pairs=spooled(pairs))

    def turned(self) -> "Corpus":
        pairs = spooled((b, a) for a, b in self.pairs)
        return Corpus(pairs, self.target_language, self.source_language, self.descriptions)
