from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import WhisperTimeStampLogitsProcessor

from wordferry.decoding.timestamps import Timed

END, FIRST_TIME, SIZE = 20, 24, 150
TOKENS = np.delete(np.arange(SIZE), [3, 22])  # a model leaves out those that it may never choose


class Random:
    """Its logits favour text and times by turns."""

    def __init__(self, seed):
        self.random, self.rows = np.random.default_rng(seed), [[]]

    def scores(self):
        self.logits = self.random.normal(size=(len(self.rows), SIZE)).astype(np.float32)
        self.logits[:, :FIRST_TIME] += self.random.uniform(0, 6, (len(self.rows), 1))
        return self.logits[:, TOKENS], TOKENS

    def advance(self, parents, tokens):
        self.rows = [[*self.rows[parent], token] for parent, token in zip(parents, tokens, strict=True)]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("latest", [30, SIZE])
def test_the_rules_equal_those_of_transformers(seed, latest):
    config = SimpleNamespace(no_timestamps_token_id=FIRST_TIME - 1, eos_token_id=END, max_initial_timestamp_index=50)
    theirs, state = WhisperTimeStampLogitsProcessor(config, begin_index=0), Random(seed)
    timed = Timed(state, END, FIRST_TIME, latest)
    for _ in range(20):
        scores, ids = timed.best(8)
        logits = torch.tensor(state.logits)
        logits[:, [3, *range(END + 1, FIRST_TIME), *range(FIRST_TIME + latest + 1, SIZE)]] = -torch.inf
        best = theirs(torch.tensor(state.rows, dtype=torch.long), logits).log_softmax(1).topk(8)
        np.testing.assert_allclose(scores, best.values, atol=1e-3)
        assert (ids == best.indices.numpy())[np.isfinite(scores)].all()
        rows, places = np.nonzero(np.isfinite(scores) & (ids != END))
        chosen = state.random.choice(len(rows), state.random.integers(3, 7))
        timed.advance(rows[chosen].astype(np.int32), ids[rows, places][chosen])
