"""Find the passages in a tree of markup, and splice their translations into the text around them.

A format parses its source into parts, which read as that source again until a passage is translated.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, TypeAlias

from wordferry.documents.document import MAX_DEPTH
from wordferry.documents.source import Source
from wordferry.text.segments import Mark, Segment

TOO_DEEP = f"markup is nested more than {MAX_DEPTH} deep. Close what was left open, or flatten the document."
SPACE = " \t\n\r\f"
_SPACES = re.compile(f"[{SPACE}]+")
_CONTROLS = re.compile("[\0-\x1f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_LETTER = re.compile(r"[^\W\d_]")

Part: TypeAlias = "str | Text | Node | Passage | Scope"  # a string is source that stays


class Words(str):
    """Translated text, on one line, which the format has yet to escape."""


@dataclass
class Text:
    """Text to translate: as it is written, and as it reads."""

    source: str
    words: str


@dataclass
class Node:
    """Markup.

    Attributes:
        kind: as for a `Mark`. A "break" is a point that parts words, and no sentence runs into or out of a "block".
        alone: whether a row of such pairs is a menu and not a sentence.
    """

    kind: Literal["pair", "atom", "point", "break", "block"]
    start: list[Part]
    children: list[Part] = field(default_factory=list)
    end: list[Part] = field(default_factory=list)
    alone: bool = False

    @property
    def parts(self) -> list[Part]:
        return self.start + self.children + self.end


@dataclass
class Scope:
    """Parts that are escaped and joined by `write`. Without a change inside, the `original` is used, if given."""

    parts: list[Part]
    write: Callable[[list[str]], str]
    original: str | None = None


class Passage:
    """The parts that make one segment."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.changed = parts, False
        self._nodes: list[Node] = []
        self._after_space = True
        self.segment: Segment = []
        self._add(parts)
        self.segment = _joined(self.segment)

    def _add(self, parts: list[Part]) -> None:
        for part in parts:
            if isinstance(part, Text):
                self._add_words(part.words)
            elif isinstance(part, Node):
                number = len(self._nodes)
                self._nodes.append(part)
                if part.kind == "pair":
                    self.segment.append(Mark("open", number))
                    self._add(part.children)
                    self.segment.append(Mark("close", number))
                elif part.kind == "atom":
                    self.segment.append(Mark("atom", number))
                    self._after_space = False
                else:
                    self._add_words(" " * (part.kind == "break"))
                    self.segment.append(Mark("point", number))

    def _add_words(self, words: str) -> None:
        if words := _SPACES.sub(" ", words).removeprefix(" " * self._after_space):
            self.segment.append(words)
            self._after_space = words.endswith(" ")

    def translate(self, translation: Segment) -> None:
        """Take the translation's order and words. One without words is ignored, so that nothing vanishes."""
        items = _joined([_CONTROLS.sub(" ", item) if isinstance(item, str) else item for item in translation])
        if self.segment in (items, translation) or not any(isinstance(item, str) and item.strip() for item in items):
            return
        self.parts, self.changed = [], True
        for item in items:
            if isinstance(item, str):
                self.parts.append(Words(item))
                continue
            node = self._nodes[item.number]
            if node.kind == "break" and self.parts and isinstance(last := self.parts[-1], Words):
                self.parts[-1] = Words(last.rstrip(" "))
            self.parts += node.start if item.kind == "open" else node.end if item.kind == "close" else [node]


class Spliced:
    """A `Document` made of parts."""

    def __init__(self, source: Source, parts: list[Part]) -> None:
        self._source, self._parts = source, parts
        self._passages: list[Passage] = []
        self._collect(parts)
        self.segments = [passage.segment for passage in self._passages]

    def _collect(self, parts: list[Part]) -> None:
        for part in parts:
            if isinstance(part, Passage):
                self._passages.append(part)
            if not isinstance(part, str | Text):
                self._collect(part.parts)

    def render(self, translations: Sequence[Segment]) -> bytes:
        for passage, translation in zip(self._passages, translations, strict=True):
            passage.translate(translation)
        return self._source.encode(written(self._parts))


