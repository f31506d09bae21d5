"""Sampling, against the filters of transformers."""

from collections import Counter

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from wordferry.core.generation import Sampling
from wordferry.decoding.sampling import Sampled, likeliest


class Fixed:
    def __init__(self, logits, rows):
        self.logits, self.rows = np.array(logits, np.float32), rows

    def scores(self):
        return np.tile(self.logits, (self.rows, 1)), 10 + np.arange(len(self.logits))


class Taker:
    def __init__(self, seed, seen=(), only=None):
        self.random, self.seen, self.only, self.is_picky = np.random.default_rng(seed), list(seen), only, bool(only)

    def accepts(self, token):
        return not self.only or token in self.only

    def write(self, token):
        return True


def chosen(logits, writers, **rules):
    return Sampled(Fixed(logits, len(writers)), writers, Sampling(**rules), end=0).best(2)[1][:, 0].tolist()


@given(
    st.integers(0, 1000),
    st.sampled_from([0.3, 1.0, 2.0]),
    st.sampled_from([0, 1, 7, 500]),
    st.sampled_from([0.01, 0.6, 0.95, 1.0]),
)
def test_the_same_tokens_are_left_with_the_same_chances(seed, temperature, top_k, top_p):
    logits = 3 * np.random.default_rng(seed).standard_normal(200, np.float32)
    expected = torch.tensor(logits[None]) / temperature
    for keep in transformers.TopKLogitsWarper(top_k or 200), transformers.TopPLogitsWarper(top_p):
        expected = keep(None, expected) if getattr(keep, "top_p", 0) < 1 else expected
    columns, weights = likeliest(logits, Sampling(temperature=temperature, top_k=top_k, top_p=top_p))
    found = np.bincount(columns, weights / weights.sum(), minlength=200)
    np.testing.assert_allclose(found, expected.softmax(1)[0], atol=1e-5)


def test_tokens_come_as_often_as_the_model_says():
    counts = Counter(chosen(np.log([0.6, 0.3, 0.1]), list(map(Taker, range(3000))), temperature=1))
    assert [counts[token] / 3000 for token in (10, 11, 12)] == pytest.approx([0.6, 0.3, 0.1], abs=0.025)


@pytest.mark.parametrize("logits", [[3.0, 2.0, 0.0], [-2.0, -3.0, -9.0]])
def test_the_penalty_counts_a_token_once_whatever_its_sign(logits):
    writers = [Taker(0), Taker(0, seen=[10, 10, 10, 3, 99])]
    assert chosen(logits, writers, repetition_penalty=1.6) == [10, 11]
    assert chosen(logits, writers, repetition_penalty=1.4) == [10, 10]


def test_a_picky_writer_gets_the_likeliest_that_it_accepts_or_else_the_end():
    assert chosen([50, -5, -60], [Taker(0, only=[11, 12]), Taker(0, only=[77])], temperature=1, top_k=1) == [11, 0]
