"""Read what a language model learns from or is scored on: plain text, or records.

Plain text travels as pairs too, each with no prompt and a block of the text. A block that begins with white space
continues the one before; any other begins a document.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.records import PROMPTS, find_column, read_table, records_in
from wordferry.corpus.table import is_table_name
from wordferry.subword import Codec
from wordferry.tasks.generate.prompts import Prompts
from wordferry.text.lines import stream_lines

_BLOCK = 500  # characters, or as many more as the word has
_TEXT = (("text",),)
_WORD_END = re.compile(r"(?<=\S)[ \n]")


class _PlainText(Corpus):
    pass


def is_plain(corpus: Corpus) -> bool:
    return isinstance(corpus, _PlainText)


def read_texts(paths: Sequence[str | Path], columns: str | None, encoding: str | None) -> Corpus:
    parts = [_read(path, columns, encoding) for path in paths]
    if not parts or len(set(map(is_plain, parts))) > 1:
        raise InputError("Give either plain text or records of a prompt and a completion, and not both.")
    descriptions = [line for part in parts for line in part.descriptions]
    return replace(parts[0].with_pairs(chain.from_iterable(part.pairs for part in parts)), descriptions=descriptions)


def _read(path: str | Path, columns: str | None, encoding: str | None) -> Corpus:
    """A table's name shows it, since prose has tabs and commas too."""
    documents: Iterable[Iterable[str]] = [("\n".join(lines) + "\n" for lines in stream_lines(path, encoding))]
    if columns or is_table_name(path):
        table = read_table(path, PROMPTS, columns, encoding)
        header = {name.casefold() for name in table.header or ()}
        has_only_text = not columns and "text" in header and header.isdisjoint(PROMPTS[1])
        if re.fullmatch(r"(?i)(-,)*text(=[^,]*)?(,-)*", columns or "") or table.width == 1 or has_only_text:
            column = find_column(table, _TEXT, 0, columns) or 0
            documents = ([row[column].replace("\r\n", "\n")] for row in table.rows)
        else:
            records = records_in(table, PROMPTS, columns)
            if any(prompt.strip() for prompt, _ in records.pairs):
                return Corpus(records.pairs, None, None, [records.description])
            documents = ([completion] for _, completion in records.pairs)
    if not (pairs := spooled(chain.from_iterable(map(_blocks, documents)))):
        raise InputError(f"{path}: is empty. Give a file that holds text.")
    size = counted(sum(len(block) for _, block in pairs), "character")
    return _PlainText(pairs, None, None, [f"{Path(path).name}: plain text, {size}"])


def _blocks(parts: Iterable[str]) -> Iterator[Pair]:
    text = ""
    for part in parts:
        text, start = text + part if text else part.lstrip(), 0
        while found := _WORD_END.search(text, start + _BLOCK):
            yield "", text[start : found.start()]
            start = found.start()
        text = text[start:]
    yield from [("", text)] * bool(text)


def token_stream(blocks: Iterable[Pair], codec: Codec, prompts: Prompts, between: Sequence[int]) -> Iterator[int]:
    """The ids of plain text, with `between` before each document but the first."""
    for number, (_, block) in enumerate(blocks):
        if block[0].isspace():
            yield from prompts.continuation(block)
        else:
            yield from chain(between if number else (), codec.encode(block))
