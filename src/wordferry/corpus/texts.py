"""Read texts, with or without labels: a table's columns, the lines of a file, or the files in a folder."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

from wordferry.audio.reading import is_sound_name
from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.reading import APART
from wordferry.core.spool import spooled
from wordferry.corpus.grid import Grid
from wordferry.corpus.guessing import LABELS, SCORES, find_columns
from wordferry.corpus.pairs import Corpus, Pair
from wordferry.corpus.table import is_table_name, read_file
from wordferry.text.compression import unpacked_name
from wordferry.text.lines import read_lines, stream_lines

Files = Sequence[str | Path]
_PAGES = ".html", ".htm", ".xhtml"
_LITTER = re.compile(r"\..*|__MACOSX|thumbs\.db|desktop\.ini", re.IGNORECASE)
_PARTS = "train", "training", "test", "dev", "val", "validation"


@dataclass(frozen=True)
class Texts(Corpus):
    """Each pair is a text, or two with APART between them; and its label or score as written, or nothing."""

    are_pairs: bool = False
    are_pages: bool = False  # saved from the web
    heading: str = ""  # of the labels
    are_sounds: bool = False  # each text is the path of a recording


def joined(*texts: str) -> str:
    """Empty if one of them is."""
    parts = [text.replace(APART, " ").replace("\0", "").strip() for text in texts]
    return APART.join(parts) if all(parts) else ""


def sound_path(name: str, table: str | Path, line_of: Callable[[str], int]) -> str:
    """A relative one starts from the table's folder, or from the folder of clips beside it."""
    if not (given := name.strip().replace("\\", "/")):
        return ""
    endings = [""] if is_sound_name(given) else [".flac", ".wav", ""]  # LibriSpeech and LJSpeech leave them out
    for ending, folder in product(endings, ("", "clips", "wavs")):
        path = Path(table).parent / folder / (given + ending)
        if os.path.isfile(path):  # noqa: PTH113  Path's raises for a long name
            return str(path)
    raise InputError(
        f"{table}:{line_of(name)}: the recording {given!r:.100} is missing. Give its path from the folder of this file."
    )


def read_labelled(paths: Files, columns: str | None, encoding: str | None) -> Texts:
    """Tables; a folder with one for each label; or a text file or a folder for each label."""
    labels = _labels_of(paths)
    return _together(
        [_read(x, LABELS, columns, encoding, label) for x, label in zip(paths, labels, strict=True)], paths
    )


def read_texts(paths: Files, columns: str | None, encoding: str | None) -> Texts:
    """Single texts; or pairs, with any score."""
    return _together([_read(path, SCORES, columns, encoding, None) for path in paths], paths)


def _together(parts: Sequence[Texts], paths: Files) -> Texts:
    if not parts:
        raise InputError("No corpus was given. Name a file or a folder.")
    if odd := [
        path
        for path, part in zip(paths, parts, strict=True)
        if (part.are_pairs, part.are_sounds) != (parts[0].are_pairs, parts[0].are_sounds)
    ]:
        raise InputError(
            f"{odd[0]}: only one of this and {paths[0]} has pairs of texts, or recordings. Give files of one kind."
        )
    pairs, descriptions = spooled(chain.from_iterable(x.pairs for x in parts)), [x.descriptions[0] for x in parts]
    return replace(parts[0], pairs=pairs, descriptions=descriptions, are_pages=any(x.are_pages for x in parts))


