"""What the tasks share whose network reads: from their settings to their examples."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordferry.bundle.checkpoint import Start
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.progress import counted
from wordferry.core.readers import Encoded, Headed
from wordferry.core.reading import APART, Reading
from wordferry.core.settings import Settings
from wordferry.core.spool import sample
from wordferry.core.tokens import END, START
from wordferry.core.weights import Weights
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.sounds import read_spoken
from wordferry.simd.arrays import Array
from wordferry.tasks.learning.encoding import Examples
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.records import read_given, split_records
from wordferry.tasks.learning.report import Score
from wordferry.tasks.learning.task import Blueprint, Codecs, LoopTask
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.inputs import blocks, preparer
from wordferry.tasks.understanding.planning import HEAD
from wordferry.tasks.understanding.preparing import learn_vocabulary, new_config, with_vocabulary
from wordferry.tasks.understanding.sounds import LONGEST, has_sounds

_VOCABULARY_TEXTS = 200_000
_REACH = 3  # times the tokens that the planner expects to train on
_SCORING_SHARE, _SCORING_COST = 0.08, 0.4  # the most tokens to validate on, of those trained on; and the cost of each
_FEWEST_SCORED, _FEWEST_EXAMPLES = 3000, 50  # tokens; and examples, unless those are four times as many tokens
_MOST_WINDOWS, _PROBED = 3, 20  # where texts have more windows than that, fewer of them are scored, but so many


class Item(NamedTuple):
    texts: tuple[Encoded, ...]
    answer: Any
    units: int = 1  # how many terms it adds to the loss's mean

    @property
    def size(self) -> int:
        return sum(len(text.ids) for text in self.texts)


class ReaderTask(LoopTask):
    noun = "example"

    @abstractmethod
    def rules(self, job: Job, settings: Settings) -> dict[str, Any]:
        """The labels and other fields of `Reading` that follow from the corpus."""

    @abstractmethod
    def items(self, job: Job, config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterable[Item]: ...

    def vocabulary_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        return () if has_sounds(job.train) else (part for text, _ in pairs for part in text.split(APART))

    def whole_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        """Those that training cuts, and scoring reads to their end."""
        return ()

    def describe(self, job: Job, settings: Settings) -> Blueprint:
        config = new_config(job, settings, opening=(START,), middle=(END,), closing=(END,), **self.rules(job, settings))
        texts = self.vocabulary_texts(job, sample(job.train[0].pairs, _VOCABULARY_TEXTS, settings.data.split_seed))
        return Blueprint(*with_vocabulary(config, learn_vocabulary(map(preparer(config), texts), settings)))

    def adapt(self, base: ModelFolder, job: Job, settings: Settings) -> Blueprint:
        """The head stays if it has the corpus's labels."""
        old, rules = base.config, self.rules(job, settings)
        rules |= old.reading.model_dump(include={"opening", "middle", "closing"})
        is_alike = old.task == job.request.task and all(
            getattr(old.model, x) == getattr(settings.model, x) for x in HEAD
        )
        if keeps_head := is_alike and set(rules.get("labels", ())) <= set(old.reading.labels):
            rules |= {"labels": old.reading.labels, "normalises": old.reading.normalises}
        shape = settings.model.model_copy(update={"outputs": len(rules.get("labels", ()))})
        assert isinstance(shape, Headed)
        random, new = np.random.default_rng(settings.training.seed), {} if keeps_head else shape.head_shapes()
        head = {name: random.normal(0, 0.02 * (len(size) == 2), size).astype(np.float32) for name, size in new.items()}
        if shape.max_length < old.model.max_length and "encoder.positions" in shape.weight_shapes():
            head["encoder.positions"] = base.weights["encoder.positions"][: shape.max_length]
        steps = old.source.preparation.model_copy(update={"html": settings.text.html or old.source.preparation.html})
        config = ModelConfig(
            task=job.request.task, source=old.source.model_copy(update={"preparation": steps}),  # type: ignore[arg-type]
            target=old.target, model=shape, reading=Reading(**rules),
        )  # fmt: skip
        return Blueprint(config, base.files(), _Changed(base.weights, head))

    def encode(self, job: Job, start: Start, codecs: Codecs) -> Examples:
        config, tokens, say = start.origin.config, start.origin.tokens, job.request.progress.say
        framer, seed = Framer(config, codecs[1]), start.origin.settings.training.seed
        if getattr(config.model, "dense", 0) and config.task != "embed":
            raise SettingsError("Setting model.dense serves the task embed. Leave it out.")

        def items(pairs: Sequence[Pair]) -> Iterator[Item]:
            return (item for block in blocks(pairs) for item in self.items(job, config, framer, block))

        probe = sample(pairs := job.train[0].pairs, 100, seed)
        if not (size := sum(item.size for item in items(probe)) / len(probe)):
            raise InputError(f"{job.request.corpus[0]}: its recordings are over {LONGEST} seconds long. Cut them up.")
        if tokens and len(pairs) > (most := max(int(_REACH * tokens / size), min(10_000, int(1e6 / size)), 100)):
            say(f"Drew {counted(most, self.noun)} at random: the time is too short for more.")
            pairs = sample(pairs, most, seed)
        train = list(items(pairs))
        if config.hearing and len(train) < len(pairs):
            say(f"Skipped {counted(len(pairs) - len(train), self.noun)} of over {LONGEST} seconds.")
        if cut := sum(len(text.ids) == config.model.max_length for item in train for text in item.texts):
            say(f"{counted(cut, 'text')} fill the {config.model.max_length} tokens of model.max_length.")

        held = job.valid[0].pairs if job.valid else probe
        affordable = int(max(_SCORING_SHARE * tokens, _FEWEST_SCORED) / size) + 1 if tokens else len(held)
        valid = sample(held, max(affordable, min(_FEWEST_EXAMPLES, int(4 * _FEWEST_SCORED / size))), seed)
        windows = _windows(framer, config, list(self.whole_texts(job, sample(held, _PROBED, seed)))) if tokens else 1
        valid = sample(valid, max(int(len(valid) * _MOST_WINDOWS / windows), _PROBED), seed)
        scored_on = f"{len(valid):,} of " * (len(valid) < len(held))
        scored_on += counted(len(held), f"{'validation' if job.valid else 'training'} {self.noun}")
        corpus = (job.valid or job.train)[0].with_pairs(valid)
        closing = _SCORING_COST * size * windows * (len(valid) + job.later_scorings * len(held))
        return Examples(train, [1.0], len(pairs), [corpus], [], scored_on, config, start.files, closing)

    def standing(self, score: Score) -> float:
        return max(score.merit, 0.0)


