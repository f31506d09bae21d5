"""The loop, the batches and the schedule, on a toy objective."""

import math
import threading

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordferry.core.errors import TrainingError, WordferryWarning
from wordferry.core.progress import Progress
from wordferry.core.settings import TrainingSettings
from wordferry.training import loop
from wordferry.training import schedule as scheduling
from wordferry.training.batching import balanced_epoch, epoch_batches, shares
from wordferry.training.keeping import Keeper
from wordferry.training.loop import Trainer
from wordferry.training.optimizer import Optimizer, orthogonalise
from wordferry.training.schedule import Schedule
from wordferry.training.team import Team


class Regression:
    """Learn a linear map. `spoil(call, tokens, loss)` may change or refuse each loss."""

    bands = 1

    def __init__(self, spoil=lambda call, tokens, loss: loss):
        torch.manual_seed(0)
        self.network, self.x, self.sizes = torch.nn.Linear(8, 8), torch.randn(200, 8), np.full(200, 10)
        self.spoil, self.calls, self.counts = spoil, 0, self.sizes

    def parameters(self):
        return [self.network.weight], [self.network.bias]

    def epoch(self, random):
        return np.arange(200)

    def loss(self, examples, own=None, random=None, done=0.0):
        self.calls += 1
        loss = (self.network(self.x[examples]) - self.x[examples]).square().mean()
        return self.spoil(self.calls, 10 * len(examples), loss)

    def validate(self):
        return {"valid_loss": (self.network(self.x) - self.x).square().mean().item()}


def train(objective, steps=150):
    settings = TrainingSettings(batch_tokens=320, learning_rate=0.1, weight_decay=0)
    return Trainer(objective, settings, Schedule(10, steps), Team()).train(Progress(quiet=True), threading.Event())


def test_it_learns_and_records_its_progress():
    run = train(objective := Regression())
    assert run.steps == objective.calls == 150 and objective.validate()["valid_loss"] < 1e-3
    assert len(run.records) == 50 and sum("valid_loss" in record for record in run.records) == 4


@pytest.mark.parametrize(
    "spoil", [lambda loss: loss * math.nan, lambda loss: loss + (loss - loss.detach()).sqrt()], ids=["loss", "gradient"]
)
def test_one_step_that_is_not_finite_is_skipped_and_logged(spoil):
    objective = Regression(lambda call, _, loss: spoil(loss) if call == 5 else loss)
    with pytest.warns(WordferryWarning, match="Step 5 was skipped"):
        run = train(objective)
    assert {"step": 5, "skipped": "not finite"} in run.records and objective.validate()["valid_loss"] < 1e-3


@pytest.mark.filterwarnings("ignore:Step 5")
def test_a_run_of_them_ends_with_advice_and_finite_weights():
    objective = Regression(lambda call, _, loss: loss * math.nan if call >= 5 else loss)
    with pytest.raises(TrainingError, match=r"diverged.*training\.learning_rate"):
        train(objective)
    assert objective.calls < 20 and objective.network.weight.isfinite().all()


def out_of_memory_above(most):
    def spoil(_, tokens, loss):
        return torch.empty(2**60, dtype=torch.uint8) if tokens > most else loss

    return spoil


def test_batches_shrink_until_they_fit_in_memory():
    with pytest.warns(WordferryWarning, match="did not fit in memory"):
        run = train(objective := Regression(out_of_memory_above(64)))
    assert run.steps == 150 and run.tokens <= 150 * 64 and objective.validate()["valid_loss"] < 0.01


@pytest.mark.filterwarnings("ignore:A batch did not fit")
def test_an_example_that_cannot_fit_names_the_setting():
    with pytest.raises(TrainingError, match=r"model\.max_length"):
        train(Regression(out_of_memory_above(5)))


@given(st.lists(st.integers(1, 64), min_size=1, max_size=300), st.integers(64, 500), st.sampled_from([1, 16]))
def test_an_epoch_has_each_example_once_and_no_batch_over_the_budget(sizes, budget, bands):
    sizes = np.array(sizes)
    batches = list(epoch_batches(sizes, budget, bands, np.random.default_rng(0)))
    assert sorted(example for batch in batches for example in batch) == list(range(len(sizes)))
    assert all((len(batch) * sizes[batch].max() if bands == 1 else sizes[batch].sum()) <= budget for batch in batches)


def test_a_timed_schedule_warms_up_and_ends_near_zero_before_the_deadline(monkeypatch):
    schedule, now, rates = Schedule(10, deadline=100, reserve=lambda speed: 500 / speed), 0.0, []
    monkeypatch.setattr(scheduling.time, "monotonic", lambda: now)
    while schedule.done < 1:
        rates.append(schedule.rate(len(rates) + 1))
        now += 0.5
        schedule.update(len(rates), epochs=0, tokens=50 * len(rates))
    assert now == 94.5 and rates[0] == 0.1 and max(rates) == 1 and rates[-1] < 0.01


