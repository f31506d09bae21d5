"""ROUGE-1, ROUGE-2 and ROUGE-L (Lin, 2004) as F1, without stemming.

On ASCII text they are those of Google's rouge-score, which drops every other letter. Here any script counts, and one
that is written without spaces counts by the character.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}])+")
NAMES = "rouge1", "rouge2", "rougeL"


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


def rouge(outputs: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """The means over the texts, from 0 to 100."""
    rows = [_scores(words(output), words(reference)) for output, reference in zip(outputs, references, strict=True)]
    return dict(zip(NAMES, (100 * np.mean(rows, axis=0)).tolist(), strict=True))


def _scores(a: list[str], b: list[str]) -> list[float]:
    singles, pairs = Counter(a) & Counter(b), Counter(pairwise(a)) & Counter(pairwise(b))
    shared = singles.total(), pairs.total(), _longest_common(a, b)
    return [2 * count / max(len(a) + len(b) - less, 1) for count, less in zip(shared, (0, 2, 0), strict=True)]


def _longest_common(a: list[str], b: list[str]) -> int:
    """The length of the longest common subsequence, with a row of its table as the bits of an integer (Hyyrö, 2004)."""
    places: dict[str, int] = {}
    for place, word in enumerate(a):
        places[word] = places.get(word, 0) | 1 << place
    row = full = (1 << len(a)) - 1
    for word in b:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(a) - row.bit_count()
