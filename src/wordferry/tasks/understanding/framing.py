"""From texts to what a reader is given."""

import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from wordferry.backends.readers import ReaderBackend, read_all
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.readers import Encoded
from wordferry.core.reading import APART
from wordferry.simd.arrays import Array
from wordferry.subword import Codec
from wordferry.subword.library import LibraryTokenizer
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.sounds import heard_in
from wordferry.text.preparation import Preparation

Sentences = Sequence[Sequence[str]]
Rests = dict[int, list[Encoded]]
_CHARACTERS_A_TOKEN = 100  # no more of a long text is tokenised
_PIECES_A_WORD = 16
_CONTEXT = 128  # tokens of neighbouring sentences that are read together


class Window(NamedTuple):
    text: Encoded
    firsts: list[int]  # the first token of each word that it answers for


class Framer:
    def __init__(self, config: ModelConfig, tokenizer: Codec) -> None:
        self._rules, self._tokenizer, self._longest = config.reading, tokenizer, config.model.max_length
        self._prepare = Preparation(config.source.preparation, config.source.language, {}).apply
        self._spells = bool(getattr(config.model, "characters", 0))
        self._spell = str if config.task == "tag" else self._prepare  # as in training
        self._hearing = None if config.task == "speak" else config.hearing
        self._room = self._longest - len(self._rules.opening + self._rules.closing)
        self._pieces = lru_cache(200_000)(self._pieces_anew)

    def texts(self, texts: Sequence[str], warn: bool = True, rests: Rests | None = None) -> list[Encoded]:
        """Each is a text, two with APART between them, or the path of a recording.

        What the model has no room for is cut, from the longer of two. With `rests`, a single text is not cut but
        split evenly: the result has its first window, and `rests` gets the others under its index.
        """
        if self._hearing:
            return self._warned([heard_in(path, self._hearing, self._longest) for path in texts], warn)
        parts = [[self._prepare(part) for part in text.split(APART)] for text in texts]
        most = _CHARACTERS_A_TOKEN * self._longest
        flat = [part[: most if rests is None or its[1:] else None] for its in parts for part in its]
        is_published = isinstance(tokenizer := self._tokenizer, LibraryTokenizer) and len(flat) > 1
        ids = iter(tokenizer.encode_all(flat) if is_published else map(tokenizer.encode, flat))  # type: ignore[attr-defined]
        rules, cut = self._rules, 0
        framed: list[Encoded] = []
        for prepared in parts:
            first, second = next(ids), next(ids) if prepared[1:] else []
            middle = rules.middle if prepared[1:] else ()
            room = self._room - len(middle)
            if len(first) > room and rests is not None and not prepared[1:]:
                window, *rests[len(framed)] = self._split(first, prepared[0])
                framed.append(window)
                continue
            cut += len(first) + len(second) > room
            first = first[: max(room - len(second), (room + 1) // 2)]
            head, second = (*rules.opening, *first, *middle), second[: room - len(first)]
            words: list[str] = []
            if self._spells:
                words = [""] * len(rules.opening) + prepared[0].split()[: len(first)] + [""] * len(middle)
                words += prepared[-1].split()[: len(second)] + [""] * len(rules.closing)
            framed.append(Encoded((*head, *second, *rules.closing), len(head) if middle else 0, words))
        if cut and warn:
            message = f"The model read only the first {self._longest} tokens of {counted(cut, 'long text')}."
            warnings.warn(f"{message} Split such a text to have all of it count.", WordferryWarning, stacklevel=4)
        return framed

    def _split(self, ids: Sequence[int], text: str) -> Iterator[Encoded]:
        """Evenly, so that no window is too short to mean anything."""
        rules, count, words = self._rules, -(-len(ids) // self._room), text.split() if self._spells else []
        for start, end in pairwise(len(ids) * number // count for number in range(count + 1)):
            spelt = [*[""] * len(rules.opening), *words[start:end], *[""] * len(rules.closing)] if self._spells else []
            yield Encoded((*rules.opening, *ids[start:end], *rules.closing), 0, spelt)

    def _warned(self, sounds: list[Encoded], warn: bool) -> list[Encoded]:
        if warn and (cut := sum(len(sound.ids) == self._longest for sound in sounds)):
            message = f"The model heard only the first {self._longest} steps of {counted(cut, 'long recording')}."
            warnings.warn(f"{message} Cut such a one to have all of it count.", WordferryWarning, stacklevel=5)
        return sounds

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
            ids = (*rules.opening, *chain.from_iterable(pieces[left:right]), *rules.closing)
            spelt = (
                [*[""] * len(rules.opening), *map(self._spell, words[left:right]), *[""] * len(rules.closing)]
                if self._spells
                else []
            )
            yield Window(Encoded(ids, 0, spelt), (starts[first:end] - starts[left] + len(rules.opening)).tolist())
            first = end

    def _pieces_anew(self, word: str) -> list[int]:
        """At least one. A published tokenizer is shown the space before the word."""
        space = " " * isinstance(self._tokenizer, LibraryTokenizer)
        most = 1 if isinstance(self._tokenizer, Terms) else min(_PIECES_A_WORD, self._room // 2)
        ids = self._tokenizer.encode(space + self._prepare(word)[: _CHARACTERS_A_TOKEN * _PIECES_A_WORD])
        return ids[:most] or self._tokenizer.encode(f"{space}_")[:1]


def read_whole(framer: Framer, backend: ReaderBackend, texts: Sequence[str]) -> Array:
    """(texts, size) outputs. That of a long text is the mean of its windows', weighted by their lengths."""
    rests: Rests = {}
    firsts = framer.texts(texts, rests=rests)
    outputs = read_all(backend, [*firsts, *chain.from_iterable(rests.values())])
    found, further = np.stack(outputs[: len(firsts)]), iter(outputs[len(firsts) :])
    for index, rest in rests.items():
        lengths = [len(window.ids) for window in (firsts[index], *rest)]
        found[index] = np.average([found[index], *islice(further, len(rest))], axis=0, weights=lengths)
    return found


def read_words(framer: Framer, backend: ReaderBackend, documents: Sequence[Sentences]) -> list[Array]:
    """For each document, (words, size) the output at the first token of each word. None of them may be empty."""
    windows = [list(framer.windows(sentences)) for sentences in documents]
    found = iter(read_all(backend, [window.text for window in chain.from_iterable(windows)], by_token=True))
    return [np.concatenate([next(found)[window.firsts] for window in its]) for its in windows]
