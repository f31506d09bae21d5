"""BPE as marked-up text, for other tools to read: the two styles, and their files of codes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal, Self
from unicodedata import normalize

from tokenizers import models

from wordferry.core.errors import InputError
from wordferry.subword.bpe import Merge, learn_merges

Style = Literal["word-end", "joiner"]
WORD_END, JOINER = "</w>", "@@"
_HEADERS: dict[Style, str] = {"word-end": "#style: word-end", "joiner": "#version: 0.2"}
_JOINT = re.compile(r"@@(?: |(?=\t)|$)")


def _words(text: str, style: Style) -> list[str]:
    """Of a text without tabs. As in subword-nmt, only a plain space divides the words of the joiner style."""
    return normalize("NFKC", text).split() if style == "word-end" else list(filter(None, text.split(" ")))


def count_words(lines: Sequence[str], style: Style) -> Counter[str]:
    counts: Counter[str] = Counter()
    for start in range(0, len(lines), 10_000):
        counts.update(_words(" ".join(lines[start : start + 10_000]).replace("\t", " "), style))
    return counts


@dataclass(frozen=True)
class Codes:
    merges: list[Merge]
    style: Style
    end_is_apart: bool = False  # as in subword-nmt before 0.2, where </w> starts as a symbol of its own

    @classmethod
    def learn(cls, counts: Counter[str], merges: int, style: Style) -> Self:
        if style == "word-end":
            return cls(list(islice(learn_merges(counts.items(), min_count=1), merges)), style)
        words = (((*word[:-1], word[-1] + WORD_END), count) for word, count in counts.items())
        return cls(list(islice(learn_merges(words, min_count=2), merges)), style)

    @classmethod
    def parse(cls, lines: Sequence[str], style: Style | None, name: str) -> Self:
        """The first line says which style a file has. Without one it is `style`, or else from an early subword-nmt."""
        header = lines[0].strip() if lines and lines[0].startswith(("#version:", "#style:")) else None
        known = {text: style for style, text in _HEADERS.items()} | {"#version: 0.1": "joiner", None: style or "joiner"}
        if header not in known:
            raise InputError(f"{name}:1: {header!r} is no known kind of codes. Learn them anew with --merges.")
        if style not in (None, found := known[header]):
            raise InputError(f"{name}: holds codes of the style {found}, not {style}. Leave --style out.")
        merges = []
        for number, line in islice(enumerate(lines, 1), header is not None, None):
            if len(fields := re.findall("[^ \t]+", line)) == 2 or (len(fields) == 3 and fields[2].isdecimal()):
                merges.append((fields[0], fields[1]))
            elif fields:
                raise InputError(f"{name}:{number}: a line of codes must hold two pieces. Check the name of --codes.")
        if not (merges or header):
            raise InputError(f"{name}: is empty. Learn codes with --merges.")
        return cls(merges, found, end_is_apart=found == "joiner" and header != _HEADERS["joiner"])

    def lines(self) -> list[str]:
        # A carriage return that ends a piece must not pass for part of the line's end.
        return [_HEADERS[self.style], *(f"{a} {b}" + " " * b.endswith("\r") for a, b in self.merges)]

    def apply(self, lines: Iterable[str], words: Iterable[str]) -> list[str]:
        """`words` are those that the lines have, as `count_words` finds them."""
        marked, style = self._mark(list(words)).__getitem__, self.style

        def cell(text: str) -> str:
            body = " ".join(map(marked, _words(text, style)))
            if style == "word-end" or not (text.startswith(" ") or text.endswith(" ")):
                return body
            return text[: len(text) - len(text.lstrip(" "))] + body + (text[len(text.rstrip(" ")) :] if body else "")

        return ["\t".join(map(cell, line.split("\t"))) for line in lines]

    def _mark(self, words: list[str]) -> dict[str, str]:
        """Each word as it is written out."""
        # The library knows single characters, so one that no word can hold stands for </w>.
        end = "\t" if self.style == "joiner" else ""
        merges = [(left, right.removesuffix(WORD_END) + end * right.endswith(WORD_END)) for left, right in self.merges]
        merges = list(dict.fromkeys(merges if end else self.merges))
        characters = set("".join(words)) | {end or " "}
        if end and not self.end_is_apart:
            merges = [(character, end) for character in characters] + merges
        pieces = dict.fromkeys(chain(characters, *merges, map("".join, merges)))
        split = models.BPE({piece: number for number, piece in enumerate(pieces)}, merges, cache_capacity=0).tokenize
        write = _with_joiners if end else _with_word_end
        return {word: write([token.value for token in split(word + end)]) for word in words}


def _with_joiners(pieces: list[str]) -> str:
    text = "@@ ".join(pieces[:-1] if pieces[-1] == "\t" else pieces).removesuffix("\t")
    return f"{text[:-1]}@@ @" if text.endswith(JOINER) else text  # or the word would be joined to the next


def _with_word_end(pieces: list[str]) -> str:
    if WORD_END in pieces:  # as text
        pieces = ["</w >" if piece == WORD_END else piece for piece in pieces]
    return " ".join(pieces) + " </w>"


def style_of(lines: Iterable[str]) -> Style:
    """Of marked text. In the word-end style every line ends so, and in the other hardly any could."""
    written = [line.rstrip() for line in lines if line.strip()]
    return "word-end" if 2 * sum(line.endswith(" </w>") for line in written) > len(written) else "joiner"


def undo(line: str, style: Style) -> str:
    if style == "joiner":
        return _JOINT.sub("", line)
    cells = ("".join(" " if piece == WORD_END else piece for piece in cell.split()) for cell in line.split("\t"))
    return "\t".join(cell.rstrip(" ") for cell in cells)
