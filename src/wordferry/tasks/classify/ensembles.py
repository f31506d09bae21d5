"""Train several classifiers in one run, and keep all of them, or those that validate best together."""

import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from wordferry.bundle.config import CONFIG, MEMBER, SNAPSHOT, WEIGHTS
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import TrainingError, WordferryWarning
from wordferry.core.settings import Settings, gather
from wordferry.core.signals import saving_on_stop
from wordferry.tasks.classify.calibration import calibrated, indicators, log_loss
from wordferry.tasks.classify.classifier import Classifier, squashed
from wordferry.tasks.classify.labels import Labelled
from wordferry.tasks.classify.opening import open_member
from wordferry.tasks.learning import fitting
from wordferry.tasks.learning.fitting import CLOSING_SECONDS, Fitted
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import corpus_tokens
from wordferry.tasks.understanding.inputs import blocks
from wordferry.training.interrupts import deferred_interrupts

LINEAR_SHARE = 0.6  # the most of the time, where networks may follow
_NETWORKS = "cnn", "lstm"
_FEWEST_HELD = 50  # examples that can tell models apart
_LEAST_SECONDS, _TOKENS_A_SECOND = 15, 20_000  # a network gets those, and enough for a few passes at this rate
_SCORINGS = 2  # of each model, at the end: to calibrate it, and with the others
_NETWORK_COST = 0.02  # each must lower the loss by this share, as it makes the model slower


def train_ensemble(job: Job, settings: Settings, first: Fitted | None) -> Any:
    """Save it, and return it with its report. `first` is the linear model, if the best are to be chosen."""
    members, is_interrupted = [first] if first else [], False
    with saving_on_stop(members):
        try:
            for its_settings, seconds in _runs(job, settings):
                count = len(members) + 1 + its_settings.get("training.snapshots", 0)
                members += _networks(replace(job, later_scorings=_SCORINGS * count), its_settings, seconds)
                if is_interrupted := members[-1].is_interrupted:
                    break
        except (KeyboardInterrupt, TrainingError) as error:
            if not members:
                raise
            if not (is_interrupted := isinstance(error, KeyboardInterrupt)):
                warnings.warn(f"A network was left out. {error}", WordferryWarning, stacklevel=2)
        with deferred_interrupts():
            fitted = _joined(job, members, settings.training.ensemble == "best")
            return fitting.save(job, fitted._replace(is_interrupted=is_interrupted))


def _joined(job: Job, members: list[Fitted], is_choice: bool) -> Fitted:
    members = _calibrated(job, members, is_choice) if job.valid and members[1:] else members
    first, files = members[0], dict(members[0].files)
    for number, member in enumerate(members[1:], 2):
        own = {CONFIG: member.config.model_dump_json(indent=2).encode(), WEIGHTS: save(dict(member.weights))}
        files |= {MEMBER.format(number) + name: content for name, content in (own | dict(member.files)).items()}
    rules = first.config.reading.model_copy(update={"members": len(members)})
    job.request.progress.say(f"Kept: {'; and '.join(member.config.model.summary for member in members)}.")
    config = first.config.model_copy(update={"reading": rules})
    model = Classifier(config, [member.model.members[0] for member in members])
    return first._replace(model=model, config=config, files=files)


def _runs(job: Job, settings: Settings) -> Iterator[tuple[dict[str, Any], float]]:
    """The settings and the seconds of each network. What a run keeps back for saving goes to those after it."""
    training, random = settings.training, np.random.default_rng(settings.training.seed)
    if training.ensemble == "snapshots":
        yield {"training.snapshots": training.members - 1}, job.deadline - time.monotonic()
    for number in range(training.members if training.ensemble == "random" else 0):
        left = job.deadline - time.monotonic()
        yield _drawn(random, number) | {"training.seed": training.seed + number}, left / (training.members - number)
    if training.ensemble == "best" and job.valid and len(job.valid[0].pairs) >= _FEWEST_HELD:
        least = _LEAST_SECONDS + corpus_tokens(job.train[0].pairs, False) / _TOKENS_A_SECOND
        for name in _NETWORKS:
            if (left := job.deadline - time.monotonic() - CLOSING_SECONDS) < least:
                break
            yield gather(name, None, {}, "classify"), left / 2 if left > 4 * least and name != _NETWORKS[-1] else left


