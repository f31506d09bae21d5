"""End a run: score the models that it has, and save the best."""

import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from wordferry.backends import open_backend
from wordferry.backends.readers import open_reader
from wordferry.backends.torch import TorchBackend, TorchReader
from wordferry.bundle.checkpoint import Start
from wordferry.bundle.config import SNAPSHOT
from wordferry.bundle.reading import ModelFolder
from wordferry.bundle.writing import write_files, write_model
from wordferry.core.errors import TrainingError, WordferryWarning
from wordferry.core.readers import Headed
from wordferry.core.weights import InMemory, Weights
from wordferry.nn.network import Network
from wordferry.simd.arrays import Array
from wordferry.tasks.learning.plan import Plan
from wordferry.tasks.learning.report import Score, Scored, TrainingReport, shown_samples
from wordferry.tasks.learning.saving import destination, remove_aside
from wordferry.tasks.opening import open_model
from wordferry.training.keeping import BEST, Copy
from wordferry.training.run import Run
from wordferry.training.stepping import memory_errors

_HURRIED_PAIRS = 500  # the most to score after Ctrl-C


class Ending(NamedTuple):
    network: Network
    kept: Mapping[str, Copy]
    run: Run
    is_interrupted: bool
    before: Scored | None  # of the model that was fine-tuned
    start: Start


class Scorer:
    def __init__(self, ready: Plan) -> None:
        self._ready, self._device = ready, str(ready.team.device)
        if self._device == "cpu" and not ready.start.weights:  # a small model is scored before the engine is compiled
            self._device = "torch"

    def before(self) -> Scored | None:
        """Those of the model that is fine-tuned; for a new language, once it has the tags for that."""
        ready, base = self._ready, self._ready.job.request.base
        if base and (base.config.task, base.config.reading.labels) != (ready.config.task, ready.config.reading.labels):
            return None
        is_alike = not (ready.job.learner.scores_tokens and ready.config.run.get("new_tokens"))
        if base and is_alike and not ready.config.run["has_new_language"]:
            return self._score(open_model(ready.job.request.task, [base], self._device, ready.job.request.threads))
        return self.score(ready.start.weights, is_final=False) if ready.start.weights else None

    def score(self, model: Weights | Network, most: int | None = None, is_final: bool = True) -> Scored:
        ready, (shape, threads) = self._ready, (self._ready.config.model, self._ready.job.request.threads)
        backend: Any
        if isinstance(model, Network):
            backend = TorchReader(model) if isinstance(shape, Headed) else TorchBackend(model)
        elif isinstance(shape, Headed):
            backend = open_reader(shape, model, self._device, threads)
        else:
            backend = open_backend(shape, model, self._device, threads)
        opened = ready.job.learner.model(ready.config, ready.codecs, backend, ready.examples.files)
        return self._score(opened, most, is_final)

    def _score(self, model: Any, most: int | None = None, is_final: bool = False) -> Scored:
        valid = self._ready.examples.valid
        corpora = [c.with_pairs(c.pairs[: -(-most // len(valid))]) for c in valid] if most else valid
        with warnings.catch_warnings(action="ignore", category=WordferryWarning):  # the user cannot act on them here
            scores, samples = self._ready.job.task.score(model, corpora, is_final)
        return scores, shown_samples(samples)


def finish(ready: Plan, scorer: Scorer, ending: Ending, on_saved: Callable[[], object]) -> Any:
    request, done, scored_on = ready.job.request, ending.run, ready.examples.scored_on
    is_hurried = ending.is_interrupted and not ending.before and len(ready.examples.valid_ids) > _HURRIED_PAIRS
    scored_on = f"about {_HURRIED_PAIRS} of " * is_hurried + scored_on
    facts: dict[str, Any] = ready.config.run | {"pairs": ready.pairs, "steps": done.steps, "tokens": done.tokens}
    facts |= {"epochs": done.epochs, "interrupted": ending.is_interrupted, "device": ready.team.device.type}
    files = {**ending.start.files, **ready.examples.files}
    config, weights = ready.config, ending.network.stored()
    out = destination(request, ending.is_interrupted)
    try:
        with memory_errors():
            kept, weights, (scores, samples) = _best(ready, scorer, ending, weights, _HURRIED_PAIRS * is_hurried)
        before = ending.before if request.base and ending.before and not facts["has_new_language"] else None
        if request.base and before and _is_worse(ready, scores, before[0]):
            config, files, kept, (scores, samples) = request.base.config, request.base.files(), "start", before
            weights = {name: request.base.weights[name] for name in config.model.weight_shapes()}
        facts |= scores.figures | {"scored_on": scored_on, "kept": kept}
        facts |= {"before": ending.before[0].figures} if ending.before else {}
        if directions := getattr(scores, "directions", None):
            facts["directions"] = {name: part.figures for name, part in directions.items()}
        done.records.append({"step": done.steps, **scores.figures})
    except MemoryError:
        raise TrainingError(f"Scoring ran out of memory. The model is in {out}: use `wordferry evaluate`.") from None
    finally:  # whatever went wrong with the scores, the training is kept
        facts["seconds"] = time.monotonic() - request.started
        if ready.job.resumed:
            facts["seconds"] = max(facts["seconds"], done.seconds)
        config = config.model_copy(update={"run": facts})
        write_model(out, config, weights, files, done.records, request.overwrite or bool(ready.job.resumed))
        for name in (x for x in ending.kept if x.startswith(SNAPSHOT) and facts.get("kept") != "start"):
            write_files(out / name, ready.config, ending.network.stored(ending.kept[name]), files)
        remove_aside(out)
        on_saved()
    model = open_model(request.task, [ModelFolder(out)], "cpu", request.threads)
    model.report = TrainingReport(
        scores, scored_on, samples, done.steps, facts["seconds"], ending.is_interrupted, ready.job.hash,
        ready.job.train[0].languages, ending.before[0] if ending.before else None, kept, out,
    )  # fmt: skip
    return model


def _best(
    ready: Plan, scorer: Scorer, ending: Ending, weights: dict[str, Array], most: int
) -> tuple[str, dict[str, Array], Scored]:
    """The last weights, unless those that validated best score higher."""
    say, kept, scored = ready.job.request.progress.say, "last", scorer.score(InMemory(weights), most)
    last = ready.job.learner.standing(scored[0]) or (ending.run.accuracies or [0])[-1]
    if BEST in ending.kept and max(ending.run.accuracies) > last and not ending.is_interrupted:
        earlier = ending.network.stored(ending.kept[BEST])
        if (its := scorer.score(InMemory(earlier)))[0].merit > scored[0].merit:
            say(f"Kept an earlier model, with {its[0].summary}: the last had {scored[0].summary}.")
            kept, weights, scored = "best", earlier, its
    return kept, weights, scored


def _is_worse(ready: Plan, new: Score, old: Score) -> bool:
    """And warn if so."""
    if is_worse := ready.job.learner.is_worse(new, old):
        message = (
            f"Fine-tuning made the model worse ({new.summary}), so it was saved as it "
            "was before. Try more data, more time, or a lower training.learning_rate."
        )
        warnings.warn(message, WordferryWarning, stacklevel=5)
    return is_worse
