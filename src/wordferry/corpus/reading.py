"""Read sentence pairs from tables and line-aligned files, and sort them into directions."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, cycle
from pathlib import Path
from typing import Any

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.columns import Column, ColumnSpec, pick_columns
from wordferry.corpus.evidence import fits, signs
from wordferry.corpus.grid import Grid
from wordferry.corpus.pairs import Corpus, Pair, Unlabelled
from wordferry.corpus.table import Table, read_file, to_table
from wordferry.text.compression import unpacked_name
from wordferry.text.languages import language_of_file, languages_of_table, same_language

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class _Side:
    """One language's half of a table or of a pair of files."""

    name: str
    texts: Sequence[str]
    column: Column
    synonyms: Mapping[int, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Part:
    """A table or a pair of files, before its direction is settled."""

    name: str
    sides: tuple[_Side, _Side]
    summary: str
    notes: Sequence[str] = ()
    is_memory: bool = False
    is_table: bool = False

    @property
    def is_labelled(self) -> bool:
        return any(side.column.language or side.column.role in ("source", "target") for side in self.sides)


def read_corpus(paths: Sequence[str | Path], **options: Any) -> Corpus:
    """`read_corpora` for files that must all have one direction."""
    return read_corpora(paths, **options, several=False)[0]


def read_corpora(
    paths: Sequence[str | Path],
    *,
    columns: str | Sequence[str] | None = None,
    source: str | None = None,
    target: str | None = None,
    encoding: str | None = None,
    several: bool = True,
    turn: bool = True,
    keep_places: bool = False,
) -> list[Corpus]:
    """Read tables, and line-aligned text files taken two by two, and join those that have the same languages.

    Args:
        columns: what each column holds (`en,fr`, `-` to skip one), or which header names it (`source=German,...`);
            once for all, or once for each table or pair of files.
        source, target: languages. They choose the direction where the files name their languages or the text shows
            them, and are otherwise mere labels. Without them, the first column or file is the source.
        encoding: of text without a byte-order mark; UTF-8 by default.
        several: allow more than one direction.
        turn: a later file that has the languages of an earlier one, the other way round, is turned to join it.
        keep_places: a table's blank rows stay, as empty pairs.
    """
    if not paths:
        raise InputError("No corpus was given. Name a table of sentence pairs, or two line-aligned text files.")
    specs = [ColumnSpec.parse(text) for text in ([columns] if isinstance(columns, str) else columns or ())]
    specs = specs or [ColumnSpec()]
    corpora: list[Corpus] = []
    parts = list(_read_parts(paths, specs, source, target, encoding, keep_places))
    if 1 < len(specs) != len(parts):
        raise _uneven_columns(specs)
    for part, spec in zip(parts, cycle(specs)):
        is_fixed = bool({"source", "target"} & set(spec.labels))
        sides = _orient(part, source, target, is_fixed=is_fixed)
        ways = [sides, sides[::-1]] if turn and not is_fixed else [sides]
        joinable = [corpus for corpus in corpora if not several or any(_can_join(way, corpus) for way in ways)]
        if len(joinable) > 1:
            raise InputError(f"{part.name}: could belong to several directions. Name its languages with --columns.")
        if joinable:
            place, known = corpora.index(joinable[0]), joinable[0]
            sides = _orient(part, known.source_language, known.target_language, is_fixed=is_fixed)
        else:
            place, known = len(corpora), Corpus([], source, target, [])
        unlabelled = []
        if not part.is_labelled:
            part, sides = _by_evidence(part, known.source_language, known.target_language)
            unlabelled.append(Unlabelled(part.name, _sample(*sides), _how_to_turn(part, *sides)))
        first, second = sides
        corpora[place : place + 1] = [
            Corpus(
                spooled(chain(known.pairs, _pairs(first, second, is_sparse=part.is_memory and not keep_places))),
                known.source_language or first.column.language,
                known.target_language or second.column.language,
                [*known.descriptions, "; ".join([part.summary, f"{first.name} -> {second.name}", *part.notes])],
                unlabelled=[*known.unlabelled, *unlabelled],
            )
        ]
    return corpora


def table_pairs(table: Table, source: str | None, target: str | None) -> tuple[tuple[Column, Column], Iterator[Pair]]:
    """The two columns that go from `source` to `target`, and their rows."""
    part = _table_part(table, ColumnSpec(), source, target)
    a, b = _orient(part, source, target, is_fixed=False) if part.is_labelled else _by_evidence(part, source, target)[1]
    return (a.column, b.column), _pairs(a, b, is_sparse=bool(table.languages))


def _pairs(source: _Side, target: _Side, *, is_sparse: bool) -> Iterator[Pair]:
    pairs = zip(source.texts, target.texts, strict=True)
    if not is_sparse:
        return pairs
    further = ((text, target.texts[row]) for row, texts in source.synonyms.items() for text in texts)
    # An entry that lacks one of the two languages is there for the sake of others.
    return ((a, b) for a, b in chain(pairs, further) if a.strip() and b.strip())


def _can_join(sides: Sequence[_Side], corpus: Corpus) -> bool:
    labels = zip((side.column.language for side in sides), corpus.languages, strict=True)
    return all(are_compatible(a, b) for a, b in labels)


def are_compatible(a: str | None, b: str | None) -> bool:
    """Here pt-BR and pt-PT are two languages, as a model may be meant to tell them apart; pt or no label is either."""
    if not (a and b):
        return True
    first, second = (label.casefold().replace("_", "-").partition("-")[2] for label in (a, b))
    return same_language(a, b) and (first == second or not (first and second))


def _uneven_columns(specs: Sequence[ColumnSpec]) -> InputError:
    return InputError(
        f"--columns is given {len(specs)} times, which is not the number of corpora. "
        "Give it once for all, or once for each table or pair of files, in their order."
    )


def _read_parts(
    paths: Sequence[str | Path],
    specs: list[ColumnSpec],
    source: str | None,
    target: str | None,
    encoding: str | None,
    keep_places: bool,
) -> Iterator[_Part]:
    waiting: tuple[str | Path, Sequence[str]] | None = None
    remaining = cycle(specs) if len(specs) == 1 else iter(specs)
    for path in paths:
        if not waiting:
            spec = next(remaining, None)
        if spec is None:
            raise _uneven_columns(specs)
        labels = [label for label in (*spec.labels, source, target) if label]
        content = read_file(path, encoding, is_alone=len(paths) == 1)
        if not content:
            raise InputError(f"{path}: is empty. Give a file that holds sentences.")
        if isinstance(content, Grid):
            if waiting:
                break
            table = to_table(
                content, path, names=spec.names, labels=labels, min_width=len(spec.labels), keep_places=keep_places
            )
            yield _table_part(table, spec, source, target)
        elif waiting:
            yield _aligned_part([waiting, (path, content)], spec)
            waiting = None
        else:
            waiting = path, content
    if waiting:
        raise InputError(
            f"{waiting[0]}: is plain text with no file of translations after it. Give line-aligned files two by two, "
            "source first; or put a tab between source and target; or, for CSV, end the name in .csv."
        )


def _aligned_part(files: list[tuple[str | Path, Sequence[str]]], spec: ColumnSpec) -> _Part:
    (first_path, first_lines), (second_path, second_lines) = files
    count = min(len(first_lines), len(second_lines))
    surplus = max(first_lines, second_lines, key=len)[count:]
    if any(map(str.strip, surplus)):
        raise InputError(
            f"{first_path} has {counted(len(first_lines), 'line')} but {second_path} has {len(second_lines):,}. "
            "Line-aligned files need one line for each sentence, in the same order."
        )
    name = f"{first_path} and {second_path}"
    columns = [Column(index, language_of_file(unpacked_name(path))) for index, (path, _) in enumerate(files)]
    if len(spec.labels) == 2 and not spec.names:
        columns = spec.apply(columns, name)
    first, second = (_Side(Path(path).name, lines[:count], c) for (path, lines), c in zip(files, columns, strict=True))
    notes = [f"skipped {counted(len(surplus), 'blank line')} at the end"] if surplus else []
    return _Part(name, (first, second), f"aligned text, {counted(count, 'line')}", notes)


def _table_part(table: Table, spec: ColumnSpec, source: str | None, target: str | None) -> _Part:
    if not table.rows:
        raise InputError(f"{table.path}: has no rows of data. Give a file that holds sentence pairs.")
    a, b = pick_columns(table, spec, source, target)
    if not (a.language or b.language):
        a, b = _label_by_file_name(table, a, b)
    names = [repr(name) if name else f"column {n}" for n, name in enumerate(table.header or [""] * table.width, 1)]
    synonyms = table.grid.synonyms or [{}] * table.width
    first, second = (
        _Side(names[c.index], spooled(row[c.index] for row in table.rows), c, synonyms[c.index]) for c in (a, b)
    )
    ignored = [name for index, name in enumerate(names) if index not in (a.index, b.index)]
    notes = [
        f"{verb} {', '.join(items)}" for verb, items in (("skipped", table.skipped), ("ignored", ignored)) if items
    ]
    summary = f"{Path(table.path).name}: {table.grid.format}, {counted(len(table.rows), 'row')}"
    return _Part(table.path, (first, second), summary, notes, bool(table.languages), is_table=True)


def _label_by_file_name(table: Table, a: Column, b: Column) -> tuple[Column, Column]:
    """Give two unlabelled columns the languages in the file's name: source first under a header, else left to right."""
    name = unpacked_name(table.path)
    if languages := languages_of_table(name):
        is_reversed = table.header and (a.role == "target" or b.role == "source")
        for_a, for_b = languages[::-1] if is_reversed else languages
        return replace(a, language=for_a), replace(b, language=for_b)
    return a, b


def _sample(source: _Side, target: _Side) -> list[Pair]:
    step = len(source.texts) // _SAMPLE_ROWS + 1
    return [(source.texts[row], target.texts[row]) for row in range(0, len(source.texts), step)]


def _by_evidence(part: _Part, source: str | None, target: str | None) -> tuple[_Part, tuple[_Side, _Side]]:
    """Return unlabelled sides in their order, unless their text shows that the languages are the other way round."""
    first, second = part.sides
    if not (source or target) or same_language(source, target):
        return part, part.sides
    sample = _sample(first, second)
    # Tatoeba's `fra.txt` has English first, but a list of words with that name may well not.
    is_named = part.is_table and same_language(language_of_file(unpacked_name(part.name)), source)
    found = signs([a for a, _ in sample], [b for _, b in sample], is_named and same_language(target or "en", "en"))
    ahead, back = (list(map(fits, found, way)) for way in ((source, target), (target, source)))
    shown = " and ".join(f"{side.name} is {sign}" for side, sign in zip(part.sides, found, strict=True) if sign)
    if False in ahead and False in back:
        raise InputError(
            f"{part.name}: {shown}, but {source or 'any language'} to {target or 'any language'} is wanted. "
            "Check --source, --target and the file, or name its languages with --columns."
        )
    if False not in back and (False in ahead or back.count(True) > ahead.count(True)):
        return replace(part, notes=[f"turned round, as {shown}", *part.notes]), (second, first)
    if is_named and True not in ahead and False not in back:
        message = (
            f"{part.name}: its columns name no language, so the first is taken to be {source}. "
            f"If {source} is the second, as in Tatoeba's files, say so: --columns en,{source}."
        )
        warnings.warn(message, WordferryWarning, stacklevel=2)
    return part, part.sides


def _how_to_turn(part: _Part, source: _Side, target: _Side) -> str:
    if not part.is_table and source.column.index == 0:
        return f"Give {target.name} before {source.name}"
    roles = {source.column.index: "target", target.column.index: "source"}
    return f"Add --columns {','.join(roles.get(index, '-') for index in range(max(roles) + 1))}"


def _orient(part: _Part, source: str | None, target: str | None, *, is_fixed: bool) -> tuple[_Side, _Side]:
    """Return the sides as (source, target): as their roles or their order have it, unless the languages say no."""
    first, second = part.sides
    if first.column.role != second.column.role and (first.column.role == "target" or second.column.role == "source"):
        first, second = second, first

    def fit(sides: tuple[_Side, _Side]) -> int:
        return _agreement(sides[0].column.language, source) + _agreement(sides[1].column.language, target)

    best = (first, second) if is_fixed else max((first, second), (second, first), key=fit)
    if fit(best) < 0:
        found = " to ".join(side.column.language or "any language" for side in (first, second))
        raise InputError(
            f"{part.name}: labelled {found}, but {source or 'any language'} to {target or 'any language'} is wanted. "
            "Check --source, --target and the other files, or correct the file name or header."
        )
    return best


def _agreement(found: str | None, wanted: str | None) -> int:
    """Score a label: a contradiction outweighs any match, and an exact match tells pt-BR from pt-PT."""
    if not found or not wanted:
        return 0
    return 2 if found.casefold() == wanted.casefold() else 1 if same_language(found, wanted) else -3