def written(parts: list[Part]) -> str:
    pieces: list[str] = []
    _flatten(parts, pieces)
    return "".join(pieces)


def _flatten(parts: list[Part], pieces: list[str]) -> bool:
    """Add the parts' strings to `pieces`, and tell whether any was translated."""
    changed = False
    for part in parts:
        if isinstance(part, str | Text):
            pieces.append(part if isinstance(part, str) else part.source)
        elif isinstance(part, Scope):
            inner: list[str] = []
            is_new = _flatten(part.parts, inner)
            pieces.append(part.write(inner) if is_new or part.original is None else part.original)
            changed |= is_new
        else:
            changed |= _flatten(part.parts, pieces) or (isinstance(part, Passage) and part.changed)
    return changed


def _joined(segment: Segment) -> Segment:
    joined: Segment = []
    for is_text, items in groupby(filter(None, segment), lambda item: isinstance(item, str)):
        run = list(items)
        joined += ["".join(map(str, run))] if is_text else run
    return joined


def find_passages(parts: list[Part]) -> list[Part]:
    """Put each run of text and inline markup into a passage, at every depth."""
    _settle(parts)
    return _divide(parts)


def _settle(parts: list[Part]) -> None:
    for node in parts:
        if not isinstance(node, Node):
            continue
        _settle(node.children)
        if node.kind == "pair" and any(map(_divides, node.children)):
            node.kind = "block"
        elif node.kind == "pair" and all(_is(child, "point") for child in node.children):
            node.kind = "point"
        if node.kind != "pair":
            node.children = _divide(node.children)


def _divide(parts: list[Part]) -> list[Part]:
    divided: list[Part] = []
    run: list[Part] = []
    after_break = False
    for part in parts:
        if _divides(part) or (after_break and _is(part, "break")):  # An empty line ends a paragraph.
            divided += [*_passages(run), part]
            run = []
        else:
            run.append(part)
        after_break = _is(part, "break") or (after_break and _is_blank(part))
    return divided + _passages(run)


def _passages(run: list[Part]) -> list[Part]:
    if not has_letters(run):
        return run
    before, core, after = trim(run)
    worded = [part for part in core if has_letters([part])]
    links = [part for part in worded if isinstance(part, Node) and part.alone]
    if not len(worded) == len(links) > 1:
        return [*before, Passage(core), *after]
    for link in links:
        link.children = _divide(link.children)
    return run


def trim(run: list[Part]) -> tuple[list[Part], list[Part], list[Part]]:
    """Split off the space and markup at both ends that a translator need not see, such as a pair round everything."""
    solid = [index for index, part in enumerate(run) if not _is_blank(part)]
    if not solid:
        return run, [], []
    before, core, after = run[: solid[0]], run[solid[0] : solid[-1] + 1], run[solid[-1] + 1 :]
    if isinstance(first := core[0], Node) and first.kind == "pair" and len(core) == 1:
        opening, core, closing = trim(first.children)
        return before + first.start + opening, core, closing + first.end + after
    if isinstance(first, Text):
        core[0] = kept = Text(first.source.lstrip(SPACE), first.words.lstrip(SPACE))
        before.append(first.source.removesuffix(kept.source))
    if isinstance(last := core[-1], Text):
        core[-1] = kept = Text(last.source.rstrip(SPACE), last.words.rstrip(SPACE))
        after.insert(0, last.source.removeprefix(kept.source))
    return before, core, after


def has_letters(run: list[Part]) -> bool:
    for part in run:
        if isinstance(part, Text) and _LETTER.search(part.words):
            return True
        if isinstance(part, Node) and part.kind == "pair" and has_letters(part.children):
            return True
    return False


def _is(part: Part, *kinds: str) -> bool:
    return isinstance(part, Node) and part.kind in kinds


def _divides(part: Part) -> bool:
    return isinstance(part, str) or _is(part, "block")


def _is_blank(part: Part) -> bool:
    return not part.words.strip(SPACE) if isinstance(part, Text) else _is(part, "point", "break")
