"""Check a request to train, and read its corpora. This needs no torch, so a mistake is reported at once."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from wordferry.bundle.checkpoint import Checkpoint, Origin, Start
from wordferry.bundle.config import WEIGHTS
from wordferry.bundle.reading import ModelFolder
from wordferry.bundle.writing import check_destination, check_unfinished
from wordferry.core.architecture import Architecture
from wordferry.core.errors import OutputError, SettingsError
from wordferry.core.progress import Progress, counted
from wordferry.core.settings import Settings, parse_time
from wordferry.core.spool import spooled
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.cleaning import with_more
from wordferry.tasks.learning import planner
from wordferry.tasks.learning.task import LoopTask, Task, find_task
from wordferry.text.lines import stream_lines

DEFAULT_TIME = "10m"
Files = Sequence[str | Path]


@dataclass(frozen=True, repr=False)
class Request:
    task: str
    corpus: Files
    valid: Files
    reading: Mapping[str, Any]  # the options of `read_corpora`
    settings: dict[str, Any]
    out: Path
    overwrite: bool
    resume: bool
    duration: str | float | None
    steps: int | None
    started: float  # on the clock of time.monotonic
    device: str
    threads: int | None
    tensorboard: Path | None
    progress: Progress
    base: ModelFolder | None
    teacher: ModelFolder | None
    source_text: Files
    target_text: Files
    vectors: Any = None  # `WordVectors` to start the embeddings from


@dataclass(frozen=True, repr=False)
class Job:
    request: Request
    task: Task
    train: list[Corpus]  # one for each direction
    valid: list[Corpus]
    settings: dict[str, Any]  # only those that the user set
    steps: int | None
    seconds: float | None
    inputs: dict[str, str] = field(default_factory=dict)
    hash: str = ""
    monolingual: tuple[Sequence[str], Sequence[str]] = (), ()  # source text and target text
    synthetic: Sequence[Pair] = ()  # those of the training pairs that a model made
    given: int = 0  # how many come before those
    resumed: Start | None = None
    later_scorings: int = 0  # how often all of `valid` is scored after this run, and still within its time

    @property
    def learner(self) -> LoopTask:
        assert isinstance(self.task, LoopTask)
        return self.task

    @property
    def deadline(self) -> float:
        return self.request.started + (self.seconds or float("inf"))

    @property
    def groups(self) -> list[Corpus]:
        """What `data.temperature` balances: the directions; or the given pairs, and the noisier back-translations."""
        first = self.train[0]
        if not (self.monolingual[1] and 0 < self.given < len(first.pairs)):
            return self.train
        return [first.with_pairs(first.pairs[: self.given]), first.with_pairs(first.pairs[self.given :])]

    def with_synthetic(self, pairs: Sequence[Pair]) -> "Job":
        if not pairs:
            return self
        joined = with_more(self.train[0], pairs)
        return replace(self, train=[joined], synthetic=pairs, given=len(self.train[0].pairs))


def read_job(request: Request) -> Job:
    steps, duration, given, resumed = request.steps, request.duration, request.settings, _resumed(request)
    if steps is not None and duration is not None:
        raise SettingsError("Give --time or --steps, not both.")
    if steps is not None and steps < 1:
        raise SettingsError(f"--steps must be at least 1, not {steps}.")
    if resumed:  # what is left out stays as it was
        given = resumed.origin.given | given
        steps, duration = (steps, duration) if steps or duration else (resumed.origin.steps, resumed.origin.seconds)
    seconds = None if steps else parse_time(DEFAULT_TIME if duration is None else duration)
    task = find_task(request.task)
    checked = _checked(request, task, given)

    train, held = map(list, task.read(request, checked))
    texts = tuple(_read_text(files, request) for files in (request.source_text, request.target_text))
    job = Job(request, task, train, held, given, steps, seconds, monolingual=(texts[0], texts[1]), resumed=resumed)
    inputs = _inputs(job, checked)
    job = replace(job, inputs=inputs, hash=_checksum([json.dumps(inputs, sort_keys=True)]))
    if resumed:
        _check_unchanged(resumed.origin, inputs)
    request.progress.say(f"Run {job.hash}.")
    return job.with_synthetic(resumed.synthetic) if resumed else job


def _resumed(request: Request) -> Start | None:
    """Check the destination."""
    out, checkpoint = request.out, Checkpoint(request.out)
    for model in filter(None, (request.base, request.teacher)):
        if out.resolve() in model.path.resolve().parents:
            raise OutputError(f"{model.path}: is inside {out}, which the run replaces. Name another --out.")
    if request.resume and checkpoint.exists():
        return checkpoint.read_start()
    if request.resume and not request.overwrite and (out / WEIGHTS).exists():
        raise OutputError(f"{out}: its run has finished. To train it further, give --from {out} and another --out.")
    check_unfinished(out, request.overwrite)
    check_destination(out, request.overwrite)
    if request.resume:
        request.progress.say(f"There is no checkpoint in {out}, so the run starts from the beginning.")
    return None


def _checked(request: Request, task: Task, given: dict[str, Any]) -> Settings:
    checked = task.settings(task.defaults(request.base) | given, request.base, [], planner.Effort(steps=1))
    if request.vectors and request.base:
        raise SettingsError("--vectors starts a new network, and --from has its own embeddings. Leave one out.")
    if checked.training.lora_rank and not (request.base and isinstance(checked.model, Architecture)):
        raise SettingsError("--lora adapts a trained Transformer. Name one with --from.")
    return checked


def _read_text(files: Files, request: Request) -> Sequence[str]:
    blocks = (block for file in files for block in stream_lines(file, request.reading["encoding"]))
    lines = spooled(filter(None, map(str.strip, chain.from_iterable(blocks))))
    if files and not lines:
        raise SettingsError(f"{files[0]}: is empty. Give a file with a sentence on each line.")
    return lines


def _inputs(job: Job, checked: Settings) -> dict[str, str]:
    """All that the user gave, in words. The planner's choices follow the clock, so are left out."""
    values = checked.flat()
    inputs = {key: json.dumps(values.get(key, job.settings.get(key))) for key in [*job.settings, "training.seed"]}
    inputs |= {} if job.request.task == "translate" else {"the task": job.request.task}
    inputs["the length"] = counted(job.steps, "step") if job.steps else f"{job.seconds:g}s"
    for purpose, corpora in ("training", job.train), ("validation", job.valid):
        inputs[f"the {purpose} data"] = " and ".join(
            f"{counted(len(c.pairs), f'{c.name} pair')} with checksum {_checksum(chain.from_iterable(c.pairs))}"
            for c in corpora
        )
    for flag, lines in zip(("--source-text", "--back-translate"), job.monolingual, strict=True):
        inputs |= {flag: f"{counted(len(lines), 'line')} with checksum {_checksum(lines)}"} if lines else {}
    if vectors := job.request.vectors:
        inputs["--vectors"] = f"{counted(len(vectors), 'word')} with checksum {_checksum(vectors.words)}"
    for flag, model in ("--teacher", job.request.teacher), ("--from", job.request.base):
        inputs |= {flag: _identity(model)} if model else {}
        if model and job.resumed and model.path.resolve() == job.request.out.resolve():  # Ctrl-C has replaced it
            inputs[flag] = job.resumed.origin.inputs.get(flag, inputs[flag])
    return inputs


def _identity(model: ModelFolder) -> str:
    facts = json.dumps([model.config.run, model.config.model.parameters], sort_keys=True)
    return f"a model with checksum {_checksum([facts])}"


def _checksum(texts: Iterable[str]) -> str:
    digest, rest = hashlib.sha256(), iter(texts)
    while block := list(islice(rest, 10_000)):
        digest.update(("\n".join(block) + "\n").encode())
    return digest.hexdigest()[:8]


def _check_unchanged(origin: Origin, inputs: Mapping[str, str]) -> None:
    changes = [
        f"{key} was {origin.inputs.get(key) or 'not given'}, and is now {inputs.get(key) or 'not given'}"
        for key in {**origin.inputs, **inputs}
        if origin.inputs.get(key) != inputs.get(key)
    ]
    if changes:
        raise SettingsError(
            f"--resume: {'; '.join(changes)}. Give what the run began with, or start again with --overwrite instead."
        )
