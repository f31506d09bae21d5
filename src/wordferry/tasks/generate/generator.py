"""A language model, ready to write."""

from __future__ import annotations

import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast, overload

import numpy as np
import regex
from pydantic import Field, ValidationError

from wordferry.backends.batches import in_batches
from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.core.generation import Generation, Sampling
from wordferry.core.progress import counted
from wordferry.core.schema import first_problem
from wordferry.decoding import search
from wordferry.decoding.sampling import Sampled
from wordferry.tasks.generate.drafts import Completion, Draft
from wordferry.tasks.generate.prompts import Examples, Prompt, Prompts
from wordferry.text.checking import check_strings

if TYPE_CHECKING:
    from wordferry.backends import Backend
    from wordferry.bundle.config import ModelConfig
    from wordferry.decoding.state import FullState
    from wordferry.subword import Codec
    from wordferry.tasks.learning.report import TrainingReport

_VARIED = {"temperature": 0.8, "top_p": 0.95}
_DRAFTS_AT_ONCE = 1024
_TOKENS_PER_ROW = 256  # longer texts make smaller batches
GivenExamples = str | Path | Examples | Sequence[tuple[str, str]]


class Options(TypedDict, total=False):
    """How to write. None leaves a default.

    Attributes:
        max_tokens: the most for each text, by default 200.
        temperature: 0 takes the likeliest token. That is the default for an answer. A free text, several samples, or
            a given `top_k` or `top_p` have 0.8; with a `top_p` of 0.95 if none of the three is given.
        top_k, top_p: choose among only so many tokens, or the likeliest that have so much probability together.
        repetition_penalty: above 1, a token that is already in the prompt or the text is less likely.
        stop: strings that end a text, and are left out of it.
        pattern: a regular expression that the whole text must match.
        seed: the same one gives the same text. The default is 1.
        examples: a table or pairs, shown before each prompt.
        system: the instruction for a chat model.
        raw: give the model the prompt as it is, without its chat template or separator.
    """

    max_tokens: int | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    repetition_penalty: float | None
    stop: str | Sequence[str] | None
    pattern: str | None
    seed: int | None
    examples: GivenExamples | None
    system: str | None
    raw: bool


class _Order(Sampling):
    samples: int = Field(ge=1, le=_DRAFTS_AT_ONCE)
    max_tokens: int = Field(default=200, ge=1, le=1_000_000)
    stop: list[str] = Field(default_factory=list)
    pattern: str | None = None
    seed: int = Field(default=1, ge=0)
    system: str | None = None
    raw: bool = False