@pytest.mark.parametrize("shape", [(2, 30, 90), (2, 90, 30)])
def test_muon_approaches_the_orthogonal_factor_of_the_svd(shape):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    u, _, v = torch.linalg.svd(x, full_matrices=False)
    found = orthogonalise(x / x.norm(dim=(1, 2), keepdim=True))
    assert torch.cosine_similarity(found.flatten(1), (u @ v).flatten(1)).min() > 0.93


def test_adam_takes_the_steps_of_torchs_own():
    ours, theirs = Regression(), Regression()
    optimizer = Optimizer(*ours.parameters(), TrainingSettings(weight_decay=0, optimizer="adam"))
    reference = torch.optim.Adam(theirs.network.parameters(), lr=0.01, betas=(0.9, 0.98), eps=1e-9)
    for _ in range(5):
        for objective in ours, theirs:
            objective.network.zero_grad()
            objective.loss(list(range(20))).backward()
        optimizer.collect()
        optimizer.step(0.01)
        reference.step()
    torch.testing.assert_close(ours.network.state_dict(), theirs.network.state_dict())


def test_several_batches_make_one_step():
    settings = TrainingSettings(batch_tokens=100, batches_per_step=4)
    trainer = Trainer(objective := Regression(), settings, Schedule(1, 10), Team())
    run = trainer.train(Progress(quiet=True), threading.Event())
    assert (run.steps, objective.calls, run.tokens, run.epochs) == (10, 40, 4000, pytest.approx(2))


@pytest.mark.parametrize("step", [1, 100, 4000, 100_000])
def test_the_noam_schedule_follows_the_papers_formula(step):
    rate = (512 * 4000) ** -0.5 * Schedule(4000, 100_000, is_noam=True).rate(step)
    assert rate == pytest.approx(512**-0.5 * min(step**-0.5, step * 4000**-1.5))


def test_a_run_ends_with_the_mean_of_its_last_checkpoints():
    network = torch.nn.Linear(1, 1)
    average = Keeper(dict(network.named_parameters()), TrainingSettings(averaged_checkpoints=3))
    for step in range(1, 721):
        network.weight.data.fill_(step)
        average.update((step - 1) / 720, step / 720)
    assert network.weight.item() == pytest.approx((700 + 710 + 720) / 3, abs=0.7)


@pytest.mark.parametrize(("temperature", "small"), [(1, 100), (2, 250), (100, 495)])
def test_the_temperature_sets_each_groups_share_of_an_epoch(temperature, small):
    uses = np.bincount(
        balanced_epoch([900, 100], shares([900, 100], temperature), np.random.default_rng(0)), minlength=1000
    )
    assert uses.sum() == 1000 and uses[900:].sum() == small and np.ptp(uses[900:]) <= 1 and uses[:900].max() == 1


def test_the_best_weights_are_kept_and_patience_runs_out():
    objective, accuracies, seen = Regression(), iter([0.2, 0.5, 0.4, 0.3, 0.9]), []
    objective.validate = lambda: seen.append(objective.network.bias.clone()) or {"valid_accuracy": next(accuracies)}
    settings = TrainingSettings(batch_tokens=320, validations=9, patience=2)
    trainer = Trainer(objective, settings, Schedule(1, 100), Team())
    assert trainer.train(Progress(quiet=True), threading.Event()).steps == 40
    assert trainer.is_out_of_patience and trainer.kept["best"]["bias"].equal(seen[1])


def test_a_resumed_timed_schedule_takes_the_time_that_was_left(monkeypatch):
    schedule, now, rates = Schedule(1, deadline=100), 500.0, []
    monkeypatch.setattr(scheduling.time, "monotonic", lambda: now)
    schedule.resume(done=0.65, seconds_to_deadline=35)
    while schedule.done < 1:
        rates.append(schedule.rate(66 + len(rates)))
        now += 1
        schedule.update(65 + len(rates), epochs=0, tokens=len(rates))
    assert now == 534 and rates[0] == pytest.approx(0.5) and rates == sorted(rates, reverse=True)


def test_states_are_saved_at_least_every_tenth(monkeypatch):
    monkeypatch.setattr(loop, "_SHORTEST_UNSAVED", 0)
    monkeypatch.setattr(loop, "_SAVING_SHARE", math.inf)
    steps, trainer = [0], Trainer(Regression(), TrainingSettings(batch_tokens=320), Schedule(1, 200), Team())
    trainer.train(Progress(quiet=True), threading.Event(), save=lambda state: steps.append(state.facts["steps"]))
    assert np.diff([*steps, 200]).max() <= 20
