"""Read tagged words: one on a line with its tag in another column, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.grid import Grid
from wordferry.corpus.naming import parse_columns
from wordferry.corpus.pairs import Corpus, Pair
from wordferry.corpus.table import is_table_name, read_file
from wordferry.text.compression import unpacked_name
from wordferry.text.lines import stream_lines

Row = tuple[int, list[str]]  # a line's number and its cells
_WORDS = "word", "token", "form", "words", "tokens", "text"
_TAGS = "tag", "label", "ner", "entity", "tags", "labels", "ner_tag", "ner_tags", "pos", "upos"
_DOCUMENT, _CONLLU, _PROBE = "-DOCSTART-", 10, 2000
_COMMENT = re.compile(r"# (\S+ = |id |newdoc|newpar)")


class _Layout(NamedTuple):
    start: int  # the number of the last line before the words
    width: int
    word: int
    tag: int
    sentence: int | None  # a column that changes where one starts
    is_numbered: bool  # the first column counts each sentence's words


def sentences_of(side: str) -> list[list[str]]:
    """The words or the tags of an example, which is a document if the file marks them, and else a sentence."""
    return [line.split("\t") for line in side.split("\n")]


def read_conll(paths: Sequence[str | Path], columns: str | None, encoding: str | None) -> Corpus:
    parts = [_read(path, columns, encoding) for path in paths]
    return Corpus(spooled(chain.from_iterable(x for x, _ in parts)), None, None, [x for _, x in parts])


def _read(path: str | Path, columns: str | None, encoding: str | None) -> tuple[Sequence[Pair], str]:
    layout, counts = _layout(path, rows := _rows(path, encoding), columns), Counter[str]()
    has_documents = any(cells == [_DOCUMENT] for _, cells in rows)

    def examples() -> Iterator[Pair]:
        document: list[list[Pair]] = [[]]
        for item in chain(_items(path, rows, layout), [_DOCUMENT]):
            if not isinstance(item, str):
                document[-1].append(item)
            elif has_documents and item != _DOCUMENT:
                document.append([])
            elif sentences := [x for x in document if x]:
                counts.update(sentence=len(sentences), word=sum(map(len, sentences)))
                words, tags = ("\n".join("\t".join(x[i] for x in one) for one in sentences) for i in range(2))
                document = [[]]
                yield words, tags

    pairs = spooled(examples())
    sizes = [counted(len(pairs), "document")] * has_documents + [counted(n, noun) for noun, n in counts.items()]
    return pairs, f"{Path(path).name}: {', '.join(sizes)}; column {layout.word + 1} -> column {layout.tag + 1}"


def _items(path: str | Path, rows: Sequence[Row], layout: _Layout) -> Iterator[Pair | str]:
    """Words with their tags; "" after a sentence; and the marks of documents."""
    sentence = ""
    for number, cells in rows:
        if number <= layout.start or (cells[:1] == ["#"] and len(cells) != layout.width):  # else it is the word #
            continue
        if cells in ([], [_DOCUMENT]):
            yield from ["".join(cells)] * bool(cells or not sentence)  # where sentences have names, those decide
        elif len(cells) != layout.width or not (cells[layout.word] and cells[layout.tag]):
            raise InputError(
                f"{path}:{number}: expected {layout.width} columns, found {sum(map(bool, cells))}. "
                "Put a word and its tag on each line, and an empty line after each sentence."
            )
        elif cells[0].isdecimal() or not layout.is_numbered:  # CoNLL-U also has ranges of words, and empty nodes
            if layout.sentence is not None and cells[layout.sentence] not in ("", sentence):
                sentence = cells[layout.sentence]
                yield ""
            yield cells[layout.word], cells[layout.tag]


def _rows(path: str | Path, encoding: str | None) -> Sequence[Row]:
    is_sheet = is_table_name(path) and not unpacked_name(path).lower().endswith((".tsv", ".tab"))
    lines = [] if is_sheet else spooled(chain.from_iterable(stream_lines(path, encoding)))
    top = [line.strip() for line in lines[:_PROBE] if line.strip() and line[0] != "#"]
    separator = next((mark for mark in "\t " if 2 * sum(mark in line for line in top) > len(top)), None)
    if not separator and is_table_name(path) and isinstance(grid := read_file(path, encoding), Grid):
        if grid.format.startswith("JSON"):
            raise InputError(f"{path}: is JSON. Give CoNLL columns: a word and its tag on each line.")
        return spooled(zip(grid.line_numbers, map(_trimmed, grid.rows), strict=True))

    def cells(line: str) -> list[str]:
        if line.startswith("# ") if separator == "\t" else _COMMENT.match(line):
            return ["#"]
        return _trimmed(line.split("\t") if separator == "\t" else re.findall("[^ \t]+", line))

    return spooled(enumerate(map(cells, lines), 1))


def _trimmed(cells: list[str]) -> list[str]:
    """Without empty cells at the end. A word of other white space becomes _."""
    cells = [" ".join(cell.replace("\ufeff", "").split()) or "_" * bool(cell.strip(" \t\ufeff")) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return [_DOCUMENT] if cells and cells[0].startswith(_DOCUMENT) else cells


def _layout(path: str | Path, rows: Sequence[Row], columns: str | None) -> _Layout:
    top = [(number, cells) for number, cells in rows[:_PROBE] if len(cells) > 1 and cells[0] != "#"]
    if 2 * len(top) <= sum(bool(cells) and cells[0] not in ("#", _DOCUMENT) for _, cells in rows[:_PROBE]):
        raise InputError(f"{path}: has no tags. Put a word and its tag on each line, with a tab or a space between.")
    ((width, _),) = Counter(len(cells) for _, cells in top).most_common(1)
    headings = [(number, [cell.lower() for cell in cells]) for number, cells in top[:5]]
    start, header = next(((n, x) for n, x in headings if {*x} & {*_WORDS} and {*x} & {*_TAGS}), (0, []))
    header = header[:width]  # the columns after those are empty
    firsts = [cells[0] for number, cells in top if number > start]
    is_numbered = width > 2 and sum(map(str.isdecimal, firsts)) > 0.8 * len(firsts)
    usual = (1, 3) if is_numbered and width == _CONLLU else (int(is_numbered), width - 1)
    places = [
        next((header.index(x) for x in names if x in header), usual[i]) for i, names in enumerate((_WORDS, _TAGS))
    ]
    for place, (role, name) in enumerate(parse_columns(columns and columns.lower())):
        if role not in ("-", *_WORDS, *_TAGS) or place >= width or (name and name not in header):
            raise InputError(f"--columns {columns!r} does not fit {path}. Write such as word,tag or word,-,tag.")
        if role != "-":
            places[role in _TAGS] = header.index(name) if name else place
    tags = Counter(tag for _, cells in rows for tag in cells[places[1] : places[1] + 1])
    if not header and tags["O"] > len(top) / 2:  # another header, or a title, has no tag of that scheme
        start = max([n for n, x in top[:3] if not re.match(r"O$|.[-_]|.*[-_].$", "".join(x[places[1] :][:1]))] or [0])
    sentence = next((i for i, name in enumerate(header) if re.match("sent(?!iment)", name)), None)
    return _Layout(start, width, places[0], places[1], sentence, is_numbered and width == _CONLLU)
