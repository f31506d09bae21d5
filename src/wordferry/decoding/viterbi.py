"""The best tags for a sentence, given a score for each tag of each word and for each two tags in a row."""

import numpy as np

from wordferry.simd.arrays import Array
from wordferry.simd.compile import brief_kernel


def best_tags(scores: Array, transitions: Array) -> Array:
    """(words,), for (words, tags) scores. `transitions` is as in `nn/crf.py`, with -inf where a tag cannot follow."""
    totals, tags = np.array(scores, np.float32), np.empty(len(scores), np.int64)
    if len(scores):
        _search(totals, np.ascontiguousarray(transitions, np.float32), np.empty(scores.shape, np.int32), tags)
    return tags


@brief_kernel
def _search(totals: Array, transitions: Array, earlier: Array, tags: Array) -> None:
    words, count = totals.shape
    for tag in range(count):
        totals[0, tag] += transitions[count, tag]
        totals[words - 1, tag] += transitions[tag, count]
    for word in range(1, words + 1):
        for tag in range(count if word < words else 1):
            best, before = -np.inf, 0
            for other in range(count):
                total = totals[word - 1, other] + (transitions[other, tag] if word < words else 0)
                if total > best:
                    best, before = total, other
            if word < words:
                totals[word, tag] += best
                earlier[word, tag] = before
            else:
                tags[words - 1] = before
    for word in range(words - 1, 0, -1):
        tags[word - 1] = earlier[word, tags[word]]