def _drawn(random: np.random.Generator, number: int) -> dict[str, Any]:
    """Dense, convolutional and recurrent networks in turn, of random size, as in RMDL (Kowsari et al., 2018)."""
    sizes = random.choice([64, 96, 128], random.integers(1, 3))
    forms = (
        "conv:{}:1",
        f"conv:{{}}:{random.integers(2, 4)},{random.integers(4, 6)}",
        f"{random.choice(['lstm', 'gru'])}:{{}}",
    )
    drawn = {
        "model.blocks": " ".join(map(forms[number % 3].format, sizes)),
        "model.width": int(random.choice([64, 96, 128])),
    }
    return drawn | {"model.pooling": str(random.choice(["max", "attention"]))}


def _networks(job: Job, settings: Mapping[str, Any], seconds: float) -> list[Fitted]:
    """One run's model, and its snapshots."""
    with tempfile.TemporaryDirectory() as folder:
        request = replace(job.request, out=Path(folder), started=time.monotonic())
        is_drawn = "model.blocks" in settings  # the user's model.* settings are then those of the linear model
        given = {key: x for key, x in job.settings.items() if not (is_drawn and key.startswith("model."))}
        given |= dict(settings) | {"training.ensemble": "none"}
        own = replace(job, request=request, settings=given, seconds=None if job.steps else max(seconds, 1))
        with warnings.catch_warnings(action="ignore", category=WordferryWarning):
            report = job.learner.train(own, is_temporary=True).report
        request.progress.say(f"That network has {report.scores.summary} on {report.scored_on}.")
        return [
            _kept(job, ModelFolder(path), report.steps)._replace(is_interrupted=report.interrupted)
            for path in (Path(folder), *sorted(Path(folder).glob(f"{SNAPSHOT}*")))
        ]


def _kept(job: Job, folder: ModelFolder, steps: int) -> Fitted:
    config, weights = folder.config, {name: folder.weights[name] for name in folder.config.model.weight_shapes()}
    model = Classifier(config, [open_member(folder, "cpu", job.request.threads)])
    return Fitted(
        model, config, weights, folder.files(), steps, config.run.get("epochs", 1.0), records=folder.records()
    )


def _calibrated(job: Job, members: list[Fitted], is_choice: bool) -> list[Fitted]:
    valid = job.valid[0]
    assert isinstance(valid, Labelled)
    gold, is_multi_label, probabilities = indicators(valid, members[0].config.reading.labels), valid.is_multi_label, []
    for number, member in enumerate(members):
        (inner,) = member.model.members
        with warnings.catch_warnings(action="ignore", category=WordferryWarning):
            logits = np.concatenate([inner.logits(block) for block in blocks(text for text, _ in valid.pairs)])
        rules = inner.rules.model_copy(update={"temperature": calibrated(logits, gold, is_multi_label)[1]})
        config = member.config.model_copy(update={"reading": rules})
        members[number] = member._replace(config=config, model=Classifier(config, [inner._replace(rules=rules)]))
        probabilities.append(squashed(logits / rules.temperature, is_multi_label))

    def cost(some: tuple[int, ...]) -> float:
        loss = log_loss(np.mean([probabilities[i] for i in some], axis=0), gold, is_multi_label)
        return loss * (1 + _NETWORK_COST * sum(map(bool, some)))

    choices = (some for size in range(len(members)) for some in combinations(range(len(members)), size + 1))
    return [members[i] for i in min(choices, key=cost)] if is_choice else members
