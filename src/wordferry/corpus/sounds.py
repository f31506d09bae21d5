"""Read recordings with their transcripts: a table of `audio` and `text`, or a LibriSpeech folder."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from wordferry.audio.reading import is_sound_name
from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.guessing import SOUNDS
from wordferry.corpus.pairs import Pair
from wordferry.corpus.records import Roles, read_records
from wordferry.corpus.texts import Files, Texts, sound_path
from wordferry.text.lines import read_lines

_ROLES: Roles = tuple(SOUNDS.split()), ("text", "sentence", "transcript", "transcription", "raw_transcription")


def read_spoken(paths: Files, columns: str | None, encoding: str | None) -> Texts:
    """Each pair is the path of a recording, and what is said in it."""
    parts = [_folder(Path(x), encoding) if Path(x).is_dir() else _table(Path(x), columns, encoding) for x in paths]
    pairs = spooled(chain.from_iterable(pairs for pairs, _ in parts))
    return Texts(pairs, None, None, [description for _, description in parts], are_sounds=True)


def _table(path: Path, columns: str | None, encoding: str | None) -> tuple[Iterator[Pair], str]:
    if is_sound_name(path):
        raise InputError(
            f"{path}: is one recording. Give a table with the columns audio and text, or a LibriSpeech folder."
        )
    read = read_records(path, _ROLES, columns, encoding)
    turn = -1 if not any(read.names) and not columns and any(is_sound_name(x.strip()) for _, x in read.pairs) else 1
    rows = (pair[::turn] for pair in read.pairs)
    return ((_located(name, path), " ".join(text.split())) for name, text in rows), read.description


def _folder(folder: Path, encoding: str | None) -> tuple[Iterator[Pair], str]:
    if not (lists := sorted(folder.rglob("[!.]*.trans.txt"))):
        raise InputError(f"{folder}: has no files such as 84-121123.trans.txt. Give a table of audio and text instead.")
    lines = [
        (file, *" ".join(line.split()).partition(" ")[::2])
        for file in lists
        for line in read_lines(file, encoding)
        if line.strip()
    ]
    pairs = ((_located(name, file), text) for file, name, text in lines)
    return pairs, f"{folder.name}: LibriSpeech, {counted(len(lines), 'recording')}"


def _located(name: str, table: Path) -> str:
    """LibriSpeech and LJSpeech leave the ending out."""
    for ending in () if is_sound_name(name.strip()) else (".flac", ".wav"):
        with suppress(InputError):
            return sound_path(name.strip() + ending, table)
    return sound_path(name, table)
