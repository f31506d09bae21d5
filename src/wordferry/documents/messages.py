"""The messages of a program, which may have a context, and an accelerator as in `E&xit` or `Save _As`."""

from collections.abc import Sequence

from wordferry.text.segments import Mark, Segment, plain_text
from wordferry.text.spans import blanked, find_spans
from wordferry.text.units import UNSPACED, pattern

_LONGEST_LABEL = 80  # characters
# Not AT&T, drag&drop, &amp;, &&, max_length or _emphasis_.
_CLEAR = pattern(r"(?<!\S)(?:&(?=\p{Lu})|_(?=\p{Lu}\p{Ll}))|(?<=\b\p{Lu}\p{Ll}?)&(?=\p{Ll})|(?<=\p{Ll})&(?=\p{Ll}\b)")
_LIKELY = pattern(r"(?<!\S)[&_](?=\p{L})|(?<=\p{L})&(?=\p{Ll})|(?<=\b\p{Lu}\p{Ll}*)_(?=\p{Ll}+\b)")
_ENTITY = pattern(r"&\w+;")
_KEY = pattern(rf"[\p{{L}}--[{UNSPACED}\p{{Hangul}}]]")  # a letter that one key gives


class Message(list[str | Mark]):
    """A segment of a message file.

    Attributes:
        context: gettext's `msgctxt`, or "" without one; None in a format that has none.
        accelerator: the index of its sign in the plain text.
    """

    def __init__(self, parts: Segment, context: str | None = None, accelerator: int | None = None) -> None:
        super().__init__(parts)
        self.context, self.accelerator = context, accelerator


def as_messages(segments: Sequence[Segment], contexts: Sequence[str | None] = ()) -> list[Message]:
    """A sign that is clearly an accelerator in one message of a file is taken for one in the less clear, too."""
    texts = list(map(plain_text, segments))
    places = list(map(_likely_place, texts))
    signs = {text[at] for text, at in zip(texts, places, strict=True) if at is not None and _CLEAR.match(text, at)}
    return [
        Message(segment, context, at if at is not None and text[at] in signs else None)
        for segment, context, text, at in zip(segments, contexts or [None] * len(texts), texts, places, strict=True)
    ]


def _likely_place(text: str) -> int | None:
    if len(text) > _LONGEST_LABEL or len(found := [sign.start() for sign in _LIKELY.finditer(text)]) != 1:
        return None
    (at,) = found
    if _ENTITY.match(text, at) or (text[at] == "_" and (text.count("_") > 1 or text.islower())):
        return None
    return None if any(x.start <= at < x.end for x in find_spans(text[:at] + text[at + 1 :])) else at


def accelerator_for(translation: str, sign: str, letter: str) -> tuple[int, str]:
    """Where to insert what: the sign before the same letter, best a word's first, or else before the first letter."""
    free = blanked(translation, find_spans(translation), " ")
    places = [key.start() for key in _KEY.finditer(free)]
    if not places:  # as is the custom in Chinese, Japanese and Korean
        return len(translation.rstrip(".…:： \n")), f"({sign}{letter.upper()})"
    return min(places, key=lambda at: (free[at].lower() != letter.lower(), free[at - 1 : at].isalpha())), sign
