"""A voice, whichever network it has."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from wordferry.audio.reading import Samples
from wordferry.audio.writing import write_wav
from wordferry.backends.batches import PACE
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError
from wordferry.core.files import new_file, writing
from wordferry.core.spool import TEMPORARY
from wordferry.simd.arrays import Array
from wordferry.text.checking import check_strings
from wordferry.text.languages import base_language
from wordferry.text.sentences import split_long, split_sentences

_PAUSE = 0.25  # seconds after a sentence


class Voice:
    """Attributes:
    rate: its samples a second.
    """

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
        is_first = True
        for number, line in enumerate(text.split("\n") if isinstance(text, str) else text, 1):
            check_strings([line], number)
            for sentence in split_sentences(line, base_language(self.language)):
                for start, end in split_long(line, *sentence, lambda part: len(part) / self._longest):
                    if any(map(str.isalnum, part := line[start:end])):
                        with PACE.get().turn():
                            samples = self.say(part)
                        yield from [np.zeros(int(_PAUSE * self.rate), np.float32)] * (not is_first)
                        yield samples
                        is_first = False
        if is_first:
            raise InputError("The text has no words to speak. Give one that has some.")
