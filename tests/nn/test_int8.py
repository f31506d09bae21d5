"""Training's int8 products against torch's in float32."""

import pytest
import torch
from networks import loss_of, random_network, random_sentences

from wordferry.nn import int8


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(16, 64, 64), (112, 128, 320), (320, 192, 64)])
def test_a_product_and_its_gradients_are_close(rows, inputs, outputs):
    torch.manual_seed(0)
    x, matrix = torch.randn(rows, inputs, requires_grad=True), torch.randn(outputs, inputs, requires_grad=True)
    d_out = torch.randn(rows, outputs)
    found, expected = (
        (y, *torch.autograd.grad(y, (x, matrix), d_out)) for y in (int8.Product.apply(x, matrix), x @ matrix.T)
    )
    for ours, exact in zip(found, expected, strict=True):
        assert (ours - exact).norm() < 0.025 * exact.norm()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_values_do_not_saturate(sign):
    found = int8.matmul(torch.ones(16, 4096), sign * torch.ones(4096, 64))
    torch.testing.assert_close(found, torch.full((16, 64), sign * 4096.0), rtol=0.003, atol=0)


@pytest.mark.parametrize("is_first", [True, False])
def test_values_far_below_one_step_still_add_up(is_first):
    """As those of a softmax's gradient do."""
    torch.manual_seed(0)
    small, ones = torch.full((64, 4096), 1e-3), torch.ones(4096, 64)
    small[:, 0] = -1
    found = int8.matmul(small, ones) if is_first else int8.matmul(ones.T, small.T)
    assert found.mean().item() == pytest.approx(3.095, rel=0.02)


def test_a_networks_gradients_are_close_to_those_in_float32():
    def gradients(precision):
        network = random_network(feed_forward=128).train()
        network.set_precision(precision)
        pairs = list(zip(random_sentences([1, 17, 33]), random_sentences([20, 1, 35], seed=1), strict=True))
        loss_of(network, pairs)().backward()
        return torch.cat([weight.grad.flatten() for weight in network.parameters()])

    exact = gradients("fp32")
    assert 0 < (gradients("int8") - exact).norm() < 0.2 * exact.norm()
