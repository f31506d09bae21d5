"""A model's output on its way to a translation: spans go back where their stand-ins are, and missing ones are added."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordferry.simd.arrays import Array
from wordferry.tasks.translate.guard.casing import capitals
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.layout import Part
from wordferry.tasks.translate.guard.links import Links
from wordferry.tasks.translate.guard.views import Found, View, glued
from wordferry.tasks.translate.translation import Translation
from wordferry.text.numbers import NUMBER, has_same_value
from wordferry.text.sentences import Range
from wordferry.text.spans import Span
from wordferry.text.units import LETTER, SPACED, pattern, space_between

_NUMBER = pattern(NUMBER)
_ICU_QUOTE = pattern(r"(?<=(\p{L})?)'(?=[{#])")  # to ICU, l'{name} has no placeholder
_GUESSED = 0.1  # the certainty of a span that the model did not place
_NEAR, _EVIDENCE = 2, 0.8  # of so many words on either side of a span, one must have a link as likely as this


class Cell(NamedTuple):
    character: str
    certainty: float
    span: int | None = None


class Draft:
    """The text is a list of cells, so that an edit keeps each character's certainty and span."""

    def __init__(self, part: Part, raw: Translation) -> None:
        self.part, self.flags, self.fallbacks, self._score = part, list(raw.flags), 0, raw.score
        self._cells = list(map(Cell, raw.text, raw.certainty or [1.0] * len(raw.text)))
        self.missing: list[int] = []

    @property
    def text(self) -> str:
        return "".join(cell.character for cell in self._cells)

    @property
    def places(self) -> dict[int, Range]:
        """Of each span, by its number."""
        found: dict[int, Range] = {}
        for place, (_, _, span) in enumerate(self._cells):
            if span is not None:
                found[span] = found.get(span, (place,))[0], place + 1
        return found

    def finished(self) -> Translation:
        flags, spans = self.flags + ["fallback"] * bool(self.fallbacks), self.part.spans
        kept, certainty = sum(span.kind != "boundary" for span in spans), [cell.certainty for cell in self._cells]
        text = self.text
        if spans and "'" in text and not _ICU_QUOTE.search(self.part.text):
            text = _ICU_QUOTE.sub(lambda found: "’" if found[1] else "‘", text)
        return Translation(text, self._score, tuple(flags), certainty, kept, self.fallbacks)

    def keep(self) -> None:
        """For a part that is not translated."""
        self._edit((*span[:2], self._spelt(number, span.output, 1.0)) for number, span in enumerate(self.part.spans))

    def restore(self, view: View, found: Found, context: Context) -> None:
        spans, text, places = self.part.spans, self.text, dict(found.places)
        lost = [number for number, span in enumerate(spans) if number not in places and span.kind == "number"]
        places |= zip(lost, found.other_numbers, strict=False)  # the model changed it, but found its place
        arguments = [number for number in sorted(places) if spans[number].kind == "argument"]
        if (in_order := sorted(map(places.__getitem__, arguments))) != [places[number] for number in arguments]:
            places |= zip(arguments, in_order, strict=True)
            self.fallbacks += 1

        edits: list[tuple[int, int, list[Cell]]]
        edits = [(start - (text[start - 1 : start] == " "), end, []) for start, end in found.surplus]
        for number, (start, end) in places.items():
            span, sure = spans[number], min(cell.certainty for cell in self._cells[start:end])
            output = _form(span, text[start:end], not LETTER.search(text, 0, start), number in view.stand_ins, context)
            before, after = glued(self.part.text, span)
            start -= before and text[start - 1 : start] == " " and bool(start > 1 and SPACED.match(text, start - 2))
            end += after and text[end : end + 1] == " " and bool(SPACED.match(text, end + 1))
            edits.append((start, end, self._spelt(number, output, sure)))
        self._edit(edits)
        while self._cells and self._cells[0].character == " ":
            del self._cells[0]
        if view.is_shouted:
            self._cells = [
                cell._replace(character=character)
                for cell in self._cells
                for character in (
                    capitals(cell.character, context.target)
                    if cell.span is None or spans[cell.span].kind == "term"
                    else cell.character
                )
            ]
        self.missing = [number for number in range(len(spans)) if number not in places]
        self._part_numbers()

    def add_missing(self, links: Links) -> None:
        """Put each span between the translations of its neighbours; or, as a last resort, as far along as it was."""
        text, places, spans, edits, previous = self.text, self.places, self.part.spans, [], 0
        for number in self.missing:
            span, first, last = spans[number], 0, len(text)
            if span.kind == "argument":
                others = [(other, place) for other, place in places.items() if spans[other].kind == "argument"]
                first = max([previous, *(end for other, (_, end) in others if other < number)])
                last = min([last, *(start for other, (start, _) in others if other > number)])
            near = _nearness(links.source, span)
            place = links.best_gap(span.start, near, first, last, may_be_edge=True)
            previous = place if span.kind == "argument" else previous
            self.fallbacks += float(links.weights[near > 1 / (_NEAR + 1)].max(initial=0)) < _EVIDENCE
            edits.append((place, place, self._spelt(number, span.output, _GUESSED)))
        for place, _, cells in sorted(edits, key=lambda edit: edit[0])[::-1]:
            left, right = self.text[:place], self.text[place:]
            before = space_between(left, cells[0].character) * (left[-1:] not in ' (["„“«')
            after = space_between(cells[-1].character, right) * (right[:1] not in " .,;:!?)]")
            self._cells[place:place] = [*(Cell(x, 1.0) for x in before), *cells, *(Cell(x, 1.0) for x in after)]
        self.missing = []
        self._part_numbers()

    def _part_numbers(self) -> None:
        """Two that have come to stand together, as in 50 500, would read as one."""
        edits = []
        for found in _NUMBER.finditer(text := self.text):
            digits = [place for place in range(*found.span()) if text[place].isdecimal()]
            for last, first in pairwise(digits) if found[0] not in self.part.text else ():
                between = text[last + 1 : first].strip()
                if self._cells[last].span != self._cells[first].span and between not in tuple(":/–-"):
                    edits.append((last + 1, first, [Cell(x, 1.0) for x in f"{between or ','} "]))
        self._edit(edits)

    def _spelt(self, number: int, text: str, certainty: float) -> list[Cell]:
        return [Cell(character, certainty, number) for character in text]

    def _edit(self, edits: Iterable[tuple[int, int, list[Cell]]]) -> None:
        cells, done = [], 0
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            cells += self._cells[done:start] + new
            done = end
        self._cells = cells + self._cells[done:]


def _form(span: Span, written: str, is_first: bool, is_hidden: bool, context: Context) -> str:
    """A number may stay as the model wrote it. A term that starts a sentence starts with a capital."""
    if span.kind == "number":
        is_right = not is_hidden and has_same_value(span.output, context.source, written, context.target)
        return written if is_right else span.output
    if span.kind == "term" and is_first and span.output.islower() and (written[0].isupper() or is_hidden):
        return span.output[0].upper() + span.output[1:]
    return span.output


def _nearness(units: list[Range], span: Span) -> Array:
    """(source units,) 1 for a neighbour of the span, 1/2 for the next, and so on; 0 for its own."""
    before, after = sum(end <= span.start for _, end in units), sum(start >= span.end for start, _ in units)
    own = np.zeros(len(units) - before - after)
    return np.concatenate([1 / np.arange(before, 0, -1), own, 1 / np.arange(1, after + 1)])