class Generator:
    """Safe to call from many threads.

    Attributes:
        config: its size and how it was trained.
        report: the scores and samples of its training, if `wordferry.train` returned it.
    """

    task = "generate"

    def __init__(self, config: ModelConfig, codec: Codec, backend: Backend) -> None:
        self.config, self.codec, self.backend, self.prompts = config, codec, backend, Prompts(config, codec)
        self.prefix = (config.generation.start_token, *config.generation.always.target) * config.model.has_encoder
        # Such a model has only ever seen windows from the middle of a text.
        self._slides = not config.is_published and config.generation.separator is None
        self.report: TrainingReport | None = None

    def __repr__(self) -> str:
        return f"<Generator: {self.config.model.summary}>"

    @overload
    def generate(self, prompt: str, **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def generate(self, prompt: Iterable[str], **options: Unpack[Options]) -> list[str]: ...

    def generate(self, prompt: str | Iterable[str], **options: Unpack[Options]) -> str | list[str]:
        """What follows a prompt; or for several, a list in the same order. See `Options`."""
        found = self.samples([prompt] if isinstance(prompt, str) else prompt, 1, **options)
        return found[0][0].text if isinstance(prompt, str) else [only.text for (only,) in found]

    def samples(self, prompts: Iterable[str], n: int = 1, **options: Unpack[Options]) -> list[list[Completion]]:
        """`n` texts for each prompt, with how each ended."""
        if isinstance(prompts, str):
            raise InputError("samples takes a list of prompts. Put the prompt in a list.")
        framed, order = self._read(list(prompts), n, options)
        found: list[Completion] = []
        for first in range(0, len(framed), step := _DRAFTS_AT_ONCE // n):
            drafts = [
                self._draft(prompt, order, sample) for prompt in framed[first : first + step] for sample in range(n)
            ]
            self._write_all(drafts, order)
            found += (draft.completion() for draft in drafts)
        _warn_of_cuts(found, framed, order)
        return [found[first : first + n] for first in range(0, len(found), n)]

    def stream(self, prompt: str, **options: Unpack[Options]) -> Iterator[str]:
        """The text of `generate` in pieces, each as soon as it is written."""
        framed, order = self._read([prompt], 1, options)
        draft = self._draft(framed[0], order, 0)

        def pieces() -> Iterator[str]:
            yield from filter(None, (draft.news() for _ in self._write([draft], order, is_alone=True)))
            draft.ending = draft.ending or "window"
            yield from filter(None, [draft.news()])
            _warn_of_cuts([draft.completion()], framed, order)

        return pieces()

    def _read(self, texts: Sequence[str], n: int, options: Options) -> tuple[list[Prompt], _Order]:
        given: dict[str, Any] = {key: x for key, x in options.items() if x is not None}
        examples = _examples_from(given.pop("examples", None))
        given |= {"stop": [given["stop"]]} if isinstance(given.get("stop"), str) else {}
        try:
            order = _Order(samples=n, **given)
            regex.compile(order.pattern or "")
        except ValidationError as error:
            key, problem = first_problem(error)
            raise SettingsError(f"--{key.replace('_', '-')}: {problem}.") from None
        except regex.error as error:
            raise SettingsError(f"--pattern is not a valid regular expression: {error}.") from None
        if "" in order.stop:
            raise SettingsError("--stop is empty, which would end every text at once. Give it some text.")
        check_strings([*texts, order.system or ""])
        framed = [self.prompts.frame(text, examples, order.system, order.raw) for text in texts]
        for number, prompt in enumerate(framed):
            if len(prompt.ids) > (most := self.config.model.max_length):
                which = f"The prompt {texts[number][:40]!r}..." if len(texts) > 1 else "The prompt"
                raise InputError(
                    f"{which} has {len(prompt.ids):,} tokens{' with its examples' * bool(examples)}, and the model "
                    f"reads at most {most:,}. Shorten it."
                )
        chosen = given.keys() & {"temperature", "top_k", "top_p"}
        if "temperature" not in chosen and (chosen or n > 1 or not all(x.is_question for x in framed)):
            order = order.model_copy(update={"temperature": _VARIED["temperature"]} if chosen else _VARIED)
        return framed, order

    def _draft(self, prompt: Prompt, order: _Order, sample: int) -> Draft:
        rules, pattern = self.config.generation, None if order.pattern is None else regex.compile(order.pattern)
        random = np.random.default_rng([order.seed, sample, hash(tuple(prompt.ids)) % 2**32])  # stable, for integers
        ends = rules.end_token, *rules.other_end_tokens
        return Draft(prompt, self.codec, ends, order.stop, pattern, order.max_tokens, random)

    def _write_all(self, drafts: Sequence[Draft], order: _Order) -> None:
        def run(batch: list[int], is_alone: bool) -> list[None]:
            deque(self._write([drafts[i] for i in batch], order, is_alone), maxlen=0)
            return [None] * len(batch)

        shared = 0 if self.prefix else len(os.path.commonprefix([x.prompt.ids for x in drafts]))  # noqa: RUF071
        room = self.config.model.max_length
        lengths = [min(len(x.prompt.ids) + x.most_tokens, room + 1) - shared for x in drafts]
        deque(in_batches(self.backend, lengths, run, tokens_per_row=_TOKENS_PER_ROW), maxlen=0)

    def _write(self, drafts: Sequence[Draft], order: _Order, is_alone: bool) -> Iterator[None]:
        """Pauses after each step."""
        window, end = self.config.model.max_length, self.config.generation.end_token
        sources, options = [draft.prompt.ids for draft in drafts], search.Options(Generation(end_token=end), 1, 0)
        while drafts:
            rooms = [window + 1 - len(self.prefix or source) for source in sources]
            tasks = [search.Task([], min(room, x.most_tokens)) for room, x in zip(rooms, drafts, strict=True)]
            with self.backend.decoding(sources, self.prefix, is_alone) as state:
                yield from search.search_steps(
                    Sampled(cast("FullState", state), drafts, order, end), tasks, options, []
                )
            drafts = [draft for draft in drafts if self._slides and not draft.ending]
            sources = [draft.seen[-window // 2 :] for draft in drafts]


def _examples_from(given: GivenExamples | None) -> Examples | None:
    if isinstance(given, str | os.PathLike):
        from wordferry.tasks.generate.examples import read_examples

        return read_examples(given)
    return given if given is None or isinstance(given, Examples) else Examples(list(given))


def _warn_of_cuts(found: Sequence[Completion], prompts: Sequence[Prompt], order: _Order) -> None:
    """A free text is expected to run to its length."""
    is_whole = order.pattern is not None or any(prompt.is_question for prompt in prompts)
    causes = {
        "window": "where the model's window was full. Shorten the prompt for more",
        "stuck": "where no token fits --pattern. Check that",
    }
    causes |= {"length": "at --max-tokens. Raise that for more"} if is_whole else {}
    for ending, cause in causes.items():
        if count := sum(x.ending == ending for x in found):
            warnings.warn(f"Cut {counted(count, 'text')} {cause}.", WordferryWarning, stacklevel=3)