def _read(path: str | Path, values: str, columns: str | None, encoding: str | None, label: str | None) -> Texts:
    """`label` is None where none is needed, and else that of texts that have no other."""
    name, is_page = Path(path).name, unpacked_name(path).lower().endswith(_PAGES)
    if Path(path).is_dir() or is_page:
        files = list(files_in(Path(path), label)) if not is_page else [(Path(path), label or "")]
        if label is not None and (sounds := [(str(file), its) for file, its in files if is_sound_name(file)]):
            return Texts(sounds, None, None, [f"{name}: {counted(len(sounds), 'recording')}"], are_sounds=True)
        lines = ((read_lines(file, encoding if is_page else own_encoding(file, encoding)), its) for file, its in files)
        pairs = spooled((joined("\n".join(text)), its) for text, its in lines)
        are_pages = any(unpacked_name(file).lower().endswith(_PAGES) for file, _ in files)
        return Texts(pairs, None, None, [f"{name}: {counted(len(files), 'file')}"], are_pages=are_pages)
    if not isinstance(content := read_file(path, encoding), Grid):
        if label == "":
            raise InputError(
                f"{path}: has no labels. Give a table with the columns label and text, a folder for each label, "
                "or a text file for each."
            )
        label = label and _check_label(label, path)
        pairs = spooled((text, label or "") for text in map(joined, content) if text)
        return Texts(pairs, None, None, [f"{name}: {counted(len(pairs), 'line')}{f' of {label!r}' * bool(label)}"])
    try:
        found = find_columns(content, path, values, columns, needs_value=label is not None)
    except InputError:
        if not label or len((found := find_columns(content, path, values, columns, False)).texts) > 1:
            raise
        label = _check_label(label, path)  # it has only texts

    def example(row: list[str]) -> Pair:
        value = (label or "") if found.value is None else row[found.value].strip()
        return joined(*(row[i] for i in found.texts)), value

    pairs = spooled(map(example, found.table.rows))
    are_sounds = label is not None and all(is_sound_name(x) for x, _ in pairs if x) and any(x for x, _ in pairs)
    if are_sounds:
        pairs = spooled((sound_path(text, path, found.table.line_of), its) for text, its in pairs)
    return Texts(pairs, None, None, [found.description], len(found.texts) == 2, False, found.heading, are_sounds)


def files_in(folder: Path, label: str | None) -> Iterator[tuple[Path, str]]:
    """With the label of each: that of the folder, or else the name of the one below it."""
    found = False
    for parent, folders, names in os.walk(folder, onerror=_unreadable):
        of_pages = {f"{Path(name).stem}_files" for name in names if name.lower().endswith(_PAGES)}
        folders[:] = sorted(x for x in folders if not _LITTER.fullmatch(x) and x not in of_pages)
        below = Path(parent).relative_to(folder).parts
        for name in sorted(x for x in names if not _LITTER.fullmatch(x)) if below or label != "" else ():
            if is_table_name(name) and not unpacked_name(name).lower().endswith((".xml", ".sgm")):
                raise InputError(
                    f"{Path(parent, name)}: is not a plain text or a page. Name a table itself, not its folder."
                )
            found = True
            yield Path(parent, name), "" if label is None else _check_label(label or below[0], folder)
    if not found:
        remedy = "Give it a folder of files for each label." if label == "" else "Name a folder that has some."
        raise InputError(f"{folder}: has no texts{' in folders' * (label == '')}. {remedy}")


def own_encoding(file: Path, encoding: str | None) -> str | None:
    """The files of a folder may differ, and `encoding` is for those that are not UTF-8."""
    with suppress(InputError):
        # ISO-2022 and UTF-16 can pass for ASCII.
        if encoding and False in set(map(str.isascii, chain.from_iterable(stream_lines(file)))):
            return None
    return encoding


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be read ({error.strerror}). Check the folder.")


def _labels_of(paths: Files) -> list[str]:
    """The part of each name that the others lack, as "pos" of reviews.pos.txt; or else its stem, or its folder."""
    whole = [Path(path).resolve() for path in paths]
    names = [re.split(r"(?<=[^._ -])[._ -]+", unpacked_name(path)) for path in whole]
    own = [" ".join(part for part in parts if not all(part in other for other in names)) for parts in names]
    ways = own, [Path(unpacked_name(path)).stem for path in whole], [path.parent.name for path in whole]
    return next((labels for labels in ways if all(labels) and len(set(labels)) > 1), [""] * len(paths))


def _check_label(label: str, path: str | Path) -> str:
    if label.lower() in _PARTS:
        raise InputError(
            f"{path}: {label!r} names a part of a corpus, not a label. Give only the folder or the table to train on."
        )
    return label
