"""Between the tags of words and the spans that they mark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from wordferry.core.errors import InputError
from wordferry.simd.arrays import Array

WordSpan = tuple[int, int, str]  # its first word, the word after its last, and its label
OUTSIDE = "O"
_SPAN_TAG = re.compile(r"[BIESLU]([-_].*)?")
_OPENS, _CLOSES = "BSU", "ESLU"


def marks_spans(tags: Iterable[str]) -> bool:
    """Whether they are those of IOB1, IOB2, BIOES or BILOU. Any others are plain."""
    tags = {tag.upper() for tag in tags} - {OUTSIDE}
    return all(map(_SPAN_TAG.fullmatch, tags)) and any(tag[0] in "BI" for tag in tags)


def check_scheme(counts: Counter[str], name: object) -> None:
    """One odd tag would turn all of them into plain ones."""
    odd = [tag for tag in counts if tag.upper() != OUTSIDE and not _SPAN_TAG.fullmatch(tag.upper())]
    usual = sum(count for tag, count in counts.items() if tag == OUTSIDE or tag[:2] in ("B-", "I-"))
    if odd and any(tag.startswith("B-") for tag in counts) and usual > 0.9 * counts.total():
        raise InputError(f"{name}: the tag {odd[0]!r} is neither O nor such as B-PER, as the others are. Correct it.")


def spans_of(tags: Sequence[str], has_spans: bool) -> list[WordSpan]:
    """As conlleval reads them: a tag that cannot go on a span starts one. A plain tag is a span of one word."""
    if not has_spans:
        return [(word, word + 1, tag) for word, tag in enumerate(tags)]
    spans: list[WordSpan] = []
    is_open = False
    for word, tag in enumerate(tags):
        if (place := tag[0].upper()) != OUTSIDE:
            goes_on = is_open and place not in _OPENS and spans[-1][2] == tag[2:]
            spans.append((spans.pop()[0] if goes_on else word, word + 1, tag[2:]))
        is_open = place not in OUTSIDE + _CLOSES
    return spans


def as_bioes(tags: Sequence[str]) -> list[str]:
    found = [OUTSIDE] * len(tags)
    for start, end, label in spans_of(tags, has_spans=True):
        found[start:end] = [
            f"{place}-{label}" for place in ("S" if end - start == 1 else f"B{'I' * (end - start - 2)}E")
        ]
    return found


def bioes_labels(tags: Iterable[str]) -> tuple[str, ...]:
    kinds = sorted({tag[2:] for tag in tags if tag.upper() != OUTSIDE})
    return OUTSIDE, *(f"{place}-{kind}" for kind in kinds for place in "BIES")


def bioes_transitions(labels: Sequence[str]) -> Array:
    """(tags + 1, tags + 1) as in `nn/crf.py`: 0, or -inf where a tag cannot follow another."""
    tags = [*labels, OUTSIDE]
    allowed = [[b[0] in "IE" and a[2:] == b[2:] if a[0] in "BI" else b[0] in "OBS" for b in tags] for a in tags]
    return np.where(allowed, 0, -np.inf).astype(np.float32)
