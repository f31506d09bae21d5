import math
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
import torch

from wordferry.decoding.ctc import CharacterModel, best_text

LETTERS = ["", "a", "b"]


def frames(seed, count):
    return np.random.default_rng(seed).dirichlet([2, 2, 2], count)


@pytest.mark.parametrize("seed", range(10))
def test_a_wide_beam_finds_the_text_whose_paths_weigh_most(seed):
    chances, totals = frames(seed, 6), Counter()
    for path in product(range(3), repeat=6):
        totals["".join(LETTERS[x] for x, _ in groupby(path))] += chances[range(6), path].prod()
    assert best_text(chances, LETTERS, 200) == totals.most_common(1)[0][0]


@pytest.mark.parametrize("seed", range(5))
def test_its_text_has_the_least_ctc_loss(seed):
    chances, texts = frames(seed, 8), [text for size in range(9) for text in product((1, 2), repeat=size)]
    logs = torch.tensor(chances).log()[:, None].expand(-1, len(texts), -1)
    targets = torch.tensor([x for text in texts for x in text])
    losses = torch.nn.functional.ctc_loss(logs, targets, [8] * len(texts), list(map(len, texts)), reduction="none")
    assert best_text(chances, LETTERS, 600) == "".join(LETTERS[x] for x in texts[losses.argmin()])


def test_a_letter_is_doubled_only_across_a_blank():
    assert best_text(np.eye(3)[[1, 1, 0, 1, 2, 2, 0]], LETTERS, 1) == "aab"
    assert best_text(np.zeros((0, 3)), LETTERS, 4) == ""


def test_a_long_recording_does_not_underflow():
    chances = np.tile(np.array([[0.05, 0.9, 0.05], [0.05, 0.05, 0.9]], np.float32), (4000, 1))
    assert best_text(chances, LETTERS, 1) == "ab" * 4000


def test_a_language_model_decides_only_what_is_unclear():
    letters, model = ["", *"cakt"], CharacterModel(["cat"] * 5 + ["tak"])
    chances = np.eye(5)[[3, 0, 2, 0, 4]]
    assert best_text(chances, letters, 8, model) == "kat"
    chances[0] = [0, 0.4, 0, 0.6, 0]
    assert (best_text(chances, letters, 8), best_text(chances, letters, 8, model)) == ("kat", "cat")


@pytest.mark.parametrize("before", ["", "a", "abba", "bbbbbbbbb", "?"])
def test_the_language_model_gives_probabilities(before):
    model = CharacterModel(["abba", "baba", "abbababba"] * 20)
    total = math.exp(model.score(before)) + sum(math.exp(model.score(before, x)) for x in "ab")
    assert 0.98 < total < 1 and -50 < model.score(before, "?") < -5