class SpokenTask(ReaderTask):
    """Its examples are recordings with what they say."""

    noun = "recording"

    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        return split_records(*read_given(request, settings, read_spoken), settings, request.progress)


def _windows(framer: Framer, config: ModelConfig, texts: Sequence[str]) -> float:
    """How many times as much there is to read of these texts as training reads."""
    sizes = np.array([sum(len(window.ids) for window in its) for its in framer.whole(texts)] or [1])
    return float(sizes.sum() / sizes.clip(max=config.model.max_length).sum())


class _Changed:
    """A model's weights, with some of them replaced."""

    cached: Path | None = None

    def __init__(self, weights: Weights, changes: Mapping[str, Array]) -> None:
        self._weights, self._changes = weights, changes

    def __getitem__(self, name: str) -> Array:
        return self.rows(name, slice(None))

    def rows(self, name: str, part: slice) -> Array:
        return self._changes[name][part].copy() if name in self._changes else self._weights.rows(name, part)


def with_head(given: Mapping[str, Any], base: ModelFolder | None, task: str, **usual: Any) -> dict[str, Any]:
    """`given`, over the head of a model that already does the task, or else over the `usual` one."""
    if base and base.config.task == task:
        usual = {name: getattr(base.config.model, name) for name in HEAD}
    return {f"model.{name}": x for name, x in ({"dense": 0} | usual).items()} | dict(given)
