"""Drop the pairs that would harm training, and count them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np

from wordferry.core.spool import spooled
from wordferry.corpus.pairs import Corpus, Pair

_LINE_BREAK = re.compile(r"[\r\n]+")
# A shorter side counts as this long: "No." may well become "Auf gar keinen Fall."
_SHORTEST = 6


@dataclass(frozen=True)
class Cleaned:
    """The pairs worth training on, and an account of the rest."""

    pairs: Sequence[Pair] = field(repr=False)
    dropped: dict[str, int]
    """Counts by reason ("empty", "too_long", "length_ratio", "duplicate"), without zeros."""
    identical: int
    """How many of the kept pairs have equal sides."""


def clean(
    pairs: Iterable[Pair], *, max_characters: float = 2000, max_ratio: float = 9.0, keep_lines: bool = False
) -> Cleaned:
    """Strip both sides, and drop pairs that are empty on a side, too long, lopsided or repeated. Order is kept."""
    dropped: Counter[str] = Counter()
    left = distinct(kept := spooled(_usable(pairs, max_characters, max_ratio, keep_lines, dropped)))
    dropped["duplicate"] = len(kept) - len(left)
    return Cleaned(left, dict(+dropped), identical=sum(source == target for source, target in left))


def distinct(pairs: Sequence[Pair]) -> Sequence[Pair]:
    """The first of each, by 64-bit hashes, which take a fraction of the memory of a set."""
    is_first = np.zeros(len(pairs), bool)
    is_first[np.unique(np.fromiter(map(hash, pairs), np.int64, len(pairs)), return_index=True)[1]] = True
    return pairs if is_first.all() else spooled(compress(pairs, is_first.tolist()))


def _usable(
    pairs: Iterable[Pair], max_characters: float, max_ratio: float, keep_lines: bool, dropped: Counter[str]
) -> Iterator[Pair]:
    for source, target in pairs:
        source, target = _tidy(source, keep_lines), _tidy(target, keep_lines)
        short, long = len(source), len(target)
        if short > long:
            short, long = long, short
        if not short:
            dropped["empty"] += 1
        elif long > max_characters:
            dropped["too_long"] += 1
        elif long > max_ratio * short and _length_ratio(source, target) > max_ratio:
            dropped["length_ratio"] += 1
        else:
            yield source, target


def _tidy(side: str, keep_lines: bool) -> str:
    # Fixed-width exports pad with NULs, and joining files leaves byte-order marks inside.
    side = side.replace("\0", "").replace("\ufeff", "").strip()
    if keep_lines:
        return side.replace("\r\n", "\n")
    return _LINE_BREAK.sub(" ", side) if "\n" in side or "\r" in side else side


def _length_ratio(*sides: str) -> float:
    """Compare lengths with a Chinese, Japanese or Korean character worth three letters."""
    lengths = [max(_SHORTEST, sum(3 if unicodedata.east_asian_width(c) == "W" else 1 for c in side)) for side in sides]
    return max(lengths) / min(lengths)


def with_more(corpus: Corpus, pairs: Iterable[Pair]) -> Corpus:
    return corpus.with_pairs(distinct(spooled(chain(corpus.pairs, pairs))))
