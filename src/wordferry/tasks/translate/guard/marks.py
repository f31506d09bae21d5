"""Put a sentence's marks in its translation: pairs round the right words, and points between the right ones."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from wordferry.tasks.translate.guard.drafts import Draft
from wordferry.tasks.translate.guard.layout import Part
from wordferry.tasks.translate.guard.links import Links
from wordferry.text.segments import ATOM, Mark
from wordferry.text.sentences import Range

Placed = list[tuple[int, Mark]]
_UNLINKED = 0.02  # what it costs to take in a word that belongs nowhere
_EVIDENCE = 0.3


def needs_links(part: Part, marks: Placed, text: str) -> bool:
    """Whether a mark stands inside a sentence that changed."""
    is_inside = any(0 < place < len(part.text) and mark.kind != "atom" for place, mark in marks)
    return is_inside and part.is_sentence and text != part.text


def place_marks(draft: Draft, marks: Placed, links: Links | None) -> Placed:
    """The marks, with their places in the draft, in a valid order. `links` are as `needs_links` says."""
    part, text, others = draft.part, draft.text, [(place, mark) for place, mark in marks if mark.kind != "atom"]
    if links is None:
        placed = _shifted(part, text, others)
    else:
        placer = _Placer(draft, links)
        placed = placer.pairs([item for item in others if item[1].kind != "point"])
        placed = _merged(placed, placer.cuts([item for item in others if item[1].kind == "point"]), others)
    places, spans = draft.places, {place: mark for place, mark in marks if mark.kind == "atom"}
    for number, span in enumerate(part.spans if spans else ()):
        start, end = places[number]
        old = (place for place in range(span.start, span.end) if part.text[place] == ATOM)
        new = (place for place in range(start, end) if text[place] == ATOM)
        placed += [(after, spans[before]) for before, after in zip(old, new, strict=True) if before in spans]
    return sorted(placed, key=lambda item: (item[0], item[1].kind == "atom"))


def _shifted(part: Part, text: str, marks: Placed) -> Placed:
    """For marks at the edges of a part, or in one where only spans have changed."""
    changed = [span for span in part.spans if len(span.output) != span.end - span.start and text != part.text]
    shifts = list(accumulate((len(span.output) - (span.end - span.start) for span in changed), initial=0))

    def shifted(place: int) -> int:
        if place == len(part.text):
            return place and len(text)
        before = bisect_right(changed, place, key=lambda span: span.end)
        return min([place, *(span.start for span in changed[before : before + 1])]) + shifts[before]

    return [(shifted(place), mark) for place, mark in marks]


def _merged(pairs: Placed, points: Placed, source: Placed) -> Placed:
    """At one place, a point follows the marks that it followed in the source, as far as their order allows."""
    order, merged, index = {mark: number for number, (_, mark) in enumerate(source)}, [], 0
    for place, point in points:
        while index < len(pairs) and (pairs[index][0], order[pairs[index][1]]) < (place, order[point]):
            merged.append(pairs[index])
            index += 1
        merged.append((place, point))
    return merged + pairs[index:]


class _Placer:
    def __init__(self, draft: Draft, links: Links) -> None:
        self._draft, self._links, self._source = draft, links, draft.part.text

    def cuts(self, marks: Placed) -> Placed:
        """For marks that keep their order. Where there are words enough, some are left between each two."""
        links, length, gaps = self._links, len(self._links.text), sorted(self._links.gaps().values())
        inner, found, previous = sorted({place for place, _ in marks if 0 < place < len(self._source)}), {}, 0
        for number, place in enumerate(inner):
            free = [gap for gap in gaps if gap > previous]
            free = free[: max(len(free) - (len(inner) - 1 - number), 1)]
            previous = links.best_gap(place, 1.0, free[0], free[-1]) if free else length
            is_before_space = links.text[previous - 1 : previous] == " " and not self._source[place - 1].isspace()
            found[place] = previous - is_before_space
        return [(found.get(place, place and length), mark) for place, mark in marks]

    def pairs(self, marks: Placed) -> Placed:
        """A mark whose partner is in another sentence divides this one."""
        counts, start = Counter(mark.number for _, mark in marks), 0
        placed: Placed = []
        loose = iter(self.cuts([item for item in marks if counts[item[1].number] == 1]))
        group: Placed = []
        for item in marks:
            if counts[item[1].number] == 2:
                group.append(item)
                continue
            cut = next(loose)
            placed, group, start = [*placed, *self._siblings(group, start, cut[0]), cut], [], cut[0]
        return placed + self._siblings(group, start, len(self._links.text))

    def _siblings(self, marks: Placed, first: int, last: int) -> Placed:
        """Whole pairs, within text[first:last]."""
        closes = {mark.number: index for index, (_, mark) in enumerate(marks)}
        taken: list[tuple[Range, Placed]] = []
        index, free = 0, [(first, last)]
        while index < len(marks):
            (start, opening), (end, closing) = marks[index], marks[close := closes[marks[index][1].number]]
            left, right = self._range(start, end, free)
            edges = sorted([left, right, *(edge for place in free for edge in place)])
            # Without the empty ones, a row of empty pairs cannot make the list longer than the text.
            free = [(a, b) for a, b in zip(edges[:-2:2], edges[1::2], strict=False) if a < b] + [(edges[-2], last)]
            inside = self._siblings(marks[index + 1 : close], left, right)
            taken.append(((left, right), [(left, opening), *inside, (right, closing)]))
            index = close + 1
        return [item for _, some in sorted(taken, key=lambda entry: entry[0]) for item in some]

    def _range(self, start: int, end: int, free: Sequence[Range]) -> Range:
        """The run of words, within one of the free ranges, that best translates source[start:end]."""
        links, source = self._links, self._source
        whole = [(0, len(links.text))] if (start, end) == (0, len(source)) else []
        for a, b in [*whole, *self._within_word(start, end)]:
            if any(left <= a and b <= right for left, right in free):
                return a, b
        if not source[start:end].strip():
            gaps = (links.best_gap(start, 1.0, left, right, may_be_edge=True) for left, right in free[-1:])
            return (gap := next(gaps)), gap
        gains, best = links.gains(start, end) - _UNLINKED, (-np.inf, free[-1][1], free[-1][1])
        for left, right in free:
            total, begin = -np.inf, left
            for gain, (a, b) in zip(gains.tolist(), links.target, strict=True):
                if left <= a and b <= right:
                    total, begin = (total + gain, begin) if total > 0 else (gain, a)
                    best = max(best, (total, begin, b))
        self._draft.fallbacks += best[0] < _EVIDENCE
        return best[1:]

    def _within_word(self, start: int, end: int) -> list[Range]:
        """Where a part of a word is, as the 2 of H2O, if the translation has that word."""
        links = self._links
        return [
            (a + start - first, a + end - first)
            for first, last in links.source
            if first <= start and end <= last and end - start < last - first
            for a, b in links.target
            if links.text[a:b] == self._source[first:last]
        ]
