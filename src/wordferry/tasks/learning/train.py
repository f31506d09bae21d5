"""Train a model, from a plan to a model folder."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors.numpy import save

from wordferry.bundle.checkpoint import Start, State
from wordferry.bundle.config import LEXICON
from wordferry.core.errors import SettingsError, TrainingError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.nn.building import build_network
from wordferry.nn.network import Network
from wordferry.nn.transformer import Transformer
from wordferry.tasks.align.lexicons import affordable, learn_lexicon
from wordferry.tasks.learning.finishing import Ending, Scorer, finish
from wordferry.tasks.learning.plan import Plan
from wordferry.training.interrupts import deferred_interrupts
from wordferry.training.loop import Trainer
from wordferry.training.run import Run
from wordferry.training.saving import Saver
from wordferry.training.schedule import Schedule
from wordferry.training.stepping import memory_errors
from wordferry.training.tensorboard import tensorboard_log

_CLOSING_SCORINGS = 1.5  # times the one before fine-tuning
_CLOSING_SECONDS = 2.0  # to save the model and leave Python
_PARAMETERS_SAVED_A_SECOND = 2e7  # and loaded again, for scoring and for use
_LEXICON_SHARE = 0.25  # the most words to learn links from, as a share of the tokens trained on: 3% of the time


def run(ready: Plan, is_temporary: bool = False) -> Any:
    """Return the model with its report; or None in a team's other processes than the leader.

    A temporary model has no checkpoint.
    """
    job, request, training = ready.job, ready.job.request, ready.settings.training
    is_leader, scorer, progress = not ready.team.rank, Scorer(ready), request.progress
    start = _with_lexicon(ready) if is_leader else ready.start
    logs = request.tensorboard / f"{request.out.name}-{job.hash}" if request.tensorboard and is_leader else None
    with tensorboard_log(logs) as log, Saver(request.out, start, bool(job.resumed), is_leader) as saver:
        with _model_must_fit():
            started, before = time.monotonic(), scorer.before() if is_leader else None
            closing = _CLOSING_SCORINGS * (time.monotonic() - started) if before else math.inf
            if before:
                progress.say(f"Before: {before[0].summary} on {ready.examples.scored_on}.")
            network, trainer = _trainer(ready, scorer, _agreed(ready, saver.last_state()), closing)
            if not before:  # so that the end holds no compiling, and no surprise
                scorer.score(start.weights or network.eval(), most=2, is_final=False)
        with deferred_interrupts() as interrupted:
            with _model_must_fit():
                done = trainer.train(progress, interrupted, log, saver.save if is_leader and not is_temporary else None)
            if not is_leader:
                return None
            is_interrupted = done.done < 1 and not trainer.is_out_of_patience
            _tell_why_it_ended(ready, done, is_interrupted and not is_temporary, trainer.is_out_of_patience)
            ending = Ending(network, trainer.kept, done, is_interrupted, before, start)
            del trainer  # its memory is better spent on scoring
            model = finish(ready, scorer, ending, on_saved=lambda: None if is_interrupted else saver.discard())
        log(done.records[-1])
    if not (job.steps or is_interrupted) and done.steps < training.warmup_steps and done.epochs < training.max_epochs:
        message = (
            f"The time allowed only {counted(done.steps, 'step')}, and the warm-up takes {training.warmup_steps:,}. "
            "Give a longer --time."
        )
        warnings.warn(message, WordferryWarning, stacklevel=3)
    return model


def _with_lexicon(ready: Plan) -> Start:
    start, training, corpora = ready.start, ready.settings.training, ready.job.train
    if LEXICON in start.files or not training.lexicon:
        return start
    words = _LEXICON_SHARE * (start.origin.tokens or (ready.job.steps or 0) * training.batch_tokens)
    pairs = affordable([pair for corpus in corpora for pair in affordable(corpus.pairs, words)], words)
    lexicon = learn_lexicon(pairs, torch.get_num_threads())
    return start._replace(files={**start.files, LEXICON: save(lexicon._asdict())})


def _agreed(ready: Plan, state: State | None) -> State | None:
    (steps,) = ready.team.gather(state.facts["steps"] if state else 0)
    if len(set(steps)) > 1:
        raise SettingsError("The processes of this run see different checkpoints. Put --out on a shared file system.")
    if state:
        ready.job.request.progress.say(f"Resuming after step {steps[0]:,.0f}, at {state.facts['done']:.0%} of the run.")
    return state


def _trainer(ready: Plan, scorer: Scorer, state: State | None, closing: float) -> tuple[Network, Trainer]:
    """`closing` is the most seconds that the last scores can take, where that is known."""
    job, training, config, weights = ready.job, ready.settings.training, ready.config, ready.start.weights
    torch.manual_seed(training.seed)
    network = build_network(config.model, training.dropout)
    if weights:
        network.load(weights)
    elif job.request.vectors:
        _start_from_vectors(ready, network)
    if training.lora_rank and isinstance(network, Transformer):
        network.add_adapters(training.lora_rank)
        for table in network.embedding, network.output_table:  # new tokens cannot be learnt without
            table.requires_grad_(bool(config.run.get("new_tokens")))
    network.to(ready.team.device).set_precision(training.precision)
    objective = job.learner.objective(ready, network, lambda: scorer.score(network, is_final=False)[0])
    scoring = ready.team.size * ready.examples.scoring_cost
    deadline = job.deadline - _CLOSING_SECONDS - config.model.parameters / _PARAMETERS_SAVED_A_SECOND
    schedule = Schedule(
        training.warmup_steps, job.steps, deadline, training.max_epochs,
        lambda speed: min(scoring / speed, closing), is_noam=training.schedule == "noam",
    )  # fmt: skip
    return network, Trainer(objective, training, schedule, ready.team, state)


def _start_from_vectors(ready: Plan, network: Network) -> None:
    config, table = ready.config, network.embedding.detach().numpy()
    words = [ready.codecs[token < config.target_size].spell(token).strip() for token in range(len(table))]
    found = ready.job.request.vectors.fill(table, words)
    ready.job.request.progress.say(f"--vectors has {found:,} of the vocabulary's {len(words):,}.")


def _tell_why_it_ended(ready: Plan, done: Run, is_interrupted: bool, is_out_of_patience: bool) -> None:
    say, training = ready.job.request.progress.say, ready.settings.training
    if is_interrupted:
        say("Interrupted: scoring and saving the model as it stands. The same command with --resume goes on.")
    elif is_out_of_patience:
        say(f"Stopped after {counted(training.patience, 'validation')} without a gain (training.patience).")
    elif not ready.job.steps and done.epochs >= training.max_epochs:
        say(f"Stopped after {training.max_epochs} epochs (training.max_epochs): more need more data.")


@contextmanager
def _model_must_fit() -> Iterator[None]:
    try:
        with memory_errors():
            yield
    except MemoryError:
        raise TrainingError("The model does not fit in memory. Lower model.width or model.feed_forward.") from None
