"""Summarise without a model: pick the sentences that are most like the rest (Mihalcea and Tarau, 2004)."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from wordferry.metrics.rouge import words
from wordferry.simd.arrays import Array
from wordferry.text.sentences import split_sentences

_DAMPING, _ROUNDS = 0.85, 40
_NARROWEST, _WIDEST = 35, 100  # of a line that an editor has broken


def sentences_of(text: str) -> list[str]:
    """A line break ends a sentence, as after a headline or a speaker's turn, unless the text was wrapped there."""
    given = [line.strip() for line in text.split("\n")]
    widths = sorted(len(line) for line in given if line)
    is_wrapped = bool(widths) and widths[len(widths) * 9 // 10] <= _WIDEST
    is_wrapped &= any(len(a) >= _NARROWEST and b[:1].islower() for a, b in pairwise(given))
    ends = (
        " " if b and (b[0].islower() or (is_wrapped and len(a) >= _NARROWEST)) else "\n"
        for a, b in pairwise([*given, ""])
    )
    lines = "".join(chain.from_iterable(zip(given, ends, strict=True))).split("\n")
    return [" ".join(line[start:end].split()) for line in lines for start, end in split_sentences(line, None)]


def pick(text: str, count: int) -> str:
    """So many sentences, in their order."""
    sentences = list(dict.fromkeys(sentences_of(text)))
    if len(sentences) > count:
        sentences = [sentences[i] for i in sorted(np.argsort(-rank(sentences), kind="stable")[:count])]
    return " ".join(sentences)


def rank(sentences: Sequence[str]) -> Array:
    """PageRank, where the weight of a link is the cosine of two sentences' TF-IDF. The walk restarts more often early.

    The matrix of links is never made, so time and memory grow only with the text.
    """
    ids: dict[str, int] = {}
    cells = [(n, ids.setdefault(w, len(ids)), k) for n, x in enumerate(sentences) for w, k in Counter(words(x)).items()]
    (rows, columns, counts), size = np.array(cells, np.int64).reshape(-1, 3).T, len(sentences)
    values: Array = counts * np.log((size + 1) / np.bincount(columns))[columns]
    values /= np.sqrt(np.bincount(rows, values**2))[rows]

    def linked(weights: Array) -> Array:
        own = values * weights[rows]
        return np.bincount(rows, values * (np.bincount(columns, own)[columns] - own), minlength=size)

    degrees, start = np.maximum(linked(np.ones(size)), 1e-9), 1 / np.arange(1, size + 1)
    scores = start
    for _ in range(_ROUNDS):
        scores = (1 - _DAMPING) * start + _DAMPING * linked(scores / degrees)
    return scores
