"""Read the entries of a glossary or a translation memory. The columns are chosen as a corpus's are."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.corpus.columns import Column
from wordferry.corpus.grid import Grid
from wordferry.corpus.headers import header_languages
from wordferry.corpus.memories import END_OF_CONTEXT, MEMORIES
from wordferry.corpus.pairs import Pair
from wordferry.corpus.reading import table_pairs
from wordferry.corpus.table import Table, read_file, to_table
from wordferry.text.compression import unpacked_name
from wordferry.text.segments import ATOM

_COLUMNS_REMEDY = re.compile(r"(?<=\. )Say what each column holds.*")
_ENCODING_REMEDY = re.compile(r"(?<=\. )[^.]*--encoding.*")


def header_remedy(source: str | None, target: str | None) -> str:
    return f"Head the column to look for with `{source or 'source'}`, and its translations with `{target or 'target'}`."


def read_terms(path: Path, source: str | None, target: str | None) -> tuple[list[Pair], bool]:
    """The pairs, and whether the file says which way they go."""
    with _without_flags(source, target):
        table, (a, b), pairs = _read(path, source, target)
    if b.role in ("extra", "gloss"):
        raise InputError(f"{path}: has notes, but no column of translations. {header_remedy(source, target)}")
    others = [i for i, name in enumerate(header_languages(table.header or [])) if name and i not in (a.index, b.index)]
    if others and not table.languages:  # a term that another language translates is unfinished here, and no name
        pairs = (
            (term, translation)
            for (term, translation), row in zip(pairs, table.rows, strict=True)
            if translation.strip() or all(row[i].strip() in ("", term.strip()) for i in others)
        )
    return list(pairs), bool(table.languages or a.language or b.language or a.role or b.role)


def read_units(path: Path, source: str | None, target: str | None) -> Iterator[tuple[str, str, str]]:
    """The context, source and target of each unit whose placeholders are known, and the same on both sides."""
    reader = MEMORIES.get(Path(unpacked_name(path)).suffix[1:].lower())
    with _without_flags(source, target):
        pairs = _read(path, source, target, reader(path, None, exact=True) if reader else None)[2]
    for pair in pairs:
        (first, _, a), (second, _, b) = (text.rpartition(END_OF_CONTEXT) for text in pair)
        codes = sorted(a.split(ATOM)[1::2])
        if all(codes) and codes == sorted(b.split(ATOM)[1::2]):
            yield first or second, a.replace(ATOM, ""), b.replace(ATOM, "")


def _read(
    path: Path, source: str | None, target: str | None, grid: Grid | None = None
) -> tuple[Table, tuple[Column, Column], Iterator[Pair]]:
    if not isinstance(content := grid or read_file(path), Grid):
        cause = "is not a table of pairs" if content else "is empty"
        raise InputError(f"{path}: {cause}. Put a tab between source and target; or, for CSV, end the name in .csv.")
    table = to_table(content, path, labels=[label for label in (source, target) if label])
    return table, *table_pairs(table, source, target)


@contextmanager
def _without_flags(source: str | None, target: str | None) -> Iterator[None]:
    """--columns and --encoding are for the document, so an error must not advise them."""
    try:
        yield
    except InputError as error:
        message = str(error).replace(" or in --columns", "").replace("with --columns", "in a header")
        message = _ENCODING_REMEDY.sub("Save it as UTF-8.", message)
        raise InputError(_COLUMNS_REMEDY.sub(lambda _: header_remedy(source, target), message)) from None
