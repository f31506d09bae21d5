"""Find the parts of a text that a translation must keep as they are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from wordferry.text.numbers import NUMBER
from wordferry.text.units import CHARACTER, UNSPACED, pattern

Kind = Literal["boundary", "argument", "opaque", "emoji", "name", "number", "term"]
INTERNAL = r"\ufdd0-\ufdef\ufffc"  # Unicode leaves these to programs


class Span(NamedTuple):
    """text[start:end] must become `output`.

    Attributes:
        kind: a "boundary" divides sentences. Those of "argument", such as %s, must keep their order. A model may be
            shown a "name", such as A4, a "number" or a "term" of a glossary; never the others.
    """

    start: int
    end: int
    kind: Kind
    output: str


_BLOCK_TAGS = "address|article|aside|blockquote|body|br|caption|d[dlt]|div|figcaption|figure|footer|form|h[1-6r]|head"
_BLOCK_TAGS += "|header|html|label|li|main|nav|[ou]l|option|p|section|table|t[dhr]|tbody|tfoot|thead|title"
TAG_END = r"""(?:\s(?:[^<>"']|"[^"<]{0,2000}"|'[^'<]{0,2000}'){0,2000}+)?/?>"""
BLOCK_TAG = rf"</?(?i:{_BLOCK_TAGS}){TAG_END}"
CODE_ELEMENT = (
    r"<(?P<code>(?i:code|kbd|samp|var|pre|script|style))\b[^<>]{0,500}>(?:[^<]|<(?!(?P=code))){0,5000}?</(?P=code)>"
)
_IN_URL = rf"""(?:[^\s<>"`|()\[\]{{}}«»“”\u3000-\u303f\uff00-\uff65{INTERNAL}{UNSPACED}]|(?<=[/=_])[{UNSPACED}]+"""
_IN_URL += r"|\([^\s()]{0,200}\)|\[[^\s\[\]]{0,200}\]|\{\{?[^\s{}]{0,200}\}\}?)"
_WORD = "[A-Za-z0-9_]"
_START = rf"(?<![[\p{{L}}\p{{M}}\d_]--[{UNSPACED}]])"
_CONVERSION = r"[-+#0']{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlLzjt](?=[diouxXfegs]))?[A-Za-z@]"
PLACEHOLDER = rf"%(?:\d{{1,2}}\$|\([^()\s]{{1,100}}\)|<\w{{1,100}}>){_CONVERSION}"
_KINDS: dict[Kind, Sequence[str]] = {
    "boundary": (
        r"[\t\n\r\v\f\x85\u2028\u2029]",
        r"\|",
        r"\\[nrt]",
        rf"(?!<(?i:pre)){BLOCK_TAG}",
        r"<%(?![=-]).{0,500}?%>",
    ),
    "opaque": (
        rf"[{INTERNAL}]",
        r"``[^`\n]{1,2000}``|`[^`\n]{1,2000}`",
        CODE_ELEMENT,
        rf"<!--.{{0,2000}}?-->|<%.{{0,500}}?%>|<\?.{{0,500}}?\?>|</?[A-Za-z0-9][\w:.-]{{0,100}}+{TAG_END}",
        rf"{_START}(?:[A-Za-z][A-Za-z0-9+.-]{{1,20}}://|(?i:www\.)|mailto:){_IN_URL}+(?<![.,;:!?'’*…।])",
        rf"{_START}(?<![.+-])[[\w.+%'-]--[{UNSPACED}]]{{1,64}}+@[[\w-]--[{UNSPACED}]]++(?:\.[[\w-]--[{UNSPACED}]]+)+",
        PLACEHOLDER,
        rf"%[a-z_]{{2}}{_WORD}{{0,50}}%|%[A-Z_]{{3,50}}%|%%|(?<!\d)%L?\d{{1,2}}(?![\d.]?[\dA-Za-z])",  # Symfony, Qt
        r"\$t?\([^()\n]{1,100}\)|\[\[[^\[\]\n]{1,100}\]\]|[\[\]]-?\d+, ?\+?(?:\d+|Inf|\*)[\[\]]",
        rf"\$[A-Za-z_]{_WORD}*(?:\.[a-z_]{_WORD}*)*\$?|\$\d(?![.,]?{_WORD})|(?<![^\s(\"'])(?::[a-z_]|[@#]{_WORD}|--[a-z]){_WORD}*(?:-\w+)*",
        r"&(?!apos;|quot;)(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX]\p{AHex}{1,6});|(?<![\w#])#(?![\w#])|[¼-¾⅐-⅞]",
        r"""(?<![^\s("'])(?:(?:~|\.\.?)?(?:/[\w.~%-]+)+/?|[A-Za-z]:\\[^\s"]*)(?<![.,])""",  # paths
        # Domains, files and identifiers: example.org/a, setup.py, max_length, main().
        rf"{_START}(?<![.-])[A-Za-z0-9_-]{{2,100}}+(?:\.[a-z][a-z0-9_-]+)+(?:\(\)|/{_IN_URL}*(?<![.,;:!?'’]))?(?!\p{{Ll}})",
        rf"{_START}(?=[A-Za-z0-9]{{0,100}}+(?:_{_WORD}|\(\))){_WORD}+(?:\(\))?",
    ),
    "argument": (rf"(?<!\d)%{_CONVERSION}",),
    "emoji": (r"(?:(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[0-9#*]\ufe0f?\u20e3)" + CHARACTER + ")+",),
    "name": (rf"{_START}(?:[A-Za-z]{{1,100}}+\d|\d{{1,100}}+[A-Za-z]{{1,100}}+\d)[A-Za-z0-9]*(?:\.\d+)*",),
    "number": (NUMBER,),
}
_ORDER: tuple[Kind, ...] = "emoji", "boundary", "opaque", "argument", "name", "number"
_SPANS = pattern("|".join(f"(?P<{kind}>{'|'.join(_KINDS[kind])})" for kind in _ORDER))
_LONG = 5000  # characters; the search through more lets other threads run
_BRACES = re.compile(r"[$#%]?\{|\}")
_TEMPLATE_BLOCK = re.compile(r"\{%|\{\{[-~ ]*(?:[#/^]|(?:if|else|end|range|with)\b)|\{[#:/]")


def find_spans(text: str, patterns: Sequence[regex.Pattern] = ()) -> list[Span]:
    """In order, and apart. Where two overlap, the earlier wins; but a match of the user's `patterns` always does."""
    theirs = apart(Span(x.start(), x.end(), "opaque", x[0]) for one in patterns for x in one.finditer(text) if x[0])
    matches = _SPANS.finditer(blanked(text, theirs, " "), concurrent=len(text) > _LONG)
    usual = (Span(x.start(), x.end(), x.lastgroup, x[0]) for x in matches)
    braced = _braced(blanked(text, theirs, " ")) if "{" in text else ()
    return [x._replace(output=text[x.start : x.end]) for x in apart([*theirs, *usual, *braced])]


def apart(spans: Iterable[Span]) -> list[Span]:
    """Sorted. A span inside another is dropped, and one that goes on past its end becomes part of it."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=span.end)
    return kept


def blanked(text: str, spans: Iterable[Span], filler: str) -> str:
    """With a filler for each character of the spans."""
    parts: list[str] = []
    done = 0
    for span in spans:
        parts += text[done : span.start], filler * (span.end - span.start)
        done = span.end
    return "".join(parts) + text[done:]


def brace_pairs(text: str) -> Iterator[tuple[int, int, int]]:
    """The start, end and depth of each pair of braces, inner ones first. A sign such as the $ of ${x} counts."""
    opened: list[int] = []
    for brace in _BRACES.finditer(text):
        if brace[0] != "}":
            opened.append(brace.start())
        elif opened:
            yield opened.pop(), brace.end(), len(opened)


def _braced(text: str) -> Iterator[Span]:
    for start, end, _ in brace_pairs(text):
        is_positional = text[start : start + 2] in ("{}", "{!") or re.match(r"\{:[^a-z]", text[start : start + 3])
        kind: Kind = "boundary" if _TEMPLATE_BLOCK.match(text, start) else "opaque"
        yield Span(start, end, "argument" if is_positional else kind, "")
