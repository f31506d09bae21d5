"""Everything that comes before the first step of training. It says what it found and chose."""

import time
from dataclasses import dataclass

import torch

from wordferry.bundle.checkpoint import Start
from wordferry.bundle.codecs import codecs_of
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.writing import check_destination
from wordferry.core.errors import SettingsError
from wordferry.core.progress import clock, counted
from wordferry.core.settings import Settings
from wordferry.nn.devices import DTYPES, fastest_precision
from wordferry.nn.packed import ROW_MULTIPLE
from wordferry.subword import Codec
from wordferry.tasks.learning.design import design
from wordferry.tasks.learning.encoding import Examples
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import Effort
from wordferry.training import machine
from wordferry.training.team import Team


@dataclass(frozen=True, repr=False)
class Plan:
    job: Job
    start: Start
    team: Team
    codecs: tuple[Codec, Codec]
    examples: Examples

    @property
    def settings(self) -> Settings:
        return self.start.origin.settings

    @property
    def config(self) -> ModelConfig:
        return self.examples.config

    @property
    def pairs(self) -> int:
        return self.examples.pairs


def make_plan(job: Job) -> Plan:
    request, say, team = job.request, job.request.progress.say, Team(job.request.device)
    machine.prepare(request.threads)
    if any(len(set(values)) > 1 for values in team.gather(int(job.hash, 16), job.resumed is not None)):
        raise SettingsError(
            "The processes of this run were given different data or settings, or only some see its checkpoint. "
            "Give all the same, and put --out on a shared file system."
        )
    start = job.resumed or design(job, _effort(job, team), ROW_MULTIPLE)
    examples = job.learner.encode(job, start, codecs := codecs_of(start.origin.config, start.files))
    config, training = examples.config, start.origin.settings.training

    say(f"Model: {config.subject}; {config.model.summary}.")
    where = counted(torch.get_num_threads(), "thread") if team.device.type == "cpu" else str(team.device)
    where += f" in each of {team.size} processes," * (team.size > 1)
    length = counted(job.steps, "step") if job.steps else f"up to {clock(job.seconds or 0)} in all"
    say(
        f"Training: {length}, on {where} in {training.precision}; batches of {training.batch_tokens:,} tokens, "
        f"learning rate {training.learning_rate:g}, dropout {training.dropout:g}."
    )
    check_destination(request.out, request.overwrite or bool(job.resumed), config.model.parameters)
    return Plan(job, start, team, codecs, examples)


def _effort(job: Job, team: Team) -> Effort:
    """The same for all members: the slowest sets the pace."""
    device, fastest = team.device, fastest_precision(team.device)
    (choices,) = team.gather(list(DTYPES).index(fastest))
    base = job.request.base and job.request.base.config
    is_published = bool(base and base.is_published)
    has_outliers = base and is_published and not base.model.has_encoder  # see `engine/spreading.py`
    is_usable = len(set(choices)) == 1 and not (fastest == "int8" and has_outliers)
    precision = job.settings.get("training.precision", fastest if is_usable else "fp32")
    speed = 0.0 if job.steps else machine.multiplications_per_second(device, precision)
    seconds, speeds = team.gather(job.deadline - time.monotonic(), speed)
    return Effort(job.steps, min(seconds), min(speeds) * team.size, device.type, precision, team.size, is_published)
