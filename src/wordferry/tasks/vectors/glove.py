"""GloVe (Pennington et al., 2014): two vectors' product should be the logarithm of how often their words meet."""

from typing import Any

import numpy as np

from wordferry.core.settings import Settings
from wordferry.simd.arrays import LANES, Array, aligned, round_up
from wordferry.simd.compile import inlined, kernel
from wordferry.simd.vector import fma, full, load, root, store, total
from wordferry.tasks.learning.fitting import Passes
from wordferry.tasks.learning.job import Job

_RATE, _POWER = 0.1, 0.75
_FULL_WEIGHT = 10  # the count that has it. The paper's 100 suits billions of words.
_PART = 1_000_000  # counts


def glove(job: Job, settings: Settings, counts: Any) -> tuple[dict[str, Array], dict[str, Any]]:
    """The weights, and the facts of the run."""
    random, counts, width = np.random.default_rng(settings.training.seed), counts.tocoo(), settings.model.width
    order, size = random.permutation(counts.nnz), counts.shape[0]
    pairs, values = np.stack([counts.row[order], size + counts.col[order]], axis=1), counts.data[order]
    terms = np.stack([np.log(values), np.minimum(values / _FULL_WEIGHT, 1) ** _POWER], axis=1)
    vectors, biases = aligned((2 * size, round_up(width)), np.float32), np.zeros(2 * size, np.float32)
    vectors[:, :width] = random.uniform(-0.5, 0.5, (2 * size, width)) / width
    squares = np.ones_like(vectors), np.ones_like(biases)
    for part, _ in (passes := Passes(job, counts.nnz // _PART + 1, settings.training.max_epochs)):
        _descend(pairs[part * _PART :][:_PART], terms[part * _PART :][:_PART], vectors, biases, *squares)
    found = (vectors[:size] + vectors[size:])[:, :width]
    return {"embedding": found - found.mean(axis=0)}, passes.facts


@kernel
def _descend(pairs: Array, terms: Array, vectors: Array, biases: Array, squares: Array, bias_squares: Array) -> None:
    """AdaGrad. A pair is the rows of a word and a context; its terms are the product to reach, and its weight."""
    for pair in range(len(pairs)):
        word, context, products = pairs[pair, 0], pairs[pair, 1], full(0)
        for i in range(0, vectors.shape[1], LANES):
            products = fma(load(vectors, word, i), load(vectors, context, i), products)
        error = terms[pair, 1] * (total(products) + biases[word] + biases[context] - terms[pair, 0])
        for i in range(0, vectors.shape[1], LANES):
            of_word, of_context = load(vectors, word, i), load(vectors, context, i)
            _move(vectors, squares, word, i, of_context * error)
            _move(vectors, squares, context, i, of_word * error)
        for row in (word, context):
            bias_squares[row] += error * error
            biases[row] -= _RATE * error / np.sqrt(bias_squares[row])


@inlined
def _move(vectors: Array, squares: Array, row: int, column: int, gradient: Any) -> None:
    summed = fma(gradient, gradient, load(squares, row, column))
    store(squares, row, column, summed)
    store(vectors, row, column, load(vectors, row, column) - gradient * _RATE / root(summed))
