"""What a user may give a translator besides the text: a glossary, a translation memory, patterns to protect."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.tasks.translate.guard.context import Memory, memory_key

if TYPE_CHECKING:
    from wordferry.text.glossary import Glossary

File = str | os.PathLike[str]
Entries = File | Sequence[File] | Mapping[str, Any]
Stamps = tuple[tuple[Path, object], ...]  # files, each with what shows that it has changed
Pairs = list[tuple[str, str]]


def glossary_from(given: Entries | Glossary, source: str | None, target: str | None) -> Glossary:
    from wordferry.text.glossary import Glossary

    if isinstance(given, Glossary):
        return given
    return Glossary(given) if isinstance(given, Mapping) else _read_glossary(_stamps(given), source, target)[0]


def check_direction(
    given: Entries | Glossary, source: str | None, target: str | None, texts: Sequence[str], may_refuse: bool = True
) -> None:
    """A glossary without a header is the wrong way round if the texts have its translations, and none of its terms."""
    from wordferry.tasks.translate.aid_files import header_remedy
    from wordferry.text.glossary import Glossary

    def found(terms: Glossary) -> Iterable[str]:
        return (text[x.start : x.end].lower() for text in texts if terms.may_occur(text) for x in terms.find(text))

    if isinstance(given, Glossary | Mapping):
        return
    unsure = _read_glossary(_stamps(given), source, target)[1]
    for path, (first, second) in list(unsure.items()):
        if any(found(first)):
            unsure.pop(path, None)  # for good: a later call may bring one sentence, and that in the other language
        elif words := set(found(second)):
            message = (
                f"{path}: seems to be the wrong way round, as the text has {min(words)!r} from its second column and "
                f"nothing from its first. {header_remedy(source, target)}"
            )
            if may_refuse and len(words) > 1:  # one may be a word of both languages
                raise InputError(message)
            warnings.warn(message, WordferryWarning, stacklevel=2)


def memory_from(given: Entries, source: str | None, target: str | None) -> Memory:
    if isinstance(given, Mapping):
        return _memory(("", a, b) for a, b in given.items())
    return _read_memory(_stamps(given), source, target)


def patterns_from(given: str | Sequence[str]) -> list[re.Pattern[str]]:
    try:
        return list(map(re.compile, [given] if isinstance(given, str) else given))
    except re.error as error:
        raise SettingsError(f"--keep {error.pattern!r}: {error}. Write it as a regular expression.") from None


def _stamps(files: File | Sequence[File]) -> Stamps:
    paths = map(Path, [files] if isinstance(files, str | os.PathLike) else files)
    return tuple((x, x.is_file() and ((stat := x.stat()).st_ino, stat.st_size, stat.st_mtime_ns)) for x in paths)


@lru_cache(8)
def _read_glossary(
    files: Stamps, source: str | None, target: str | None
) -> tuple[Glossary, dict[Path, tuple[Glossary, Glossary]]]:
    """Also the two columns of each file that does not say which way its pairs go."""
    from wordferry.tasks.translate.aid_files import read_terms
    from wordferry.text.glossary import Glossary

    read = {path: read_terms(path, source, target) for path, _ in files}
    unlabelled = {}
    for path, (pairs, is_labelled) in read.items():
        if not is_labelled:
            pairs = [(a, b) for a, b in pairs if b.strip() and a.strip().casefold() != b.strip().casefold()]
            unlabelled[path] = Glossary(pairs), Glossary((b, a) for a, b in pairs)
    return Glossary(pair for pairs, _ in read.values() for pair in pairs), unlabelled


@lru_cache(4)
def _read_memory(files: Stamps, source: str | None, target: str | None) -> Memory:
    from wordferry.tasks.translate.aid_files import read_units

    return _memory(unit for path, _ in files for unit in read_units(path, source, target))


def _memory(units: Iterable[tuple[str, str, str]]) -> Memory:
    memory: dict[str, Pairs] = {}
    for context, a, b in units:
        if a.strip() and b.strip():
            entries = memory.setdefault(memory_key(a), [])
            if (entry := (context, b.strip())) in entries:
                entries.remove(entry)
            entries.append(entry)
    return memory
