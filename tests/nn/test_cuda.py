"""Training and translating on a GPU, against the CPU."""

import copy
import warnings

import pytest
import torch
from commands import refused, run
from networks import SHAPES, loss_of, random_network, random_sentences

import wordferry
from wordferry.api import SAMPLE
from wordferry.backends.torch import TorchBackend
from wordferry.core.recurrent import RecurrentArchitecture
from wordferry.core.tokens import END, START
from wordferry.nn.building import build_network

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

RECURRENT = {"lstm": {}, "gru": {"cell": "gru", "attention": "additive"}, "pointer": {"pointer": True}}
PAIRS = [
    ([*a, END], [*b, END]) for a, b in zip(random_sentences([3, 19, 1]), random_sentences([16, 2, 4], 1), strict=True)
]


def network_of(name):
    torch.manual_seed(0)
    if name in SHAPES:
        return random_network(name)
    return build_network(RecurrentArchitecture(vocabulary=150, width=32, **RECURRENT[name])).eval()


@pytest.mark.parametrize("name", [*SHAPES, *RECURRENT])
def test_logits_are_those_of_the_cpu(name):
    expected = TorchBackend(network := network_of(name)).logits(PAIRS, [START])
    found = TorchBackend(network.cuda()).logits(PAIRS, [START]).cpu()
    assert (found - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 5e-3), (torch.bfloat16, 0.2)])
@pytest.mark.parametrize("name", ["default", "like T5", "like the paper", *RECURRENT])
def test_gradients_are_those_of_the_cpu(name, dtype, tolerance):
    def gradient(network):
        loss = loss_of(network.train(), PAIRS)
        loss().backward()
        return torch.cat([x.grad.flatten().float().cpu() for x in network.parameters() if x.grad is not None])

    on_gpu = copy.deepcopy(on_cpu := network_of(name)).cuda()
    on_gpu.set_precision("bf16" if dtype == torch.bfloat16 else "fp32")
    expected = gradient(on_cpu)
    assert (gradient(on_gpu) - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("tiny", {}),
        ("tiny", {"precision": "fp32", "optimizer": "adam", "learning_rate": 0.003, "averaged_checkpoints": 3}),
        ("rnn-word", {"cell": "gru"}),
        ("rnn-bpe", {}),
        ("rnn-bpe", {"pointer": True, "coverage_loss": 0.1}),
    ],
)
def test_a_model_from_a_gpu_translates_alike_on_either_device(recipe, settings, sample_pairs, tmp_path):
    sources = [source for source, _ in sample_pairs]
    with warnings.catch_warnings(action="error", category=UserWarning):
        warnings.filterwarnings("ignore", "The translation of")
        given = {"out": tmp_path / "m", "steps": 300, "recipe": recipe, "settings": settings, "quiet": True}
        wordferry.train(SAMPLE / "train.de-en.tsv", **given)
        on_cpu, on_gpu = (wordferry.load(tmp_path / "m", device=device) for device in ("cpu", "cuda"))
        output = on_gpu.translate(sources)
    assert on_cpu.config.run["device"] == "cuda"
    assert wordferry.evaluate(on_gpu, SAMPLE / "test.de-en.tsv", ter=False).figures["chrf"] > 70
    assert sum(a == b for a, b in zip(output, on_cpu.translate(sources), strict=True)) >= 97
    assert [on_gpu.translate(source) for source in sources[:20]] == output[:20]


def test_batches_shrink_to_the_memory_of_the_gpu(tmp_path):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(6e8 / torch.cuda.get_device_properties().total_memory)
    try:
        arguments = "train", SAMPLE / "train.de-en.tsv", "--steps", 5, "--set"
        status, _, err = run(*arguments, "batch_tokens=100000", "--recipe", "base", "--out", tmp_path / "m")
        assert status == 0 and "did not fit in memory" in err
        assert "does not fit" in refused(*arguments, "width=2048", "--recipe", "big", "--out", tmp_path / "n")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
