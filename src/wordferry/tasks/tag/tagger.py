"""A tagger: from text of any length to spans with their character offsets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from wordferry.backends.readers import ReaderBackend
from wordferry.bundle.config import ModelConfig
from wordferry.decoding.viterbi import best_tags
from wordferry.metrics.spans import spans_of
from wordferry.subword import Codec
from wordferry.tasks.tag.schemes import bioes_transitions
from wordferry.tasks.understanding.framing import Framer, Sentences, read_words
from wordferry.tasks.understanding.inputs import blocks, for_each
from wordferry.text.languages import base_language
from wordferry.text.words import words_by_sentence

_SENTENCES = 64  # of a document, whose outputs are in memory together
_PARTS = 512


class Span(NamedTuple):
    """`text` is the input from `start` to `end`, counted in characters."""

    start: int
    end: int
    label: str
    text: str


class Tagger:
    task = "tag"
    report: Any = None

    def __init__(self, config: ModelConfig, tokenizer: Codec, backend: ReaderBackend) -> None:
        self.config, self._framer, self._backend, rules = config, Framer(config, tokenizer), backend, config.reading
        self._transitions = backend.transitions
        if rules.is_strict:
            self._transitions = bioes_transitions(rules.labels) + (
                0 if self._transitions is None else self._transitions
            )

    def tag(self, text: str | Iterable[str]) -> Any:
        """The `Span`s of a text, in order; or a list with those of each of several. A plain tag spans one word."""
        return for_each(text, self._spans)

    def tag_words(self, documents: Sequence[Sentences]) -> list[list[list[str]]]:
        """The tags of words that are already split, for each sentence of each document."""
        found: list[list[list[str]]] = [[] for _ in documents]
        parts = ((i, part) for i, sentences in enumerate(documents) for part in blocks(sentences, _SENTENCES))
        for block in blocks(parts, _PARTS):
            outputs = iter(read_words(self._framer, self._backend, [part for _, part in block if any(part)]))
            for number, part in block:
                scores = next(outputs) if any(part) else np.zeros((0, 1), np.float32)
                found[number] += (self._decoded(scores[a:b]) for a, b in pairwise(np.cumsum([0, *map(len, part)])))
        return found

    def _decoded(self, scores: Any) -> list[str]:
        best = scores.argmax(axis=1) if self._transitions is None else best_tags(scores, self._transitions)
        return [self.config.reading.labels[tag] for tag in best.tolist()]

    def _spans(self, texts: list[str]) -> Iterator[list[Span]]:
        places = [words_by_sentence(text, base_language(self.config.source.language)) for text in texts]
        words = [
            [[text[a:b] for a, b in sentence] for sentence in its] for text, its in zip(texts, places, strict=True)
        ]
        for text, sentences, tags in zip(texts, places, self.tag_words(words), strict=True):
            found = (
                (sentence[first][0], sentence[end - 1][1], label)
                for sentence, its_tags in zip(sentences, tags, strict=True)
                for first, end, label in spans_of(its_tags, self.config.reading.has_spans)
            )
            yield [Span(start, end, label, text[start:end]) for start, end, label in found]
