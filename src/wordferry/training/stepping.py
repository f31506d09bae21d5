"""One step of training: take batches, find their gradient together with the team, and update the weights."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from wordferry.core.errors import TrainingError, WordferryWarning
from wordferry.core.settings import TrainingSettings
from wordferry.simd.arrays import Array
from wordferry.training.batching import epoch_batches
from wordferry.training.optimizer import Optimizer
from wordferry.training.run import Run
from wordferry.training.team import Team

MOST_BAD_STEPS = 10  # in a row


class Objective(Protocol):
    """What a task gives the loop."""

    @property
    def network(self) -> nn.Module: ...

    sizes: Array  # (examples,) how many tokens each example takes of a batch
    counts: Array  # (examples,) how many of its tokens have a loss
    bands: int  # see `epoch_batches`

    def parameters(self) -> tuple[list[Tensor], list[Tensor]]:
        """Of those to train, the matrices of the hidden layers, and all the others."""
        ...

    def epoch(self, random: np.random.Generator) -> Array:
        """The examples to go through next."""
        ...

    def loss(self, examples: list[int], own: slice, random: np.random.Generator, done: float) -> Tensor:
        """The mean over the tokens of examples[own], at this share of the run.

        All the members of a team have the same batch and `random`.
        """
        ...

    def validate(self) -> dict[str, float]:
        """Quick scores on held-out examples, if there are any, with "valid_accuracy" among them."""
        ...


class Diverged(TrainingError):
    def __init__(self, step: int, rate: float) -> None:
        super().__init__(
            f"Training diverged: the loss is not finite at step {step}. Try a lower rate, as in "
            f"--set training.learning_rate={min(rate / 4, 1e-3):g}, or --set training.precision=fp32."
        )


class Stepper:
    """Every random choice follows from the seed and from `run`, so no generator has a state to save."""

    def __init__(self, objective: Objective, settings: TrainingSettings, team: Team, run: Run) -> None:
        self._objective, self._settings, self._team, self._run = objective, settings, team, run
        self.optimizer, self._supply = Optimizer(*objective.parameters(), settings), self._batches()

    def step(self, rate: float) -> float | None:
        """Return the loss; or None if a batch did not fit in memory, so that they shrink."""
        run, batches = self._run, list(islice(self._supply, self._settings.batches_per_step))
        tokens = sum(int(self._objective.counts[batch].sum()) for batch in batches)
        losses, too_large = self._team.gather(*self._backward(batches, tokens))
        if max(too_large) >= 0:
            self._shrink(batches[int(max(too_large))])
            return None
        run.steps, run.tokens = run.steps + 1, run.tokens + tokens
        run.epochs += sum(map(len, batches)) / len(self._objective.sizes)
        if math.isfinite(sum(losses)):
            self._team.add_up(gradients := self.optimizer.collect())
            if torch.stack([gradient.sum().float() for gradient in gradients]).isfinite().all():
                self.optimizer.step(rate)
                run.bad_steps = 0
                return sum(losses)
        run.bad_steps += 1
        run.records.append({"step": run.steps, "skipped": "not finite"})
        if run.bad_steps >= MOST_BAD_STEPS:
            raise Diverged(run.steps, self._settings.learning_rate)
        if run.bad_steps == 1:
            warnings.warn(f"Step {run.steps} was skipped: its loss or gradient was not finite.", WordferryWarning, 1)
        return math.nan

    def _batches(self) -> Iterator[list[int]]:
        run, objective = self._run, self._objective
        while True:
            examples = objective.epoch(random := np.random.default_rng([self._settings.seed, 0, run.round]))
            batches = epoch_batches(objective.sizes[examples], run.batch_tokens, objective.bands, random)
            for batch in islice(batches, run.position, None):
                run.position += 1
                yield examples[batch].tolist()
            run.round, run.position = run.round + 1, 0

    def _backward(self, batches: list[list[int]], tokens: int) -> tuple[float, int]:
        """This member's part of the loss, and the number of a batch that does not fit, or -1."""
        objective, team, total = self._objective, self._team, 0.0
        objective.network.zero_grad()
        for number, batch in enumerate(batches):
            random = np.random.default_rng([self._settings.seed, 1, self._run.steps, number])
            generator = torch.default_generator if team.device.type == "cpu" else torch
            generator.manual_seed(int(random.integers(2**31)) + team.rank)
            if own := batch[part := slice(team.rank, None, team.size)]:
                try:
                    with memory_errors():
                        share = int(objective.counts[own].sum()) / tokens
                        loss = objective.loss(batch, part, random, self._run.done) * share
                        loss.backward()
                        total += loss.item()
                except MemoryError:
                    return math.nan, number
        return total, -1

    def _shrink(self, batch: list[int]) -> None:
        if len(batch) <= self._team.size:
            raise TrainingError(
                "One example does not fit in memory. Lower model.max_length or model.width, as in "
                "--set model.max_length=100, or close other programs."
            ) from None
        run = self._run
        run.batch_tokens = max(1, min(run.batch_tokens, int(self._objective.sizes[batch].sum())) // 2)
        run.round, run.position, self._supply = run.round + 1, 0, self._batches()
        message = f"A batch did not fit in memory, so training.batch_tokens is now {run.batch_tokens}."
        warnings.warn(message, WordferryWarning, 1)


@contextmanager
def memory_errors() -> Iterator[None]:
    """Raise MemoryError where torch would raise a kind of RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError from None
        raise
