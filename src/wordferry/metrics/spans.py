"""The spans that the tags of words mark, as conlleval reads them."""

import re
from collections.abc import Iterable, Sequence

WordSpan = tuple[int, int, str]  # its first word, the word after its last, and its label
OUTSIDE = "O"
SPAN_TAG = re.compile(r"[BIESLU]([-_].*)?")
_OPENS, _CLOSES = "BSU", "ESLU"


def marks_spans(tags: Iterable[str]) -> bool:
    """Whether they are those of IOB1, IOB2, BIOES or BILOU. Any others are plain."""
    tags = {tag.upper() for tag in tags} - {OUTSIDE}
    return all(map(SPAN_TAG.fullmatch, tags)) and any(tag[0] in "BI" for tag in tags)


def spans_of(tags: Sequence[str], has_spans: bool) -> list[WordSpan]:
    """A tag that cannot go on a span starts one. A plain tag is a span of one word."""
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
