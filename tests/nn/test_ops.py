"""The fused CPU kernels against the plain torch forms, which are also what a GPU runs."""

import numpy as np
import pytest
import torch
from networks import SHAPES, loss_of, random_network, random_sentences

from wordferry.nn import ops
from wordferry.nn.packed import Packed

CPU = torch.device("cpu")


def loss_and_gradients(name, dtype):
    network = random_network(name).train()
    network.set_precision("bf16" if dtype == torch.bfloat16 else "fp32")
    pairs = list(zip(random_sentences([1, 17, 33, 5]), random_sentences([20, 1, 16, 35], seed=1), strict=True))
    loss = loss_of(network, pairs)()
    loss.backward()
    return loss.item(), {key: weight.grad.float() for key, weight in network.named_parameters()}


@pytest.mark.parametrize(
    ("name", "dtype", "tolerance"),
    [*((name, torch.float32, 1e-3) for name in SHAPES), ("default", torch.bfloat16, 0.15)],
)
def test_fused_gradients_equal_plain_ones(name, dtype, tolerance, monkeypatch):
    loss, gradients = loss_and_gradients(name, dtype)
    monkeypatch.setattr(ops, "can_fuse", lambda *_: False)
    expected_loss, expected = loss_and_gradients(name, torch.float32)
    assert loss == pytest.approx(expected_loss, rel=tolerance / 10)
    for key, gradient in expected.items():
        assert (gradients[key] - gradient).norm() <= tolerance * gradient.norm(), key


def test_the_gradient_is_that_of_torchs_label_smoothing():
    torch.manual_seed(0)
    hidden, table = torch.randn(32, 16, requires_grad=True), torch.randn(48, 16, requires_grad=True)
    bias, gold = torch.randn(48), torch.randint(48, (29,))
    loss = ops.output_loss(hidden, table, bias, gold, torch.full((48,), 0.2 / 48))
    logits = hidden[:29] @ table.T + bias
    smoothed = torch.nn.functional.cross_entropy(logits, gold, label_smoothing=0.2)
    torch.testing.assert_close(loss, torch.nn.functional.cross_entropy(logits, gold))
    torch.testing.assert_close(
        torch.autograd.grad(loss, (hidden, table)), torch.autograd.grad(smoothed, (hidden, table))
    )


def test_dropout_drops_its_share_and_the_same_values_backward():
    branch = torch.ones(500, 64, requires_grad=True)
    summed, _ = ops.add_norm(torch.zeros(500, 64), branch, 0.25, 1e-6, centred=False)
    summed.sum().backward()
    assert (summed == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert summed.mean().item() == pytest.approx(1, abs=0.02)
    torch.testing.assert_close(branch.grad, summed)
    assert not torch.equal(summed, ops.add_norm(torch.zeros(500, 64), branch, 0.25, 1e-6, centred=False)[0])


@pytest.mark.parametrize("name", ["default", "like T5"])
def test_a_token_sees_neither_its_future_nor_other_sentences(name):
    network = random_network(name)
    (source, other), (target, other_target) = random_sentences([6, 20]), random_sentences([9, 15], seed=1)
    alone = network(Packed([source], CPU), Packed([target[:5]], CPU))[:5]
    together = network(Packed([source, other], CPU), Packed([target, other_target], CPU))[:5]
    np.testing.assert_allclose(alone.detach(), together.detach(), atol=1e-4)
