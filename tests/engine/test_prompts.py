"""Networks without an encoder, on the engine and on torch."""

import numpy as np
import pytest
import torch
from networks import LANGUAGE_MODELS, random_network, random_sentences, weights_of

from wordferry.backends.int8 import EngineBackend
from wordferry.backends.torch import TorchBackend
from wordferry.core.recurrent import RecurrentArchitecture
from wordferry.engine import state as engine_state
from wordferry.nn.building import build_network


def backend_of(name, kind):
    if kind == "engine":
        network = random_network(name)
        return EngineBackend(network.architecture, weights_of(network), 1)
    if name in LANGUAGE_MODELS:
        return TorchBackend(random_network(name))
    return TorchBackend(
        build_network(RecurrentArchitecture(vocabulary=150, width=32, encoder_layers=0, cell=name)).eval()
    )


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_logits_are_close_to_torchs(name):
    engine, reference = backend_of(name, "engine"), backend_of(name, "torch")
    pairs = list(zip(random_sentences([1, 7, 40]), random_sentences([40, 17, 1], seed=1), strict=True))
    for pair in pairs:
        expected = reference.logits([pair], []).numpy()
        assert np.sqrt(((engine.logits(*pair, []) - expected) ** 2).mean()) < 0.04 * expected.std()
    assert engine.force(pairs, [])[0] == pytest.approx(reference.force(pairs, [])[0], rel=0.01)


@pytest.mark.parametrize(
    ("name", "kind"),
    [*((name, kind) for name in LANGUAGE_MODELS for kind in ("engine", "torch")), ("lstm", "torch"), ("gru", "torch")],
)
def test_steps_after_prompts_that_share_a_beginning_equal_a_whole_pass(name, kind):
    backend, (common, *rests), random = (
        backend_of(name, kind),
        random_sentences([9, 1, 12, 5]),
        np.random.default_rng(0),
    )
    for prompts in [common + rests[1], common, common, rests[0], common + rests[2]], [common + rests[2], rests[1]]:
        rows = prompts
        with backend.decoding(prompts, []) as state:
            for count in 6, 150, 4, 4:
                parents, tokens = (random.integers(0, most, count, dtype=np.int32) for most in (len(rows), 130))
                state.advance(parents, tokens)
                rows = [[*rows[parent], int(token)] for parent, token in zip(parents, tokens, strict=True)]
            scores, tokens = state.scores()
        for row, found in zip(rows, torch.tensor(scores).softmax(1), strict=True):
            expected = backend.distributions((row[:3], [*row[3:], 0]), [])[-1, tokens]
            np.testing.assert_allclose(found, expected / expected.sum(), atol=1e-5)


def test_a_shared_beginning_is_computed_once_even_across_calls(monkeypatch):
    backend, (common, *rests), counts, run = (
        backend_of("like Llama", "engine"),
        random_sentences([30, 4, 4, 4]),
        [],
        engine_state.run_pass,
    )
    monkeypatch.setattr(engine_state, "run_pass", lambda *given: (counts.append(len(given[5])), run(*given)))
    for batch in rests[:2], rests[2:]:
        with backend.decoding([common + rest for rest in batch], []) as state:
            state.best(1)
    assert sum(counts) == 30 + 3 * 4


def test_a_band_hides_what_is_further_back():
    backend, (first, second, last) = backend_of("banded alone", "engine"), random_sentences([8, 8, 11])
    a, b = (backend.logits(start, [*last, 0], []) for start in (first, second))
    assert np.array_equal(a[-1], b[-1]) and not np.array_equal(a[-2], b[-2])  # two layers reach 10 tokens back
