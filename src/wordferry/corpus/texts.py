"""Read texts, with or without labels: a table's columns, the lines of a file, or the files in a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.reading import APART
from wordferry.core.spool import spooled
from wordferry.corpus.grid import Grid
from wordferry.corpus.guessing import LABELS, SCORES, find_columns
from wordferry.corpus.pairs import Corpus, Pair
from wordferry.corpus.table import read_file
from wordferry.text.compression import unpacked_name
from wordferry.text.lines import read_lines

Files = Sequence[str | Path]
_PAGES = ".html", ".htm", ".xhtml"
_LITTER = re.compile(r"\..*|__MACOSX|thumbs\.db|desktop\.ini|.*_files", re.IGNORECASE)  # a saved page has the last


@dataclass(frozen=True)
class Texts(Corpus):
    """Each pair is a text, or two with APART between them; and its label or score as written, or nothing."""

    are_pairs: bool = False
    are_pages: bool = False  # saved from the web
    heading: str = ""  # of the labels


def joined(*texts: str) -> str:
    """Empty if one of them is."""
    parts = [text.replace(APART, " ").strip() for text in texts]
    return APART.join(parts) if all(parts) else ""


def read_labelled(paths: Files, columns: str | None, encoding: str | None) -> Texts:
    """Tables; a folder with one for each label; or a text file or a folder for each label."""
    return _together([_read(path, LABELS, columns, encoding, _label_of(path, paths)) for path in paths], paths)


def read_texts(paths: Files, columns: str | None, encoding: str | None) -> Texts:
    """Single texts; or pairs, with any score."""
    return _together([_read(path, SCORES, columns, encoding, None) for path in paths], paths)


def _together(parts: Sequence[Texts], paths: Files) -> Texts:
    if not parts:
        raise InputError("No corpus was given. Name a file or a folder.")
    if odd := [path for path, part in zip(paths, parts, strict=True) if part.are_pairs != parts[0].are_pairs]:
        raise InputError(f"{odd[0]}: only one of this and {paths[0]} has pairs of texts. Give files of one kind.")
    pairs, descriptions = spooled(chain.from_iterable(x.pairs for x in parts)), [x.descriptions[0] for x in parts]
    return replace(parts[0], pairs=pairs, descriptions=descriptions, are_pages=any(x.are_pages for x in parts))


def _read(path: str | Path, values: str, columns: str | None, encoding: str | None, label: str | None) -> Texts:
    """`label` is None where none is needed, and else that of texts that have no other."""
    name, is_page = Path(path).name, unpacked_name(path).lower().endswith(_PAGES)
    if Path(path).is_dir() or is_page:
        files = list(_files(Path(path), label)) if not is_page else [(Path(path), label or "")]
        pairs = spooled((joined("\n".join(read_lines(file, encoding))), its) for file, its in files)
        are_pages = any(unpacked_name(file).lower().endswith(_PAGES) for file, _ in files)
        return Texts(pairs, None, None, [f"{name}: {counted(len(files), 'file')}"], are_pages=are_pages)
    if not isinstance(content := read_file(path, encoding), Grid):
        if label == "":
            raise InputError(
                f"{path}: has no labels. Give a table with the columns label and text, a folder for each label, "
                "or a text file for each."
            )
        pairs = spooled((text, label or "") for text in map(joined, content) if text)
        return Texts(pairs, None, None, [f"{name}: {counted(len(pairs), 'line')}{f' of {label!r}' * bool(label)}"])
    found = find_columns(content, path, values, columns, needs_value=label is not None)

    def example(row: list[str]) -> Pair:
        return joined(*(row[i] for i in found.texts)), "" if found.value is None else row[found.value].strip()

    pairs = spooled(map(example, found.table.rows))
    return Texts(pairs, None, None, [found.description], len(found.texts) == 2, heading=found.heading)


def _files(folder: Path, label: str | None) -> Iterator[tuple[Path, str]]:
    """With the label of each: that of the folder, or else the name of the one below it."""
    found = False
    for parent, folders, names in os.walk(folder, onerror=_unreadable):
        folders[:] = sorted(x for x in folders if not _LITTER.fullmatch(x))
        below = Path(parent).relative_to(folder).parts
        for name in sorted(x for x in names if not _LITTER.fullmatch(x)) if below or label != "" else ():
            found = True
            yield Path(parent, name), "" if label is None else label or below[0]
    if not found:
        remedy = "Give it a folder of files for each label." if label == "" else "Name a folder that has some."
        raise InputError(f"{folder}: has no texts{' in folders' * (label == '')}. {remedy}")


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be read ({error.strerror}). Check the folder.")


def _label_of(path: str | Path, paths: Files) -> str:
    """The part of a file's name that the others lack, as "pos" of reviews.pos.txt; or nothing, if it is alone."""
    own, *every = (re.split(r"(?<=[^._ -])[._ -]+", unpacked_name(Path(x).resolve())) for x in (path, *paths))
    return " ".join(part for part in own if not all(part in parts for parts in every))
