"""Read recordings with their transcripts: a table of `audio` and `text`, or a LibriSpeech folder."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from wordferry.audio.reading import is_sound_name
from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import spooled
from wordferry.corpus.guessing import SOUNDS
from wordferry.corpus.pairs import Pair
from wordferry.corpus.records import Roles, read_table, records_in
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
    read = records_in(table := read_table(path, _ROLES, columns, encoding), _ROLES, columns)
    turn = -1 if not any(read.names) and not columns and any(is_sound_name(x.strip()) for _, x in read.pairs) else 1
    rows = (pair[::turn] for pair in read.pairs)
    return ((sound_path(name, path, table.line_of), " ".join(text.split())) for name, text in rows), read.description


def _folder(folder: Path, encoding: str | None) -> tuple[Iterator[Pair], str]:
    if not (lists := sorted(folder.rglob("[!.]*.trans.txt"))):
        raise InputError(f"{folder}: has no files such as 84-121123.trans.txt. Give a table of audio and text instead.")
    pairs = spooled(chain.from_iterable(_transcripts(file, encoding) for file in lists))
    return iter(pairs), f"{folder.name}: LibriSpeech, {counted(len(pairs), 'recording')}"


def _transcripts(file: Path, encoding: str | None) -> Iterator[Pair]:
    rows = [" ".join(line.split()).partition(" ") for line in read_lines(file, encoding)]
    names = [name for name, _, _ in rows]
    return ((sound_path(name, file, lambda x: names.index(x) + 1), text) for name, _, text in rows if name)
