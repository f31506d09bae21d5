"""The sampled softmax, and windows of plain text."""

import numpy as np
import torch

from wordferry.nn import ops
from wordferry.training.classes import ClassSampler
from wordferry.training.examples import TokenWindows

TRUTH = 1 / np.arange(1, 401)
TRUTH /= TRUTH.sum()


def test_the_true_distribution_is_what_a_sampled_softmax_learns():
    """There the gradient is zero on average, for rare tokens as for frequent ones."""
    sampler, random = ClassSampler(TRUTH * 1e5, np.ones(400, bool), 400, size=64), np.random.default_rng(0)
    pushed, pulled = np.zeros(400), np.zeros(400)
    for _ in range(1500):
        classes = sampler.draw(gold := random.choice(400, 40, p=TRUTH), random)
        assert len(classes.tokens) == 64 and (classes.tokens[classes.places[gold]] == gold).all()
        weights = TRUTH[classes.tokens] * np.exp(classes.corrections)
        pushed[classes.tokens] += len(gold) * weights / weights.sum()
        np.add.at(pulled, gold, 1)
    for part in slice(0, 10), slice(10, 100), slice(100, 400):
        np.testing.assert_allclose(pushed[part].sum(), pulled[part].sum(), rtol=0.05)


def test_the_consistency_gradient_is_that_of_a_divergence_between_twins():
    torch.manual_seed(0)
    hidden, table, gold = (
        torch.randn(32, 16, requires_grad=True),
        torch.randn(48, 16),
        torch.randint(48, (14,)).repeat(2),
    )
    loss = ops.output_loss(hidden, table, torch.zeros(48), gold, torch.zeros(48), consistency=2.0)
    logs = (hidden[:28] @ table.T).log_softmax(1)
    apart = torch.nn.functional.kl_div(logs, logs.detach().roll(14, 0), log_target=True, reduction="batchmean")
    expected = torch.nn.functional.nll_loss(logs, gold) + 2 * apart
    torch.testing.assert_close(torch.autograd.grad(loss, hidden), torch.autograd.grad(expected, hidden))


def test_windows_are_runs_of_the_text_and_reach_all_of_it():
    windows = TokenWindows([[([first], range(first + 1, min(first + 9, 30))) for first in range(0, 29, 8)]], 30)
    random, seen = np.random.default_rng(0), set()
    for _ in range(50):
        for source, target in zip(*windows.take([0, 1, 2, 3], random), strict=True):
            assert source + target == list(range(source[0], source[0] + 9))
            seen.update(target)
    assert seen == set(range(1, 30))
