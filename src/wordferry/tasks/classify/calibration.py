"""Weigh labels, and judge and calibrate probabilities on held-out examples."""

from collections.abc import Sequence

import numpy as np

from wordferry.simd.arrays import Array
from wordferry.tasks.classify.classifier import squashed
from wordferry.tasks.classify.labels import Labelled

_TEMPERATURES = np.geomspace(0.01, 100, 65)
_MOST_WEIGHT = 50


def indicators(corpus: Labelled, labels: Sequence[str]) -> Array:
    """(texts, labels) True where a text has the label."""
    places, found = {label: i for i, label in enumerate(labels)}, np.zeros((len(corpus.pairs), len(labels)), bool)
    for row, (_, side) in enumerate(corpus.pairs):
        found[row, [places[label] for label in corpus.labels(side) if label in places]] = True
    return found


def label_weights(corpus: Labelled, labels: Sequence[str], power: float) -> Array:
    """(labels,) of an example with each. Their mean over the examples is 1; with several labels, one without has 1."""
    counts = np.array([found[label] for found in [corpus.counts()] for label in labels]).clip(1)
    if corpus.is_multi_label:
        return np.minimum((np.maximum(len(corpus.pairs) - counts, 1) / counts) ** power, _MOST_WEIGHT)
    weights = np.minimum((counts.max() / counts) ** power, _MOST_WEIGHT)
    return weights * counts.sum() / (weights @ counts)


def log_loss(probabilities: Array, gold: Array, is_multi_label: bool) -> float:
    """It ranks models as accuracy does, with far less noise."""
    right = np.where(gold, probabilities, 1 - probabilities) if is_multi_label else probabilities[gold]
    return float(-np.log(right.clip(1e-6)).sum() / len(gold))


def calibrated(logits: Array, gold: Array, is_multi_label: bool) -> tuple[float, float]:
    """The least loss that a temperature gives, and that temperature (Guo et al., 2017).

    As in Platt's scaling, one imagined error keeps a few easy examples from making a model certain.
    """
    doubt = 1 / (len(gold) + 2)

    def loss(temperature: float) -> float:
        found = squashed(logits / temperature, is_multi_label)
        return (1 - doubt) * log_loss(found, gold, is_multi_label) + doubt * log_loss(
            found, ~gold, is_multi_label
        ) / gold.shape[1]

    return min((loss(temperature), temperature) for temperature in _TEMPERATURES.tolist())
