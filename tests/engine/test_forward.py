"""The engine against the torch network that defines it."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from networks import SHAPES, random_network, random_sentences, weights_of

from wordferry.backends.int8 import EngineBackend
from wordferry.backends.torch import TorchBackend
from wordferry.core.generation import Generation
from wordferry.decoding.search import Options, Task, search
from wordferry.engine import team

PREFIX = [2, 9]


def both_backends(name, threads=1):
    network = random_network(name)
    return EngineBackend(network.architecture, weights_of(network), threads), TorchBackend(network)


@pytest.mark.parametrize("name", SHAPES)
def test_logits_are_close_to_torchs(name):
    engine, reference = both_backends(name)
    for source, target in zip(random_sentences([1, 7, 40]), random_sentences([39, 17, 1], seed=1), strict=True):
        expected = reference.logits([(source, target)], PREFIX).numpy()
        error = engine.logits(source, target, PREFIX) - expected
        assert np.sqrt((error**2).mean()) < 0.04 * expected.std()


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("which", [0, 1], ids=["engine", "torch"])
def test_steps_with_branching_rows_equal_a_whole_pass(name, which):
    backend = both_backends(name)[which]
    is_output = random_network(name).is_output
    sources, random = random_sentences([3, 21, 8]), np.random.default_rng(0)
    rows = [(source, []) for source in sources]
    with backend.decoding(sources, PREFIX) as state:
        for count in [5, 2, 2, 300, *[4] * 14]:  # 300 outgrows the memory that the engine starts with
            parents, tokens = (random.integers(0, most, count, dtype=np.int32) for most in (len(rows), 130))
            state.advance(parents, tokens)
            rows = [(rows[parent][0], [*rows[parent][1], token]) for parent, token in zip(parents, tokens, strict=True)]
        scores, ids = state.best(6)
    for (source, target), row_scores, row_ids in zip(rows, scores, ids, strict=True):
        pair = source, [*target, 0]
        logits = torch.as_tensor(backend.logits([pair], PREFIX) if which else backend.logits(*pair, PREFIX))[-1]
        expected = logits.masked_fill(~is_output, -torch.inf).log_softmax(0).topk(6)
        assert row_ids.tolist() == expected.indices.tolist()
        np.testing.assert_allclose(row_scores, expected.values, atol=1e-4)


@pytest.mark.parametrize("which", [0, 1], ids=["engine", "torch"])
def test_asking_for_more_tokens_than_exist_gives_minus_infinity(which):
    with both_backends("default")[which].decoding([[5, 6]], [2]) as state:
        scores, _ = state.best(200)
    assert np.isfinite(scores).sum() == random_network().is_output.sum()
    assert np.exp(scores).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("beam", "nbest"), [(1, 0), (4, 0), (9, 9)])
def test_many_steps_in_one_call_equal_single_steps(beam, nbest):
    """The searches outlast a call, and outgrow the cache."""
    tasks = [Task(source, 36 + i % 3) for i, source in enumerate(random_sentences([3, 5, 2] * 6))]
    found, options = [], Options(Generation(), beam, nbest)
    for wrap in lambda state: state, lambda state: SimpleNamespace(best=state.best, advance=state.advance):
        with both_backends("default")[0].decoding([task.source for task in tasks], PREFIX) as state:
            found.append(search(wrap(state), tasks, options))
    assert found[0] == found[1] and max(len(some[0].tokens) for some in found[0]) > 32


def test_helper_threads_change_no_bit(monkeypatch):
    sources, results, helpers, submit = random_sentences([9, 30]), [], [], team._pool().submit
    monkeypatch.setattr(team._pool(), "submit", lambda *job: helpers.append(submit(*job)))
    for threads in 1, 2, 2, 5:
        with both_backends("wide heads")[0]._states.borrowed() as state:
            for _ in range(30):  # helpers come late, and sometimes not at all
                state.start(sources, PREFIX, threads)
                results.append(state.best(4)[0].tobytes())
        for helper in helpers:
            helper.result()  # raises what the helper raised; and the next round finds its kernel compiled
    assert len(set(results)) == 1 and len(helpers) >= 6


@pytest.mark.parametrize("source", [[], [5] * 41, [150], [-1]])
def test_input_that_kernels_would_read_out_of_bounds_is_refused(source):
    with pytest.raises(IndexError), both_backends("default")[0].decoding([source], [2]):
        pass


@pytest.mark.parametrize("name", SHAPES)
def test_the_engines_attention_is_torchs(name):
    tolerance = 0.1 if name == "like T5" else 0.03  # its scores are not scaled down, and nor is their rounding
    pairs = list(zip(random_sentences([3, 21]), random_sentences([17, 2], 1), strict=True))
    for found, expected in zip(*(backend.attention(pairs, PREFIX) for backend in both_backends(name)), strict=True):
        assert found.shape == expected.shape and np.abs(found - expected).mean() < tolerance * expected.mean()
