"""Networks that write no text, and the CRF."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from wordferry.backends.readers import open_reader, read_all
from wordferry.backends.torch import TorchReader
from wordferry.core.readers import BlockArchitecture, Encoded, EncoderArchitecture
from wordferry.core.weights import InMemory
from wordferry.decoding.viterbi import best_tags
from wordferry.nn.building import build_network
from wordferry.nn.crf import crf_loss

RANDOM = np.random.default_rng(0)
TEXTS = [
    Encoded(ids, len(ids) // 2, [f"wörd{'y' * token}" for token in ids])
    for ids in (RANDOM.integers(50, size=size).tolist() for size in [2, 9, 40, 3, 17] * 4)
]


def network_of(shape):
    torch.manual_seed(0)
    network = build_network(shape).eval()
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn(weight.shape)
    return network


@pytest.mark.parametrize(
    "options",
    [
        {"blocks": "", "bigrams": 97},
        {"blocks": "conv:8:2,3,5 dense:4*2", "pooling": "max", "characters": 8},
        {"blocks": "residual halve highway halve", "pooling": "attention"},
        {"blocks": "rnn:8 gru:8 around:8", "twin": True, "hidden": "relu"},
        {"blocks": "lstm:32 apart:32", "pooling": "none"},
    ],
)
def test_a_text_is_read_alike_in_any_batch_and_in_training(options):
    network = network_of(BlockArchitecture(vocabulary=50, width=16, outputs=3, **options))
    with torch.no_grad():
        alone = torch.cat([network.logits([text]) for text in TEXTS[:5]])
    assert torch.allclose(network.logits(TEXTS[:5]), alone, atol=1e-4)
    network.set_precision("bf16")
    (logits := network.logits(TEXTS[:5])).sum().backward()
    assert (logits - alone).norm() < 0.1 * alone.norm()


def test_a_convolution_is_torchs():
    network = network_of(BlockArchitecture(vocabulary=50, width=16, blocks="conv:8:5"))
    weights, ids = network.blocks[0], torch.tensor(TEXTS[1].ids)
    kernel = weights["of_0"].unflatten(1, (5, 16)).mT
    expected = torch.conv1d(network.embedding[ids].T, kernel, weights["of_0_bias"], padding=2).relu().T
    assert torch.allclose(network.states(TEXTS[1:3])[0][: len(ids)], expected, atol=1e-5)


def test_no_direction_of_a_two_way_model_sees_the_word_that_it_predicts():
    network = network_of(BlockArchitecture(vocabulary=50, width=16, blocks="lstm:8 apart:8*2"))
    first, second = (network.states([Encoded([4, 5, word, 7, 8])])[0] for word in (6, 9))
    is_changed = (first != second)[:5].unflatten(1, (2, 4)).any(2)
    assert is_changed.T.tolist() == [[False, False, True, True, True], [True, True, True, False, False]]


@pytest.mark.parametrize(
    "options",
    [
        {"pooling": "first", "outputs": 5, "hidden": "tanh"},
        {"pooling": "max", "width": 40},
        {"pooling": "none", "outputs": 4, "positions": "table", "segments": True, "norm_position": "post"},
    ],
)
def test_the_engine_reads_as_torch_does_whatever_the_batch(options):
    shape = EncoderArchitecture(**{"vocabulary": 50, "width": 64, "heads": 2, "feed_forward": 128} | options)
    network, by_token = network_of(shape), shape.pooling == "none"
    engine = open_reader(shape, InMemory(network.stored()), "cpu", 2)
    found, expected = (np.vstack(read_all(backend, TEXTS, by_token)) for backend in (engine, TorchReader(network)))
    assert np.linalg.norm(found - expected) < 0.04 * np.linalg.norm(expected)
    assert np.array_equal(found, np.vstack([read_all(engine, [text], by_token)[0] for text in TEXTS]))


def test_the_crf_agrees_with_listing_every_path():
    torch.manual_seed(0)
    scores, transitions, gold, lengths = torch.randn(3, 4, 3), torch.randn(4, 4), torch.randint(3, (3, 4)), [4, 1, 3]
    expected = 0
    for row, length in enumerate(lengths):
        paths = {
            tags: scores[row, range(length), tags].sum() + sum(transitions[step] for step in pairwise([3, *tags, 3]))
            for tags in product(range(3), repeat=length)
        }
        expected += torch.stack(list(paths.values())).logsumexp(0) - paths[tuple(gold[row, :length].tolist())]
        assert tuple(best_tags(scores[row, :length].numpy(), transitions.numpy())) == max(paths, key=paths.get)
    is_token = torch.arange(4) < torch.tensor(lengths)[:, None]
    assert torch.isclose(crf_loss(scores, gold, is_token, transitions), expected)
