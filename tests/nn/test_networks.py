"""The recurrent network, the pointer, and the attention that networks show."""

import numpy as np
import pytest
import torch
from networks import loss_of, random_network, random_sentences

from wordferry.backends.torch import TorchBackend
from wordferry.core.generation import Generation
from wordferry.core.recurrent import RecurrentArchitecture
from wordferry.core.settings import gather, settings_from
from wordferry.core.tokens import END, START
from wordferry.decoding.search import Options, Task, search
from wordferry.nn import ops
from wordferry.nn.building import build_network
from wordferry.nn.ops import attend_padded, padded_weights
from wordferry.nn.packed import Packed
from wordferry.tasks.learning.objective import repeated_attention

KINDS = {
    "lstm": {},
    "deep gru": {"cell": "gru", "encoder_layers": 3, "decoder_layers": 3, "attention": "additive"},
    "reversed": {"bidirectional": False, "reverse_source": True, "attention": "none", "decoder_layers": 1},
    "pointer": {"pointer": True},
    "transformer with a pointer": None,
}
PAIRS = [
    ([*a, END], [*b, END]) for a, b in zip(random_sentences([3, 9, 1]), random_sentences([6, 2, 4], 1), strict=True)
]
CPU = torch.device("cpu")


def network_of(kind):
    torch.manual_seed(0)
    if KINDS[kind] is None:
        network = random_network(pointer=True)
        network.is_output[:] = True
        return network
    network = build_network(RecurrentArchitecture(vocabulary=150, width=32, **{"encoder_layers": 1} | KINDS[kind]))
    return network.eval()


@pytest.mark.parametrize("kind", KINDS)
def test_padding_changes_nothing_and_the_arrays_are_those_described(kind):
    backend = TorchBackend(network := network_of(kind))
    alone = torch.cat([backend.logits([pair], [START]) for pair in PAIRS])
    torch.testing.assert_close(backend.logits(PAIRS, [START]), alone, atol=1e-4, rtol=1e-4)
    assert {name: tuple(x.shape) for name, x in network.state_dict().items()} == network.shape.weight_shapes()
    assert network.shape.parameters == sum(weight.numel() for weight in network.parameters())


@pytest.mark.parametrize("kind", KINDS)
def test_the_search_scores_a_hypothesis_as_a_whole_pass_does(kind):
    backend, sources = TorchBackend(network_of(kind)), [source for source, _ in PAIRS]
    with backend.decoding(sources, [START]) as state:
        found = search(state, list(map(Task, sources, [5, 3, 6])), Options(Generation(length_penalty=0), 3, 3))
    for source, hypotheses in zip(sources, found, strict=True):
        for tokens, score, is_cut, *_ in hypotheses:
            forced, _ = backend.force([(source, tokens if is_cut else [*tokens, END])], [START])
            assert forced == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize(("cell", "module"), [("lstm", torch.nn.LSTM), ("gru", torch.nn.GRU)])
def test_the_encoder_is_torchs_bidirectional_one_on_packed_sentences(cell, module):
    network = build_network(RecurrentArchitecture(vocabulary=150, width=32, encoder_layers=1, cell=cell)).eval()
    reference, ours = module(32, 16, batch_first=True, bidirectional=True), network.state_dict()
    for direction, suffix in ("forward", "l0"), ("backward", "l0_reverse"):
        for theirs, name in ("weight_ih", "input"), ("weight_hh", "state"), ("bias_ih", "bias"):
            getattr(reference, f"{theirs}_{suffix}").data = ours[f"encoder.0.{direction}_{name}"]
        getattr(reference, f"bias_hh_{suffix}").data.zero_()
    sources = [source for source, _ in PAIRS]
    rnn, norm = torch.nn.utils.rnn, torch.nn.RMSNorm(32, eps=1e-6)
    embedded = [network.embedding[ids] * 32**0.5 for ids in sources]
    outputs = rnn.pad_packed_sequence(reference(rnn.pack_sequence(list(map(norm, embedded)), False))[0], True)[0]
    expected = norm(outputs)
    memory = network.encode(Packed(sources, CPU))
    torch.testing.assert_close(memory.states[memory.visible], expected[memory.visible], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 0.1)])
def test_the_fused_lstm_has_the_gradients_of_torchs(dtype, tolerance, monkeypatch):
    def gradients(dtype):
        (network := network_of("lstm")).set_precision("bf16" if dtype == torch.bfloat16 else "fp32")
        loss_of(network, PAIRS)().backward()
        return {name: weight.grad.float() for name, weight in network.named_parameters()}

    fused = gradients(dtype)
    monkeypatch.setattr(ops, "can_fuse", lambda *_: False)
    for name, expected in gradients(torch.float32).items():
        assert (fused[name] - expected).norm() <= tolerance * expected.norm(), name


def test_the_attention_that_is_shown_is_the_one_that_is_applied():
    queries, memory, visible = torch.randn(2, 3, 8), torch.randn(2, 5, 16), torch.arange(5) < torch.tensor([[5], [2]])
    values = memory[:, :, 8:].unflatten(2, (2, 4)).transpose(1, 2)
    mixed = (padded_weights(queries, memory, 2, visible) @ values).transpose(1, 2).flatten(2)
    torch.testing.assert_close(mixed, attend_padded(queries, memory, 2, visible))


@pytest.mark.parametrize("kind", ["pointer", "transformer with a pointer"])
def test_a_pointer_gives_a_distribution_and_training_sees_the_same_one(kind):
    loss = loss_of(network := network_of(kind), PAIRS)
    network.output_bias[~network.is_output] = -1e4
    logits = TorchBackend(network).logits(PAIRS, [START])
    torch.testing.assert_close(logits.exp().sum(1), torch.ones(len(logits)))
    tokens = sum(len(target) for _, target in PAIRS)
    assert loss().item() * tokens == pytest.approx(-TorchBackend(network).force(PAIRS, [START])[0], rel=1e-4)


def test_the_coverage_loss_counts_attention_that_returns():
    attention = torch.tensor([[[1.0, 0, 0], [0, 1, 0], [0.25, 0.5, 0.25]]])
    assert repeated_attention(attention).tolist() == [[0, 0, 0.75]]


@pytest.mark.parametrize(("recipe", "millions"), [("transformer-base", 65), ("transformer-big", 213)])
def test_the_papers_models_have_the_parameters_of_torchs_transformer(recipe, millions):
    shape = settings_from(gather(recipe, None, {})).model
    reference = torch.nn.Transformer(
        shape.width, shape.heads, 6, 6, shape.feed_forward, batch_first=True, device="meta"
    )
    layers = sum(x.numel() for stack in (reference.encoder, reference.decoder) for x in stack.layers.parameters())
    assert shape.parameters == layers + 37_000 * shape.width == pytest.approx(millions * 1e6, rel=0.03)
    assert np.allclose(shape.sinusoids()[7, 10:12], [f(7 / 10000 ** (10 / shape.width)) for f in (np.sin, np.cos)])
