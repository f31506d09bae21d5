"""An embedder: a vector for a text or for each of its words, and searches with them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError
from wordferry.corpus.texts import joined
from wordferry.simd.arrays import Array
from wordferry.tasks.embed.nearest import mutual_pairs, nearest, unit
from wordferry.tasks.understanding.inputs import blocks, for_each
from wordferry.text.checking import check_strings

MARGIN = 1.06  # as in CCMatrix (Schwenk et al., 2021)
ByWord = Callable[[Sequence[list[list[str]]]], list[Array]]


class Match(NamedTuple):
    index: int  # type: ignore[assignment]
    cosine: float
    text: str


class MinedPair(NamedTuple):
    source: str
    target: str
    margin: float


class WordsInContext(NamedTuple):
    words: list[str]
    vectors: Array  # (words, width)


class Embedder:
    task = "embed"
    report: Any = None

    def __init__(
        self, config: ModelConfig, vectors: Callable[[list[str]], Array], by_word: ByWord | None = None
    ) -> None:
        self.config, self._vectors, self._by_word = config, vectors, by_word
        self._features: int = getattr(config.model, "features", config.model.width)
        self.width: int = getattr(config.model, "dense", 0) or self._features

    def embed(self, text: str | Iterable[str]) -> Array:
        """(width,) for a string, and (texts, width) for several, in float32. An empty text gives zeros."""
        check_strings(texts := [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text))
        found, texts = np.zeros((len(texts), self.width), np.float32), list(map(joined, texts))
        for rows in blocks(i for i, one in enumerate(texts) if one):
            vectors = self._vectors([texts[i] for i in rows])
            found[rows] = unit(vectors) if self.config.reading.normalises else vectors
        return found[0] if isinstance(text, str) else found

    def embed_words(self, text: str | Iterable[str]) -> Any:
        """The `WordsInContext` of a text of any length; or a list with those of each of several."""
        from wordferry.text.words import WORD

        if not (by_word := self._by_word):
            raise SettingsError("This model has no state for each word. Use an encoder, or the recipe elmo.")

        def run(texts: list[str]) -> Iterable[WordsInContext]:
            words = list(map(WORD.findall, texts))
            found = iter(by_word([[its] for its in words if its]))
            return [WordsInContext(x, next(found) if x else np.zeros((0, self._features), np.float32)) for x in words]

        return for_each(text, run)

    def index(self, lines: Iterable[str]) -> "Index":
        """Embed lines once, for many searches."""
        return Index(self, list(lines))

    def search(self, query: str | Iterable[str], lines: Iterable[str], *, top: int = 5) -> Any:
        """`Index.search` among these lines."""
        return self.index(lines).search(query, top=top)

    def mine(self, sources: Iterable[str], targets: Iterable[str], *, margin: float = MARGIN) -> list[MinedPair]:
        """The lines that are each other's best match by at least this ratio margin, the surest first."""
        a, b = (list(filter(str.strip, dict.fromkeys(lines))) for lines in (sources, targets))
        found = mutual_pairs(unit(self.embed(a)), unit(self.embed(b)))
        return sorted((MinedPair(a[i], b[j], x) for i, j, x in found if x >= margin), key=lambda pair: -pair.margin)


class Index:
    def __init__(self, model: Embedder, lines: list[str]) -> None:
        vectors = unit(model.embed(lines))
        self._model, self._lines, self._rows = model, lines, np.flatnonzero(vectors.any(axis=1))
        self._vectors = vectors[self._rows]

    def search(self, query: str | Iterable[str], *, top: int = 5) -> Any:
        """A query's best `Match`es, the nearest first; or a list with those of each of several."""
        if top < 1:
            raise SettingsError(f"--top must be at least 1, not {top}.")

        def run(queries: list[str]) -> Iterable[list[Match]]:
            vectors = unit(self._model.embed(queries))
            for vector, rows, cosines in zip(vectors, *nearest(vectors, self._vectors, top), strict=True):
                found = zip(self._rows[rows].tolist(), cosines.tolist(), strict=True)
                yield [Match(row, cosine, self._lines[row]) for row, cosine in found] if vector.any() else []

        return for_each(query, run)
