"""Read tagged words: one on a line with its tag in another column, and an empty line after each sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.grid import Grid
from wordferry.corpus.pairs import Corpus, Pair
from wordferry.corpus.table import is_table_name, read_file
from wordferry.text.compression import unpacked_name
from wordferry.text.lines import stream_lines

Sentences = list[list[str]]
Row = tuple[int, list[str]]  # a line's number and its cells
_WORDS, _TAGS = (
    ("word", "token", "form", "words", "tokens"),
    ("tag", "label", "ner", "entity", "tags", "ner_tag", "pos"),
)
_DOCUMENT, _CONLLU = "-DOCSTART-", 10


def sentences_of(side: str) -> Sentences:
    """The words or the tags of an example, which is a document if the file marks them, and else a sentence."""
    return [line.split("\t") for line in side.split("\n")]


def read_conll(paths: Sequence[str | Path], columns: str | None, encoding: str | None) -> Corpus:
    parts = [_read(path, columns, encoding) for path in paths]
    return Corpus(spooled(chain.from_iterable(x for x, _ in parts)), None, None, [x for _, x in parts])


def _read(path: str | Path, columns: str | None, encoding: str | None) -> tuple[Sequence[Pair], str]:
    rows = _rows(path, encoding)
    top = [(number, cells) for number, cells in rows[:2000] if cells and not _is_comment(cells)]
    width = max(widths := Counter(len(cells) for _, cells in top), key=lambda x: (x > 1, widths[x]), default=0)
    if width < 2:
        raise InputError(f"{path}: has no tags. Put a word and its tag on each line, with a tab or a space between.")
    headed = ((n, names) for n, cells in top[:5] if set(names := [x.lower() for x in cells]) & set(_WORDS))
    start, header = next(((n, names) for n, names in headed if set(names) & set(_TAGS)), (0, []))
    is_conllu = width == _CONLLU and top[0][1][0][:1].isdecimal()
    word, tag = _places(path, columns, header, width, (1, 3) if is_conllu else (0, width - 1))
    has_documents, counts = any(_DOCUMENT in cells[:1] for _, cells in rows), Counter[str]()

    def examples() -> Iterator[Pair]:
        document: list[list[Pair]] = [[]]
        for number, cells in chain(rows, [(start + 1, [_DOCUMENT])]):
            if number <= start or _is_comment(cells, width) or (is_conllu and cells and not cells[0].isdecimal()):
                continue
            if cells and cells[0] != _DOCUMENT:
                if len(cells) != width or not (cells[word] and cells[tag]):
                    raise InputError(
                        f"{path}:{number}: expected {width} columns, found {sum(map(bool, cells))}. "
                        "Put a word and its tag on each line, and an empty line after each sentence."
                    )
                document[-1].append((cells[word], cells[tag]))
            elif has_documents and not cells:
                document.append([])
            elif sentences := [x for x in document if x]:
                counts.update(sentence=len(sentences), word=sum(map(len, sentences)))
                words, tags = ("\n".join("\t".join(x[i] for x in one) for one in sentences) for i in range(2))
                document = [[]]
                yield words, tags

    pairs = spooled(examples())
    sizes = ", ".join(counted(count, noun) for noun, count in counts.items())
    sizes = f"{counted(len(pairs), 'document')}, " * has_documents + sizes
    return pairs, f"{Path(path).name}: {sizes}; column {word + 1} -> column {tag + 1}"


def _rows(path: str | Path, encoding: str | None) -> Sequence[Row]:
    """Without empty cells at the end."""
    is_sheet = is_table_name(path) and not unpacked_name(path).lower().endswith((".tsv", ".tab"))
    if is_sheet and isinstance(grid := read_file(path, encoding), Grid):
        if grid.format.startswith("JSON"):
            raise InputError(f"{path}: is JSON. Give CoNLL columns: a word and its tag on each line.")
        return spooled(zip(grid.line_numbers, map(_trimmed, grid.rows), strict=True))
    lines = spooled(chain.from_iterable(stream_lines(path, encoding)))
    if any("\t" in line.strip() for line in lines[:2000]):
        return spooled(enumerate((_trimmed(line.split("\t")) for line in lines), 1))
    return spooled(enumerate((_trimmed(list(filter(None, line.split(" ")))) for line in lines), 1))


def _trimmed(cells: list[str]) -> list[str]:
    """A word of other white space becomes _."""
    cells = [" ".join(cell.replace("\ufeff", "").split()) or "_" * bool(cell.strip(" \t\ufeff")) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return [_DOCUMENT] if cells and cells[0].startswith(_DOCUMENT) else cells


def _is_comment(cells: list[str], width: int = 0) -> bool:
    """A hashtag is a word, and so is # itself."""
    return bool(cells) and cells[0].partition(" ")[0] == "#" and len(cells) != width


def _places(
    path: str | Path, columns: str | None, header: list[str], width: int, usual: tuple[int, int]
) -> tuple[int, int]:
    named = [
        next((header.index(x) for x in names if x in header), i)
        for names, i in zip((_WORDS, _TAGS), usual, strict=True)
    ]
    for place, (role, _, name) in enumerate(
        x.partition("=") for x in (columns or "-").lower().replace(" ", "").split(",")
    ):
        if role not in ("-", *_WORDS, *_TAGS) or place >= width or (name and name not in header):
            raise InputError(f"--columns {columns!r} does not fit {path}. Write such as word,tag or word,-,tag.")
        if role != "-":
            named[role in _TAGS] = header.index(name) if name else place
    return named[0], named[1]
