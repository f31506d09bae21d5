"""Check the tags of a corpus, and turn those of any scheme into BIOES, which a tagger learns."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from wordferry.core.errors import InputError
from wordferry.metrics.spans import OUTSIDE, SPAN_TAG, spans_of
from wordferry.simd.arrays import Array


def check_scheme(counts: Counter[str], name: object) -> None:
    """One odd tag would turn all of them into plain ones."""
    odd = [tag for tag in counts if tag.upper() != OUTSIDE and not SPAN_TAG.fullmatch(tag.upper())]
    usual = sum(count for tag, count in counts.items() if tag == OUTSIDE or tag[:2] in ("B-", "I-"))
    if odd and any(tag.startswith("B-") for tag in counts) and usual > 0.9 * counts.total():
        raise InputError(f"{name}: the tag {odd[0]!r} is neither O nor such as B-PER, as the others are. Correct it.")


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
