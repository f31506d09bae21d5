"""One pass of texts through a network: to ids, through the search or past given targets, and back."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from wordferry.backends import Backend, Pair
from wordferry.backends.batches import force_all, search_all, watch_all
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError
from wordferry.core.generation import Tag
from wordferry.decoding.search import Hypothesis, Options, Task
from wordferry.simd.arrays import Array
from wordferry.subword import Codec
from wordferry.tasks.translate.reports import Likelihood
from wordferry.tasks.translate.revising import revise
from wordferry.tasks.translate.translation import Translation, by_rank, joined
from wordferry.text.sentences import split_long, stripped

_LINE = re.compile(r"[^\n]+")
_FLAGS = (), ("cut",), ("loop",), ("cut", "loop")


class Passes:
    def __init__(self, config: ModelConfig, source: Codec, target: Codec, backend: Backend) -> None:
        self.config, self.source, self.target, self.backend = config, source, target, backend
        self._longest, self.tokens_of = config.model.max_length // 2, cache(self._tokens_of)  # a target may be longer
        if config.task == "summarize":
            self._longest = self.room(config.generation.always) - 1
        has_unknown = config.target.tokenizer_kind == "words"
        self._replaces_unknown = has_unknown and config.generation.replace_unknown and config.model.has_attention
        self._zeros = [token for zeros in ("0", "00", "000") for token in self.tokens_of(zeros)]

    def translate(
        self, texts: Sequence[str], tag: Tag, beam: int, n: int, wanted: Sequence[Sequence[str]] | None = None
    ) -> list[list[Translation]]:
        """`n` is the search's `nbest`.

        Args:
            wanted: none, or for each text the stand-ins that the search is to favour. None also lets it loop.
        """
        tasks: list[Task] = []
        layouts = [self._lay_out(text, wanted[i] if wanted else (), tag, tasks) for i, text in enumerate(texts)]
        options = Options(self.config.generation, beam, n, None if wanted is None else self._zeros)
        found: list[list[Translation]] = [[]] * len(tasks)
        for index, hypotheses in self._search(tasks, tag, options):
            found[index] = self._texts(hypotheses)
        return [found[layout] if isinstance(layout, int) else _assemble(layout, found) for layout in layouts]

    def fill(self, text: str) -> float:
        """Above 1, a text is too long to be translated whole."""
        return len(self.source.encode(text)) / self._longest

    def likelihood(self, pairs: Iterable[tuple[str, str]], tag: Tag) -> Likelihood:
        rules = self.config.generation
        encoded = [(self.source.encode(a.strip()), self.target.encode(b.strip())) for a, b in pairs]
        room = self.room(tag)
        usable = [
            ([*tag.source, *a, rules.end_token], [*b, rules.end_token])
            for a, b in encoded
            if 0 < len(a) < room and 0 < len(b) < room
        ]
        if not usable:
            return Likelihood(None, None, len(encoded))
        total, correct = force_all(self.backend, usable, (rules.start_token, *tag.target))
        tokens = sum(len(ids) for _, ids in usable)
        return Likelihood(math.exp(min(-total / tokens, 700)), correct / tokens, len(encoded) - len(usable))

    def room(self, tag: Tag) -> int:
        """For a side's tokens and its end token."""
        return self.config.model.max_length - max(len(tag.source), len(tag.target))

    def watch(self, pairs: Iterable[Pair], tag: Tag) -> Iterator[tuple[int, Array]]:
        """`watch_all` for the ids of texts."""
        if not self.config.model.has_attention:
            raise SettingsError("This model has no attention. Train one with another model.attention.")
        rules = self.config.generation
        framed = [([*tag.source, *a, rules.end_token], [*b, rules.end_token]) for a, b in pairs]
        return watch_all(self.backend, framed, (rules.start_token, *tag.target))

    def _tokens_of(self, word: str) -> list[int]:
        """The target's tokens that are just this word, after a space or not."""
        tokens = {token for text in (word, f"({word}", f"1{word}") for token in self.target.encode(text)}
        return sorted(token for token in tokens if self.target.spell(token).strip() == word)

    def _lay_out(self, text: str, wanted: Sequence[str], tag: Tag, tasks: list[Task]) -> int | list[str | int]:
        """Add a text to `tasks`. Return its index there; or several, between the white space to keep."""
        if "\n" not in text and text == text.strip() and 0 < len(ids := self.source.encode(text)) <= self._longest:
            return self._add(ids, wanted, tag, tasks)
        layout: list[str | int] = []
        lines, done = (line for found in _LINE.finditer(text) for line in stripped(text, *found.span())), 0
        for start, end in (part for line in lines for part in split_long(text, *line, self.fill)):
            if ids := self.source.encode(part := text[start:end])[: self.room(tag) - 1]:
                layout += text[done:start], self._add(ids, [word for word in wanted if word in part], tag, tasks)
                done = end
        return [*layout, text[done:]]

    def _add(self, ids: list[int], wanted: Sequence[str], tag: Tag, tasks: list[Task]) -> int:
        rules = self.config.generation
        limit = rules.max_length or 3 * len(ids) + rules.min_length + 12
        least = min(rules.min_length, len(ids) // 2) if self.config.task == "summarize" else rules.min_length
        groups = [tokens for word in wanted if (tokens := self.tokens_of(word))] if wanted else ()
        room = self.config.model.max_length - len(tag.target)
        tasks.append(Task([*tag.source, *ids, rules.end_token], min(limit, room), groups, least))
        return len(tasks) - 1

    def _search(self, tasks: list[Task], tag: Tag, options: Options) -> Iterable[tuple[int, list[Hypothesis]]]:
        rules, words = options.rules, self.source if self._replaces_unknown else None
        wider = options._replace(nbest=options.beam) if rules.coverage_penalty else options
        results = search_all(self.backend, tasks, (rules.start_token, *tag.target), wider)
        if not (rules.coverage_penalty or words):
            return results
        found = [hypotheses for _, hypotheses in sorted(results)]
        revise(self.backend, [task.source for task in tasks], found, tag, rules, words)
        return enumerate(hypotheses[: options.nbest or 1] for hypotheses in found)

    def _texts(self, hypotheses: list[Hypothesis]) -> list[Translation]:
        return [
            Translation(
                text := self.target.decode(tokens).strip().replace("\n", " ").replace("\r", " "),
                score,
                _FLAGS[is_cut + 2 * has_looped],
                token_scores and self._certainty(text, tokens, token_scores),
            )
            for tokens, score, is_cut, has_looped, token_scores in hypotheses
        ]

    def _certainty(self, text: str, tokens: list[int], scores: Sequence[float]) -> list[float]:
        """A character that takes several tokens is as sure as the least sure of them."""
        found: list[float] = []
        least = 0.0
        for count, score in enumerate(scores[: len(tokens)], 1):
            least, length = min(least, score), len(self.target.decode(tokens[:count]).strip().rstrip("\ufffd"))
            if length > len(found):
                found, least = found + [math.exp(least)] * (length - len(found)), 0.0
        return (found + [math.exp(least)] * len(text))[: len(text)]


def _assemble(layout: list[str | int], found: list[list[Translation]]) -> list[Translation]:
    return list(map(joined, by_rank([[Translation(x)] if isinstance(x, str) else found[x] for x in layout])))
