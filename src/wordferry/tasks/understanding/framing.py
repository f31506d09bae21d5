"""From texts to what a reader is given."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from wordferry.backends.readers import ReaderBackend, read_all
from wordferry.bundle.config import ModelConfig
from wordferry.core.readers import Encoded
from wordferry.core.reading import APART
from wordferry.simd.arrays import Array
from wordferry.subword import Codec
from wordferry.subword.library import LibraryTokenizer
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.inputs import preparer
from wordferry.tasks.understanding.sounds import heard_in, heard_whole

Sentences = Sequence[Sequence[str]]
_CHARACTERS_A_TOKEN = 100  # no more is tokenised of a text that will be cut
_PIECES_A_WORD = 16
_CONTEXT = 128  # tokens of neighbouring sentences that are read together


class Part(NamedTuple):
    """A text, or one of a pair."""

    ids: Sequence[int]
    words: Sequence[str]  # the spelling of each, if the network reads that

    def between(self, start: int, end: int) -> "Part":
        return Part(self.ids[start:end], self.words[start:end])


class Window(NamedTuple):
    text: Encoded
    firsts: list[int]  # the first token of each word that it answers for


class Framer:
    def __init__(self, config: ModelConfig, tokenizer: Codec) -> None:
        self._rules, self._tokenizer, self._longest = config.reading, tokenizer, config.model.max_length
        self._prepare = preparer(config)
        self._spells = bool(getattr(config.model, "characters", 0))
        self._spell = str if config.task == "tag" else self._prepare  # as in training
        self._hearing = None if config.task == "speak" else config.hearing
        self._room = self._longest - len(self._rules.opening + self._rules.closing)
        self._pieces = lru_cache(200_000)(self._pieces_anew)

    def texts(self, texts: Sequence[str]) -> list[Encoded]:
        """To train on. Each is a text, two with APART between them, or the path of a recording.

        What the model has no room for is cut, from the longer of two.
        """
        if self._hearing:
            return [heard_in(path, self._hearing, self._longest) for path in texts]
        framed = []
        for first, *others in self._parts(texts, _CHARACTERS_A_TOKEN * self._longest):
            room = self._room - len(self._rules.middle) * len(others)
            first = first.between(0, max(room - sum(len(x.ids) for x in others), (room + 1) // 2))
            framed.append(self._framed(first, *(x.between(0, room - len(first.ids)) for x in others)))
        return framed

    def whole(self, texts: Sequence[str]) -> list[list[Encoded]]:
        """Like `texts`, but nothing is cut: each gets as many windows as it fills."""
        if self._hearing:
            return [list(heard_whole(path, self._hearing, self._longest)) for path in texts]
        return list(map(self._split, self._parts(texts)))

    def _parts(self, texts: Sequence[str], most_characters: int | None = None) -> list[list[Part]]:
        prepared = [[self._prepare(part)[:most_characters] for part in text.split(APART)] for text in texts]
        flat = list(chain.from_iterable(prepared))
        is_published = isinstance(tokenizer := self._tokenizer, LibraryTokenizer) and len(flat) > 1
        ids = iter(tokenizer.encode_all(flat) if is_published else map(tokenizer.encode, flat))  # type: ignore[attr-defined]
        return [[Part(next(ids), part.split() if self._spells else []) for part in its] for its in prepared]

    def _split(self, parts: Sequence[Part]) -> list[Encoded]:
        """Evenly, so that no window is too short to mean anything. Each has all of a pair's short text."""
        room, sizes = self._room - len(self._rules.middle) * (len(parts) - 1), [len(part.ids) for part in parts]
        if sum(sizes) <= room:
            return [self._framed(*parts)]
        short = sum(size for size in sizes if size <= room // 2)
        long = [size for size in sizes if size > room // 2]
        count = math.ceil(sum(long) / (room - short - (len(long) - 1)))  # two may both be rounded up

        def share(part: Part, number: int) -> Part:
            size = len(part.ids)
            return part.between(size * number // count, size * (number + 1) // count) if size in long else part

        return [self._framed(*(share(part, number) for part in parts)) for number in range(count)]

    def _framed(self, first: Part, second: Part | None = None) -> Encoded:
        rules, middle = self._rules, self._rules.middle if second else ()
        head, (ids, words) = (*rules.opening, *first.ids, *middle), second or ((), ())
        spelt: Sequence[str] = []
        if self._spells:
            spelt = [*[""] * len(rules.opening), *first.words, *[""] * len(middle), *words, *[""] * len(rules.closing)]
        return Encoded((*head, *ids, *rules.closing), len(head) if middle else 0, spelt)

    def windows(self, sentences: Sentences) -> Iterator[Window]:
        """Together they answer for every word once, in order. Those of a sentence that is too long overlap."""
        group: list[str] = []
        used, most = 0, min(_CONTEXT, self._room) * self._rules.has_context
        for sentence in sentences:
            size = sum(len(self._pieces(word)) for word in sentence)
            if group and used + size > most:
                yield from self._cover(group)
                group, used = [], 0
            group, used = group + list(sentence), used + size
        yield from self._cover(group)

    def _cover(self, words: Sequence[str]) -> Iterator[Window]:
        pieces, rules = list(map(self._pieces, words)), self._rules
        starts, margin, first = np.cumsum([0, *map(len, pieces)]), self._room // 8, 0
        while first < len(words):
            left = int(starts.searchsorted(starts[first] - margin))
            right = int(starts.searchsorted(starts[left] + self._room, "right")) - 1
            end = right if right == len(words) else int(starts.searchsorted(starts[right] - margin))
            spelt = list(map(self._spell, words[left:right])) if self._spells else []
            text = self._framed(Part(list(chain.from_iterable(pieces[left:right])), spelt))
            yield Window(text, (starts[first:end] - starts[left] + len(rules.opening)).tolist())
            first = end

    def _pieces_anew(self, word: str) -> list[int]:
        """At least one. A published tokenizer is shown the space before the word."""
        space = " " * isinstance(self._tokenizer, LibraryTokenizer)
        most = 1 if isinstance(self._tokenizer, Terms) else min(_PIECES_A_WORD, self._room // 2)
        ids = self._tokenizer.encode(space + self._prepare(word)[: _CHARACTERS_A_TOKEN * _PIECES_A_WORD])
        return ids[:most] or self._tokenizer.encode(f"{space}_")[:1]


def read_whole(framer: Framer, backend: ReaderBackend, texts: Sequence[str]) -> Array:
    """(texts, size) outputs. That of a long text is the mean of its windows', weighted by their lengths."""
    windows = framer.whole(texts)
    outputs = iter(read_all(backend, list(chain.from_iterable(windows))))

    def mean(its: list[Encoded]) -> Array:
        found = list(islice(outputs, len(its)))
        return np.average(found, axis=0, weights=[len(x.ids) for x in its]) if found[1:] else found[0]

    return np.array(list(map(mean, windows)), np.float32)


def read_words(framer: Framer, backend: ReaderBackend, documents: Sequence[Sentences]) -> list[Array]:
    """For each document, (words, size) the output at the first token of each word. None of them may be empty."""
    windows = [list(framer.windows(sentences)) for sentences in documents]
    found = iter(read_all(backend, [window.text for window in chain.from_iterable(windows)], by_token=True))
    return [np.concatenate([next(found)[window.firsts] for window in its]) for its in windows]
