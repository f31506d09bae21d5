"""Markdown: find the blocks that hold text, and where they are in the source.

What is inside a block belongs to `markdown_inline`, and writing it back to `markdown_writing`.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

from markdown_it.token import Token

from wordferry.core.errors import InputError
from wordferry.documents.document import Document, Request
from wordferry.documents.html_tags import write_html
from wordferry.documents.html_tree import Tree
from wordferry.documents.markdown_anchors import Anchors
from wordferry.documents.markdown_inline import inline_parts
from wordferry.documents.markdown_parser import FOOTNOTE, PARSER, TooDeep
from wordferry.documents.markdown_writing import write_inline
from wordferry.documents.passages import TOO_DEEP, Node, Part, Scope, Spliced, find_passages
from wordferry.documents.source import Source, read_source

_FRONT_MATTER = re.compile(r"\A(?:---[ \t]*\n(?!\s*\n).*?^(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?^\+\+\+)[ \t]*$", re.S | re.M)
_FOOTNOTE_DEFINITION = re.compile(rf"^((?: {{0,3}}>)* {{0,3}}){FOOTNOTE}:[ \t]*", re.MULTILINE)
# What may come first in a container, and is not text: a task's box, and an alert's kind.
_MARKERS = {"list_item_open": re.compile(r"\[[ xX]\]\s+"), "blockquote_open": re.compile(r"\[!\w+\][+-]?(?!\S)\s*")}
_LONE_TAG = re.compile(r"\s*<[^<>]*>[ \t]*\n")


def read(path: Path, request: Request) -> Document:
    source = read_source(path, request)
    return Spliced(source, _Blocks(source).parts)


class _Blocks:
    def __init__(self, source: Source) -> None:
        self._source, self._done = source, 0
        # The parser sees no front matter, and a list item for each footnote, which nests in the same way.
        # Only the starts of lines change, so places are counted from their ends.
        seen = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), source.text.replace("\0", "\ufffd"))
        seen = _FOOTNOTE_DEFINITION.sub(r"\1+   ", seen)
        self._lines = seen.split("\n")
        self._ends = [end - 1 for end in accumulate(len(line) + 1 for line in source.text.split("\n"))]
        self._env: dict[str, Any] = {}
        self._anchors = Anchors(seen)
        self._line = self._column = 0
        self._around = Tree(self._error)  # HTML that is open across blocks
        self.parts: list[Part] = []
        try:
            tokens: list[Token] = []
            PARSER.block.parse(seen, PARSER, self._env, tokens)
            for index, token in enumerate(tokens):
                self._add(token, tokens[max(index - 2, 0) : index])
        except (TooDeep, RecursionError) as error:
            self._line = getattr(error, "line", None) or self._line
            raise self._error(0, TOO_DEEP) from None
        self.parts.append(source.text[self._done :])

    def _error(self, _: int, message: str) -> InputError:
        return self._source.error(self._ends[self._line], message)

    def _add(self, token: Token, parents: list[Token]) -> None:
        if token.map and token.map[0] != self._line:
            self._line, self._column = token.map[0], 0
        if token.type == "html_block":
            self._add_html(token.content.rstrip())
        elif token.type == "inline" and token.content and not self._around.current.is_barred:
            self._add_inline(token.content, parents[0].type, parents[-1].type)

    def _add_html(self, content: str) -> None:
        was_barred = self._around.current.is_barred
        self._around.feed(content)
        if was_barred:
            return
        tree = Tree(self._error)
        tree.feed(content := content.lstrip())
        if _LONE_TAG.match(content) and isinstance(first := tree.parts[0], Node):
            first.kind = "block"  # It takes a tag on a line of its own to begin some blocks.
        self._splice_lines(content, find_passages(tree.parts), write_html)

    def _add_inline(self, content: str, container: str, block: str) -> None:
        marker = _MARKERS[container].match(content) if container in _MARKERS and block == "paragraph_open" else None
        lead = marker[0] if marker else ""
        parts = [lead, *inline_parts(content[len(lead) :], self._env, self._error)]
        anchors = self._anchors.for_heading(content, self._env) if block == "heading_open" else ""

        def write(pieces: list[str]) -> str:
            return write_inline([anchors, *pieces], self._env)

        if block not in ("th_open", "td_open"):
            self._splice_lines(content, parts, write)
            return
        cell = content.replace("|", "\\|")
        if (start := self._lines[self._line].find(cell, self._column)) >= 0:
            self._column = start + len(cell)
            span = self._index(self._line, start), self._index(self._line, self._column)
            self._splice(*span, parts, lambda pieces: _as_cell(write(pieces)))

    def _splice_lines(self, content: str, parts: list[Part], write: Callable[[list[str]], str]) -> None:
        """Put parts in the place of `content`, which is the source's lines without the marks of their containers."""
        inner = content.split("\n")
        outer = self._lines[self._line : self._line + len(inner)]
        columns = [line.rfind(text.lstrip(" \t")) for line, text in zip(outer, inner, strict=True)]
        start = self._index(self._line, columns[0])
        end = self._index(self._line + len(inner) - 1, columns[-1] + len(inner[-1].lstrip(" \t")))
        indent = re.sub(r"[^>\s]", " ", outer[0][: columns[0]])
        for line, text, column in zip(outer[1:], inner[1:], columns[1:], strict=True):
            if words := text.lstrip(" \t"):
                indent = line[:column].removesuffix(text.removesuffix(words))
                break
        self._splice(start, end, parts, lambda pieces: write(pieces).replace("\n", "\n" + indent))

    def _index(self, line: int, column: int) -> int:
        return self._ends[line] - len(self._lines[line]) + column

    def _splice(self, start: int, end: int, parts: list[Part], write: Callable[[list[str]], str]) -> None:
        text = self._source.text
        self.parts += [text[self._done : start], Scope(parts, write, text[start:end])]
        self._done = end


def _as_cell(text: str) -> str:
    return text.replace("|", "\\|") + " " * text.endswith("\\")
