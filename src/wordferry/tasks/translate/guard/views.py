"""Show a sentence to a model with stand-ins for its spans, and find the spans in what comes back."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import regex

from wordferry.tasks.translate.guard.casing import calmed, is_shouted
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.layout import Part
from wordferry.text.numbers import NUMBER, digits
from wordferry.text.sentences import Range
from wordferry.text.spans import INTERNAL, PLACEHOLDER, Span, blanked
from wordferry.text.units import SPACED, WORDY, pattern

SHOWN = "name", "number", "term"  # the kinds that a model may get right by itself
# For a model that has no stand-ins of its own. Such numbers mean no date or hour, and are one token.
_NUMERALS = [str(number) for number in range(32, 100) if number % 5]
_LETTERS = "XYZQWKJ"
_NUMBER = pattern(NUMBER)
_BRACE = pattern("[{}]")  # even one would break a format string
STRAY = pattern(rf"[{INTERNAL}]|{PLACEHOLDER}|(?<![\d ]|\d )%[sd]\b|(?<= )%[sd]\b|[$%]?\{{+\w*\}}+")


class View(NamedTuple):
    text: str
    stand_ins: dict[int, str]  # by the number of the span
    is_shouted: bool


class Found(NamedTuple):
    places: dict[int, Range]  # by the number of the span
    surplus: list[Range]  # a span once too often, or what looks like one
    other_numbers: list[Range]
    misses: int


def view_of(sentence: Part, hidden: Collection[int], context: Context) -> View:
    """Spans of the kinds that are `SHOWN` stay, unless their numbers are among `hidden`."""
    text, stand_ins, done = sentence.text, {}, 0
    parts: list[str] = []
    numerals, words = _pools(sentence, context)
    is_loud = is_shouted(outline := blanked(text, sentence.spans, " "))
    for number, span in enumerate(sentence.spans):
        if span.kind not in SHOWN or number in hidden:
            stand_ins[number] = next(numerals if span.kind == "number" or span.output in ("%d", "#") else words)
            before, after = (" " * is_glued for is_glued in glued(text, span))
            parts += text[done : span.start], before, stand_ins[number], after
            done = span.end
    shown = "".join(parts) + text[done:]
    if is_loud and outline.strip():
        shown = _calmed_around(shown, stand_ins.values(), context)
    return View(shown, stand_ins, is_loud)


def _calmed_around(text: str, stand_ins: Collection[str], context: Context) -> str:
    calm = calmed(text, context.passes.source, context.source)
    for letter in filter(str.isalpha, stand_ins):
        calm = _literal(letter, True).sub(letter, calm)
    return calm


def glued(text: str, span: Span) -> tuple[bool, bool]:
    """Whether a word touches the span, on each side. A number's endings, as in 3rd, are the model's business."""
    if span.kind == "number":
        return False, False
    return bool(span.start and SPACED.match(text, span.start - 1)), bool(SPACED.match(text, span.end))


def _pools(sentence: Part, context: Context) -> tuple[Iterator[str], Iterator[str]]:
    """Stand-ins for numbers and for words, none of which the sentence or its spans hold."""
    own, used = (
        iter(context.passes.config.generation.stand_ins),
        sentence.text + " ".join(x.output for x in sentence.spans),
    )
    taken = set(map(digits, _NUMBER.findall(used)))
    numerals = (x for x in chain(_NUMERALS, map(str, range(101, 1000))) if x not in taken)
    letters = (x for x in _LETTERS if not _literal(x, True).search(used) and context.passes.tokens_of(x))
    return chain(own, numerals), chain(own, letters, numerals)


def find(output: str, sentence: Part, view: View) -> Found:
    """Stand-ins first, then terms and names, then numbers by their digits."""
    literals: dict[tuple[str, bool], list[int]] = defaultdict(list)
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, span in enumerate(sentence.spans):
        text = view.stand_ins.get(number, span.output)
        if text.isdecimal() or (span.kind == "number" and number not in view.stand_ins):
            numbers[digits(text)].append(number)
        else:
            literals[text, number not in view.stand_ins].append(number)

    places: dict[int, Range] = {}
    surplus: list[Range] = []
    others: list[Range] = []
    rest = output
    for (text, is_shown), owners in sorted(literals.items(), key=lambda item: (item[0][1], -len(item[0][0]))):
        matches = [match.span() for match in _literal(text, is_shown).finditer(rest)]
        places |= zip(owners, matches, strict=False)
        surplus += matches[len(owners) :] if sentence.spans[owners[0]].kind != "term" or not is_shown else ()
        rest = blanked(rest, [Span(start, end, "opaque", "") for start, end in matches], "\0")
    surplus += (strays := [match.span() for match in STRAY.finditer(rest)])
    rest = blanked(rest, [Span(start, end, "opaque", "") for start, end in strays], "\0")
    surplus += [match.span() for match in _BRACE.finditer(rest) if match[0] not in view.text]
    hidden = {digits(sentence.spans[x].output) for x in view.stand_ins if sentence.spans[x].kind == "number"}
    for match in _NUMBER.finditer(rest):
        if waiting := numbers.get(key := digits(match[0])):
            waiting.sort(key=lambda number: sentence.spans[number].output != match[0])
            places[waiting.pop(0)] = match.span()
        else:
            (surplus if key in numbers or key in hidden else others).append(match.span())
    return Found(places, surplus, others, len(sentence.spans) - len(places) + len(surplus))


@lru_cache(4096)
def _literal(text: str, any_case: bool) -> regex.Pattern:
    """As a whole word, where its script has words."""
    before, after = (f"(?{way}!{WORDY})" * bool(SPACED.match(text[end])) for way, end in (("<", 0), ("", -1)))
    return pattern(before + r"\s".join(map(regex.escape, text.split(" "))) + after, regex.IGNORECASE * any_case)
