"""Cut a text into the sentences to translate, and what stays between them."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wordferry.tasks.translate.guard.casing import is_shouted
from wordferry.tasks.translate.guard.context import Context
from wordferry.text.languages import base_language
from wordferry.text.sentences import Range, split_long, split_sentences, stripped
from wordferry.text.spans import Span, apart, blanked, find_spans
from wordferry.text.units import LETTER, pattern

MOST_SPANS = 16  # in a sentence; one with more is cut
_FIRST, _FILLER = "\ufdd1", "\ufdd0"  # for a span's first character, and for its others
_RUN = pattern(f"[{_FIRST}{_FILLER}]+")
_BULLET = pattern(r"(?:(?:[-*+•·–—>#]+|\(?\d{1,2}\)|\d{1,2}(?:\.\d{1,2})*\.(?= +\p{Lu}\p{Ll}* +\p{L}))\s+)+")


class Part(NamedTuple):
    start: int
    text: str
    spans: list[Span]  # with places in `text`
    is_sentence: bool


def lay_out(text: str, context: Context) -> list[Part]:
    """Parts that lie end to end."""
    spans = _spans(text, context)
    starts, done = [span.start for span in spans], 0
    parts: list[Part] = []

    def part(start: int, end: int, is_sentence: bool) -> Part:
        inside = spans[bisect_left(starts, start) : bisect_left(starts, end)]
        moved = [span._replace(start=span.start - start, end=span.end - start) for span in inside]
        return Part(start, text[start:end], moved, is_sentence)

    for start, end in stripped(text, 0, len(text)) if context.remembered(text) else _sentences(text, spans, context):
        parts += part(done, start, False), part(start, end, True)
        done = end
    return [*parts, part(done, len(text), False)]


def _spans(text: str, context: Context) -> list[Span]:
    spans = find_spans(text, context.patterns)
    if context.glossary:  # a term may hold a number, but does not reach into a URL or a placeholder
        hard = blanked(text, [span for span in spans if span.kind not in ("name", "number")], _FILLER)
        terms = [term for term in context.glossary.find(hard) if not _splits_number(term, spans)]
        spans = apart([*terms, *spans])
    rest = blanked(text, spans, " ")
    if is_shouted(rest) and len(lower := rest.lower()) == len(rest):  # the model will not be shown these capitals
        rest = lower
    unknown = [Span(start, end, "opaque", text[start:end]) for start, end in context.alphabet.unknown_words(rest)]
    merged: list[Span] = []
    for span in sorted([*spans, *unknown]):
        last = merged[-1] if merged else None
        gap = text[last.end : span.start] if last else " "
        kinds = {span.kind, last.kind} if last else set()
        if last and kinds <= {"opaque", "argument", "emoji"} and gap in ("", *".:/-_=@") and "{" not in span.output:
            kind = "argument" if "argument" in kinds else last.kind
            merged[-1] = Span(last.start, span.end, kind, last.output + gap + span.output)
        else:
            merged.append(span)
    return merged


def _splits_number(term: Span, spans: list[Span]) -> bool:
    """As the term "Windows 10" would, in "Windows 10.5"."""
    before = [bisect_left(spans, (edge,)) - 1 for edge in (term.start, term.end)]
    return any(place >= 0 and spans[place].end > edge for place, edge in zip(before, term[:2], strict=True))


def _sentences(text: str, spans: list[Span], context: Context) -> Iterator[Range]:
    language = base_language(context.source)
    outline = blanked(blanked(text, spans, _FILLER), [span._replace(end=span.start + 1) for span in spans], _FIRST)
    readable = blanked(text, [span for span in spans if span.kind != "number"], "X")
    unbroken = blanked(readable, [span for span in spans if span.kind == "emoji"], " ")

    def fill(part: str) -> float:
        return max(context.passes.fill(_RUN.sub("000", part)), part.count(_FIRST) / MOST_SPANS)

    edges = [0, *(edge for span in spans if span.kind == "boundary" for edge in span[:2]), len(text)]
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        for start, end in stripped(unbroken, left, right):
            bullet = _BULLET.match(text, start, end)
            start = bullet.end() if bullet and bullet.end() in range(start, end) else start
            for first, last in split_sentences(unbroken[start:end], language):
                pieces = list(split_long(outline, start + first, start + last, fill))
                yield from (x for x in _whole(pieces, outline) if LETTER.search(outline, *x))


def _whole(pieces: list[Range], outline: str) -> Iterator[Range]:
    """Without the cuts that fall inside a span."""
    start = pieces[0][0]
    for (_, end), (following, _) in pairwise(pieces):
        if outline[end] != _FILLER:
            yield start, end
            start = following
    yield start, pieces[-1][1]
