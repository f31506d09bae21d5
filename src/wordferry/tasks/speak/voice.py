"""A voice, whichever network it has."""

import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import langcodes
import numpy as np
import regex

from wordferry.audio.reading import Samples
from wordferry.audio.writing import write_wav
from wordferry.backends.batches import PACE
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.files import new_file, writing
from wordferry.core.progress import counted
from wordferry.core.spool import TEMPORARY
from wordferry.simd.arrays import Array
from wordferry.text.checking import check_strings
from wordferry.text.languages import base_language
from wordferry.text.sentences import split_long, split_sentences
from wordferry.text.units import pattern

_PAUSE = 0.25  # seconds after a sentence
_UNSEEN = pattern(r"[\p{Cc}\ufeff]")  # eSpeak would stop at a null
_MIXED_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}


class NothingToSayError(InputError):
    """Its message lacks the name of the file, which a voice does not know."""


class Voice:
    """Its `rate` is the samples in a second."""

    task = "speak"
    report: Any = None

    def __init__(
        self,
        say: Callable[[str], Array],
        rate: int,
        language: str | None,
        longest: int,
        config: ModelConfig | None = None,
    ) -> None:
        """`say` takes a sentence of at most `longest` characters."""
        self.say, self.rate, self.language, self.config, self._longest = say, rate, language, config, longest

    def speak(self, text: str | Iterable[str], out: str | Path | None = None) -> Samples | None:
        """Write a WAV file; or without `out`, return the samples and their rate. Several texts follow each other."""
        if out is None:
            return Samples(np.concatenate(list(self.stream(text))), self.rate)
        with new_file(Path(out)) as file:
            self.write(text, file)
        return None

    def write(self, text: str | Iterable[str], file: IO[bytes]) -> None:
        """A WAV file. It begins with its length, so it is first made in a temporary one."""
        with tempfile.TemporaryFile() as whole:
            with writing(TEMPORARY):
                write_wav(whole, self.stream(text), self.rate)
                whole.seek(0)
            shutil.copyfileobj(whole, file)

    def stream(self, text: str | Iterable[str]) -> Iterator[Array]:
        """The samples of each sentence as soon as they are made, and the pauses between."""
        is_first, skipped, foreign = True, [], _foreign_letters(self.language)
        for number, part in self._sentences(text):
            if foreign and 2 * len(foreign.findall(part)) > sum(map(str.isalpha, part)):
                skipped.append(number)
                continue
            with PACE.get().turn():
                samples = self.say(part)
            yield from [np.zeros(int(_PAUSE * self.rate), np.float32)] * (not is_first)
            yield samples
            is_first = False
        cause = f"in a script that this voice of {self.language} cannot read"
        if is_first and skipped:
            raise NothingToSayError(f"The text is {cause}. Choose a voice of its language.")
        if is_first:
            raise NothingToSayError("The text has no words to speak. Give one that has some.")
        if skipped:
            message = f"Left out {counted(len(skipped), 'sentence')} {cause}, the first on line {skipped[0]}."
            warnings.warn(message, WordferryWarning, stacklevel=2)

    def _sentences(self, text: str | Iterable[str]) -> Iterator[tuple[int, str]]:
        """With the number of each one's line."""
        for number, given in enumerate(text.split("\n") if isinstance(text, str) else text, 1):
            check_strings([given], number)
            line = _UNSEEN.sub(" ", given)
            for sentence in split_sentences(line, base_language(self.language)):
                parts = (line[a:b] for a, b in split_long(line, *sentence, lambda part: len(part) / self._longest))
                yield from ((number, part) for part in parts if any(map(str.isalnum, part)))


def _foreign_letters(language: str | None) -> Any:
    """A pattern of those that eSpeak would only name, as in "Chinese letter". Latin ones are read in any language."""
    with suppress(ValueError, regex.error):  # its language or its script is not a known one
        if language and (script := langcodes.get(language).maximize().script):
            names = f"Zyyy Latn {_MIXED_SCRIPTS.get(script, script)}".split()
            return pattern(r"[^\P{L}" + "".join(rf"\p{{Script={name}}}" for name in names) + "]")
    return None
