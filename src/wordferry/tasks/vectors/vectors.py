"""Word vectors, and what can be asked of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.extras import needs
from wordferry.core.files import new_file
from wordferry.core.printing import as_bytes
from wordferry.simd.arrays import Array
from wordferry.tasks.embed.nearest import nearest, unit

NGRAMS = {"min_n": 3, "max_n": 6}  # of fastText
MOST_PLOTTED = 500
_PLOTTED = slice(100, 200)  # by frequency
_STARTING_SIZE = 2.0  # times that of a network's random embeddings


class WordVectors:
    """Attributes:
    words: in the order of the rows of `table`, (words, width); for a model of ours, the most frequent first.
    """

    task = "vectors"
    report: Any = None

    def __init__(
        self,
        ids: dict[str, int],
        table: Array,
        config: ModelConfig | None = None,
        prepare: Callable[[str], str] = str.lower,
        ngrams: Array | None = None,
    ) -> None:
        self.words, self.table, self.config = list(ids), table, config
        self._ids, self._prepare, self._ngrams = ids, prepare, ngrams

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: str) -> Array:
        """fastText makes one for any word."""
        if (row := self.find(word)) is not None:
            return self.table[row]
        if self._ngrams is None or not word.strip():
            raise InputError(f"The vectors lack the word {word!r}. Try another, or train with --recipe fasttext.")
        with needs("gensim", "A vector for an unknown word"):
            from gensim.models.fasttext import ft_ngram_hashes
        rows = ft_ngram_hashes(self._prepare(word), *NGRAMS.values(), len(self._ngrams))
        return self._ngrams[rows].sum(axis=0) / max(len(rows), 1)

    def find(self, word: str) -> int | None:
        """Its row: as it is written, or else as the corpus was prepared. The words of a phrase are joined by _."""
        spellings = ("_".join(way(word).split()) for way in (str, self._prepare, str.lower))
        return next((self._ids[spelling] for spelling in spellings if spelling in self._ids), None)

    @cached_property
    def units(self) -> Array:
        return unit(self.table)

    def similarity(self, first: str, second: str) -> float:
        return float(unit(self[first]) @ unit(self[second]))

    def nearest(self, word: str, *, top: int = 10) -> list[tuple[str, float]]:
        """Other words, with their cosines."""
        return self._around(self[word], [word], top)

    def analogy(self, a: str, b: str, c: str, *, top: int = 10) -> list[tuple[str, float]]:
        """The words that are to c as b is to a."""
        return self._around(unit(self[b]) - unit(self[a]) + unit(self[c]), [a, b, c], top)

    def _around(self, vector: Array, given: Sequence[str], top: int) -> list[tuple[str, float]]:
        if top < 1:
            raise SettingsError(f"--top must be at least 1, not {top}.")
        ((rows,), (cosines,)) = nearest(unit(vector)[None], self.units, top + len(given))
        known = [*map(self.find, given)]
        return [(self.words[i], x) for i, x in zip(rows.tolist(), cosines.tolist(), strict=True) if i not in known][
            :top
        ]

    def svg(self, words: Iterable[str] = ()) -> str:
        """These words on their two principal axes. By default, frequent ones."""
        from wordferry.drawing.scatter import scatter

        shown = list(dict.fromkeys(words)) or self.words[_PLOTTED] or self.words
        if len(shown) > MOST_PLOTTED:
            raise SettingsError(f"A plot has room for {MOST_PLOTTED} words, not {len(shown):,}. Name fewer.")
        return scatter(_principal(unit(np.array([self[word] for word in shown])), 2), shown)

    def save(self, path: str | Path) -> None:
        """In word2vec's text format."""
        with new_file(Path(path)) as stream:
            stream.writelines(as_bytes([line]) for line in self.lines())

    def lines(self) -> Iterator[str]:
        yield f"{len(self)} {self.table.shape[1]}"
        form = " %.7g" * self.table.shape[1]
        yield from (word + form % tuple(row.tolist()) for word, row in zip(self.words, self.table, strict=True))

    def fill(self, embeddings: Array, words: Sequence[str]) -> int:
        """Put the vectors of these words in their rows, scaled and cut to fit, and return how many there are."""
        rows = {row: found for row, word in enumerate(words) if (found := self.find(word)) is not None}
        if len(rows) > 1:
            vectors = _principal(self.units[list(rows.values())], embeddings.shape[1])
            embeddings[list(rows)] = vectors * _STARTING_SIZE * embeddings.std() / max(vectors.std(), 1e-9)
        return len(rows)


def _principal(vectors: Array, count: int) -> Array:
    """(rows, count) their coordinates on the axes along which they differ most, and zeros beyond those."""
    centred = vectors - vectors.mean(axis=0)
    found = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -count - 1 : -1]
    return np.pad(found, ((0, 0), (0, count - found.shape[1])))
