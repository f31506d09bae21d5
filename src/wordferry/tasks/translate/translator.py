"""A model, ready to translate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from wordferry.core.errors import InputError, SettingsError
from wordferry.core.generation import MAX_BEAM
from wordferry.tasks.translate import aids
from wordferry.tasks.translate.guard.alphabet import Alphabet
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.texts import translate_texts
from wordferry.tasks.translate.languages import choose, tag_for
from wordferry.tasks.translate.review import Tally
from wordferry.tasks.translate.routes import Router
from wordferry.text.checking import check_strings

if TYPE_CHECKING:
    from wordferry.bundle.lexicon import Lexicon
    from wordferry.core.generation import Tag
    from wordferry.simd.arrays import Array
    from wordferry.tasks.learning.report import TrainingReport
    from wordferry.tasks.translate.attention import Attention
    from wordferry.tasks.translate.passes import Passes
    from wordferry.tasks.translate.reports import Likelihood
    from wordferry.tasks.translate.translation import Translation
    from wordferry.text.glossary import Glossary

TEXTS_AT_ONCE = 4096  # bounds the memory of ids and hypotheses


class Options(TypedDict, total=False):
    """How to translate.

    Attributes:
        beam: how many translations the search keeps alive; 1 is greedy search. The default is the model's.
        source, target: languages, for a model that has several.
        pivot: a language to go through, or "none". By default only a direction without training pairs has one.
        glossary, memory: files, or a mapping from source to target.
        keep: regular expressions, whose matches come through as they are.
        protect: False gives each line to the bare model, which may then lose or change anything.
    """

    beam: int | None
    source: str | None
    target: str | None
    pivot: str
    glossary: aids.Entries | Glossary | None
    memory: aids.Entries | None
    keep: str | Sequence[str] | None
    protect: bool


class Translator:
    """A trained model, safe to call from many threads.

    Attributes:
        config: its languages, its size and how it was trained.
        report: the scores and sample translations of its training, if `wordferry.train` returned it.
    """

    task = "translate"

    def __init__(
        self,
        passes: Passes,
        token_counts: Mapping[str, Sequence[int]],
        lexicon: Lexicon | None = None,
    ) -> None:
        self.config, self.passes, self.lexicon = passes.config, passes, lexicon
        self.router, self._alphabet = Router(passes, token_counts), Alphabet(passes)
        self.report: TrainingReport | None = None

    def __repr__(self) -> str:
        return f"<Translator: {self.config.direction}>"

    @overload
    def translate(self, text: str, **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], **options: Unpack[Options]) -> list[str]: ...

    def translate(self, text: str | Iterable[str], **options: Unpack[Options]) -> str | list[str]:
        """Translate a string into a string, or several into a list in the same order. See `Options`."""
        texts = [text] if isinstance(text, str) else list(text)
        found = self._reported(texts, 0, options)
        return found[0][0].text if isinstance(text, str) else [best.text for (best,) in found]

    def nbest(self, texts: Iterable[str], n: int = 1, **options: Unpack[Options]) -> list[list[Translation]]:
        """Each text's `n` best translations, best first, with their confidence. The beam is at least `n`."""
        if isinstance(texts, str):
            raise InputError("nbest takes a list of texts. Put the text in a list.")
        return self._reported(list(texts), checked("nbest", n), options)

    def _reported(self, texts: Sequence[str], n: int, options: Options) -> list[list[Translation]]:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"There is no option {min(unknown)!r}. Choose among: {', '.join(Options.__annotations__)}.")
        if glossary := options.get("glossary"):
            context = self.context(n, source=options.get("source"), target=options.get("target"))
            with _only_strings(texts):  # A program that brings one sentence at a time must not fail at its loanwords.
                aids.check_direction(glossary, context.source, context.target, texts, may_refuse=len(texts) > 1)
        found = self.results(texts, n, **options)
        if any([some[0].flags for some in found]):  # noqa: C419  a list is faster
            (tally := Tally("text")).add(texts, [some[0] for some in found])
            tally.warn(stacklevel=4)
        return found

    def results(self, texts: Sequence[str], n: int, protect: bool = True, **options: Any) -> list[list[Translation]]:
        """`nbest` without its warnings. An `n` of 0 gives the best alone, with flags and no more, and is faster."""
        context, results = self.context(n, **options), []
        if not protect and (context.glossary or context.memory or context.patterns):
            raise SettingsError("--glossary, --memory and --keep need protection. Leave --no-protect out.")
        with _only_strings(texts):
            for start in range(0, len(texts), TEXTS_AT_ONCE):
                some = texts[start : start + TEXTS_AT_ONCE]
                results += translate_texts(some, context) if protect else context.run(some, context.beam, n, None)
        return results

    def context(
        self,
        n: int,
        beam: int | None = None,
        source: str | None = None,
        target: str | None = None,
        pivot: str = "auto",
        glossary: aids.Entries | Glossary | None = None,
        memory: aids.Entries | None = None,
        keep: str | Sequence[str] | None = None,
    ) -> Context:
        """Check the options, and read the files that they name."""
        config, rules, tag = self.config, self.config.generation, tag_for(self.config, source, target)
        run, link = partial(self.router.translate, source, target, pivot, tag), partial(self._link, tag)
        if pivot != "auto":
            self.router.pivots((), source, target, pivot)
        source = source or config.source.language or (next(iter(rules.sources)) if len(rules.sources) == 1 else None)
        target = target or config.target.language or (choose("target", None, rules.targets) if rules.targets else None)
        return Context(
            self.passes, self._alphabet, run, link, source, target,
            max(rules.beam if beam is None else checked("beam", beam), n), n,
            aids.glossary_from(glossary, source, target) if glossary else None,
            aids.memory_from(memory, source, target) if memory else {},
            aids.patterns_from(keep) if keep else (),
        )  # fmt: skip

    def likelihood(
        self, pairs: Iterable[tuple[str, str]], *, source: str | None = None, target: str | None = None
    ) -> Likelihood:
        """How well the model predicts each target token from the source and the tokens before it."""
        return self.passes.likelihood(pairs, tag_for(self.config, source, target))

    def attention(
        self, text: str, translation: str, *, source: str | None = None, target: str | None = None
    ) -> Attention:
        """Where the decoder looks in `text` while it produces `translation`."""
        from wordferry.tasks.translate.attention import Attention

        tag, end = tag_for(self.config, source, target), self.config.generation.end_token
        pair = self.passes.source.encode(text.strip()), self.passes.target.encode(translation.strip())
        if max(map(len, pair)) >= (room := self.passes.room(tag)):
            raise InputError(f"The pair has a side of over {room - 1} tokens, the model's limit. Choose a shorter one.")
        ((_, weights),) = self.passes.watch([pair], tag)
        labels = list(map(self.passes.source.spell, [*tag.source, *pair[0], end]))
        return Attention(labels, list(map(self.passes.target.spell, [*pair[1], end])), weights)

    def _link(self, tag: Tag, pairs: Sequence[tuple[list[str], list[str]]]) -> list[Array]:
        from wordferry.tasks.align.aligner import link_probabilities
        from wordferry.tasks.align.evidence import word_attention

        is_watched = self.lexicon is None and self.config.model.has_attention
        attention = word_attention(self.passes, pairs, tag) if is_watched else None
        return link_probabilities(pairs, self.passes.backend.workers, lexicon=self.lexicon, attention=attention)


def checked(flag: str, count: int) -> int:
    if not isinstance(count, int) or not 1 <= count <= MAX_BEAM:
        raise SettingsError(f"--{flag} must be a whole number from 1 to {MAX_BEAM}, not {count!r}.")
    return count


@contextmanager
def _only_strings(texts: Sequence[str]) -> Iterator[None]:
    """Look for a text that is not a valid string only once something has failed."""
    try:
        yield
    except (TypeError, AttributeError, UnicodeError):
        check_strings(texts)
        raise
