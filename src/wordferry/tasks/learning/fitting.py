"""The way to a model that a library or a kernel fits, in place of the loop. It needs no torch."""

import math
import random
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from wordferry.bundle.checkpoint import Checkpoint
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.bundle.writing import write_model
from wordferry.core.errors import SettingsError, WordferryWarning
from wordferry.core.machine import place_in_team, usable_cores
from wordferry.core.progress import clock, counted
from wordferry.core.settings import Settings
from wordferry.core.spool import sample
from wordferry.corpus import Corpus, Pair
from wordferry.simd.arrays import Array
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.report import TrainingReport, shown_samples
from wordferry.tasks.learning.saving import destination, remove_aside
from wordferry.tasks.opening import open_model
from wordferry.training.interrupts import deferred_interrupts
from wordferry.training.schedule import Schedule

T = TypeVar("T")
CLOSING_SECONDS = 2.0  # to score and save a model
_FEWEST_CHARACTERS = 1_000_000
_PART = 250_000  # words


class Outline(NamedTuple):
    """A dry run."""

    job: Job
    settings: Settings
    config: ModelConfig
    pairs: int


class Fitted(NamedTuple):
    model: Any  # to score
    config: ModelConfig
    weights: Mapping[str, Array]
    files: Mapping[str, bytes]
    steps: int = 1
    epochs: float = 1.0
    is_interrupted: bool = False
    records: Sequence[Mapping[str, Any]] = ()


def chosen_settings(job: Job) -> Settings:
    request, effort = job.request, Effort(job.steps, job.seconds or 0.0)
    return job.task.settings(job.task.defaults(request.base) | job.settings, request.base, job.train, effort)


def check_plain(job: Job, has_networks: bool = False) -> None:
    """Refuse what only the loop has."""
    request = job.request
    foreign = {} if has_networks else {"--vectors": request.vectors, "--tensorboard": request.tensorboard}
    if given := [flag for flag, value in (foreign | {"torchrun": place_in_team()[1] > 1}).items() if value]:
        raise SettingsError(f"{given[0]} serves a neural network. Leave it out, or name the --recipe of one.")


def threads(job: Job) -> int:
    """Under --steps one, as several make the result depend on the clock."""
    return 1 if job.steps else job.request.threads or usable_cores()


def within_time(job: Job, characters_a_second: float, most_characters: float) -> Sequence[Pair]:
    """The examples to train on: all, unless they would take too long or too much memory."""
    pairs, affordable = job.train[0].pairs, max((job.seconds or math.inf) * characters_a_second, _FEWEST_CHARACTERS)
    most = min(affordable, most_characters) / sum(len(text) for text, _ in pairs) * len(pairs)
    if len(some := sample(pairs, math.ceil(most), seed=0)) < len(pairs):
        cause = "the time is too short for more" if affordable < most_characters else "this kind of model takes no more"
        message = f"Training draws {len(some):,} of {counted(len(pairs), job.task.noun)} at random: {cause}."
        warnings.warn(message, WordferryWarning, stacklevel=2)
    return some


def in_parts(texts: Sequence[T], words: int, seed: int) -> list[list[T]]:
    """Shuffled, in parts that take about a second at most."""
    shuffled, count = random.Random(seed).sample(texts, len(texts)), min(words // _PART + 1, len(texts))
    return [shuffled[first::count] for first in range(count)]


@dataclass
class Passes:
    """Goes through the parts of a corpus until the time, `epochs` or --steps passes are over, or until Ctrl-C."""

    job: Job
    parts: int
    epochs: int
    closing: float = CLOSING_SECONDS
    steps: int = field(default=0, init=False)
    is_interrupted: bool = field(default=False, init=False)

    def __iter__(self) -> Iterator[tuple[int, float]]:
        """Each part's number, and the share of the run that is done before it."""
        steps = self.job.steps and self.job.steps * self.parts
        schedule = Schedule(0, steps, self.job.deadline - self.closing, self.epochs)
        with deferred_interrupts() as stop, self.job.request.progress.bar() as show:
            while schedule.done < 1 and not self.is_interrupted:
                yield self.steps % self.parts, schedule.done
                self.steps, self.is_interrupted = self.steps + 1, stop.is_set()
                schedule.update(self.steps, self.steps / self.parts, 0)
                show(schedule.done, f"{clock(schedule.seconds_left)} left  {self.steps / self.parts:.1f} passes")
        if not self.is_interrupted and self.steps < self.parts:
            message = f"The time ran out {self.steps / self.parts:.0%} into the first pass. Raise --time."
            warnings.warn(message, WordferryWarning, stacklevel=2)

    @property
    def facts(self) -> dict[str, Any]:
        """For `Fitted`."""
        return {"steps": self.steps, "epochs": self.steps / self.parts, "is_interrupted": self.is_interrupted}


@deferred_interrupts()  # or Ctrl-C would lose a model that is finished
def save(job: Job, fitted: Fitted) -> Any:
    """Score the model, write its folder, and return it with its report."""
    request, corpora = job.request, job.valid or [_some(job.train[0])]
    scored_on = counted(len(corpora[0].pairs), f"{'validation' if job.valid else 'training'} {job.task.noun}")
    with warnings.catch_warnings(action="ignore", category=WordferryWarning):
        scores, samples = job.task.score(fitted.model, corpora, is_final=True)
    facts = {"hash": job.hash, "pairs": len(job.train[0].pairs), "steps": fitted.steps, "epochs": fitted.epochs}
    facts |= {"interrupted": fitted.is_interrupted, "scored_on": scored_on, **scores.figures}
    config = fitted.config.model_copy(update={"run": facts | {"seconds": time.monotonic() - request.started}})
    records = [*fitted.records, {"step": fitted.steps, **scores.figures}]
    out = destination(request, fitted.is_interrupted)
    write_model(out, config, fitted.weights, fitted.files, records, request.overwrite)
    Checkpoint(out).remove()  # of a run that this one replaces
    remove_aside(out)
    model = open_model(request.task, [ModelFolder(out)], "cpu", request.threads)
    model.report = TrainingReport(
        scores, scored_on, shown_samples(samples), fitted.steps, config.run["seconds"], fitted.is_interrupted, job.hash,
        job.train[0].languages, folder=out,
    )  # fmt: skip
    return model


def _some(corpus: Corpus) -> Corpus:
    return corpus.with_pairs(sample(corpus.pairs, 5000, seed=0))
