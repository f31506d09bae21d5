"""Fit a linear classifier with scikit-learn, each label against the rest."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.svm import LinearSVC

from wordferry.bundle.config import ModelConfig
from wordferry.core.settings import Settings
from wordferry.core.tables import LinearShape
from wordferry.core.weights import InMemory
from wordferry.simd.arrays import Array
from wordferry.subword.terms import Terms
from wordferry.tasks.classify.calibration import calibrated, indicators, label_weights
from wordferry.tasks.classify.classifier import Classifier, Member
from wordferry.tasks.classify.features import Features, Linear, weighted
from wordferry.tasks.classify.labels import Labelled
from wordferry.tasks.learning.fitting import CLOSING_SECONDS, Fitted, within_time
from wordferry.tasks.learning.job import Job
from wordferry.tasks.understanding.counting import Numbering, document_frequencies, inverse_frequencies
from wordferry.tasks.understanding.preparing import with_vocabulary

_MOST_WEIGHTS, _MOST_CHARACTERS = 30_000_000, 50_000_000
_CHARACTERS_A_SECOND = 16_000_000  # of the whole run, divided by the labels and `_COUNTING`
_COUNTING = 45  # costs as much as so many labels
_USUAL_TEMPERATURE = 0.3


def fit_linear(job: Job, settings: Settings, config: ModelConfig, share: float = 1.0) -> Fitted:
    """The search takes at most a `share` of the time.

    Examples that were held out choose the settings, and the model that is scored has not seen them. Then they join
    the others for the weights that are saved, if there is time.
    """
    shape, labels, corpus, say = config.model, config.reading.labels, job.train[0], job.request.progress.say
    assert isinstance(shape, LinearShape) and isinstance(corpus, Labelled)
    train = within_time(job, _CHARACTERS_A_SECOND / (_COUNTING + len(labels)), _MOST_CHARACTERS)
    both, size = corpus.with_pairs([*train, *(job.valid[0].pairs if job.valid else ())]), len(train)
    counts = Features(config).counts([text for text, _ in both.pairs], ids := Numbering())
    frequencies = np.add(*(document_frequencies(x[:size] if job.request.valid else x) for x in counts))
    kept = np.argsort(-frequencies, kind="stable")[: min(shape.vocabulary, _MOST_WEIGHTS // len(labels))]
    kept, names = np.sort(kept[frequencies[kept] >= min(settings.text.min_count, frequencies.max())]), list(ids) or [""]
    idf, terms = inverse_frequencies(frequencies[kept], len(both.pairs)), Terms.of(names[i] for i in kept)
    x, gold = weighted([part[:, kept] for part in counts], idf), indicators(both, labels)
    weights = label_weights(both, labels, settings.training.class_weights)

    def fit(shape: LinearShape, rows: int) -> dict[str, Array]:
        return _fit(shape, x[:rows], gold[:rows], weights, both.is_multi_label, settings.training.seed) | {"idf": idf}

    tried: list[tuple[float, float, LinearShape, dict[str, Array]]] = []
    deadline = time.monotonic() + share * (job.deadline - CLOSING_SECONDS - time.monotonic())
    for trial in _trials(shape, tried):
        started, arrays = time.monotonic(), fit(trial, size)
        logits = x[size:] @ arrays["embedding"] + arrays["bias"]
        loss, temperature = (
            calibrated(logits, gold[size:], both.is_multi_label) if job.valid else (0, _USUAL_TEMPERATURE)
        )
        tried[:] = [min([*tried, (loss, temperature, trial, arrays)], key=lambda found: found[0])]
        took = time.monotonic() - started
        if not job.valid or time.monotonic() + 3 * took > deadline:
            break
    _, temperature, shape, arrays = tried[0]
    rules = config.reading.model_copy(update={"temperature": temperature})
    config, files = with_vocabulary(config.model_copy(update={"model": shape, "reading": rules}), terms)
    say(f"Model: {config.subject}; {config.model.summary}.")
    model = Classifier(config, [Member(Linear(config, terms, InMemory(arrays)), rules)])
    if job.valid and not job.request.valid and time.monotonic() + took < job.deadline:
        arrays = fit(shape, len(gold))
    return Fitted(model, config, arrays, files)


def _trials(shape: LinearShape, best: list[Any]) -> Iterator[LinearShape]:
    """`best` holds the best so far."""
    usual = {"svm": 0.5, "logistic": 8.0, "perceptron": 1.0}[shape.loss] * (1 if shape.penalty == "l2" else 2)
    for is_scaled in (False, True) if shape.naive_bayes is None else (shape.naive_bayes,):
        yield shape.model_copy(update={"looseness": shape.looseness or usual, "naive_bayes": is_scaled})
    for factor in () if shape.looseness or shape.loss == "perceptron" else (0.3, 3.0):
        if best[0][2].looseness == usual:
            yield best[0][2].model_copy(update={"looseness": usual * factor})


def _fit(shape: LinearShape, x: Any, gold: Array, weights: Array, is_multi_label: bool, seed: int) -> dict[str, Array]:
    table, bias = np.zeros((x.shape[1], gold.shape[1]), np.float32), np.zeros(gold.shape[1], np.float32)
    x, is_binary = x.astype(np.float64), gold.shape[1] == 2 and not is_multi_label
    by_example, everywhere = weights[gold.argmax(axis=1)], document_frequencies(x)
    for label in range(1 if is_binary else gold.shape[1]):
        if (has := gold[:, label]).all() or not has.any():
            bias[label] = 1 if has.any() else -1
            continue
        ratios = np.ones(x.shape[1])
        if shape.naive_bayes:
            inside, outside = 1 + (found := document_frequencies(x[has])), 1 + everywhere - found
            ratios = np.log(inside / inside.sum() * outside.sum() / outside)
        scaled = (
            sparse.csr_matrix((x.data * ratios[x.indices], x.indices, x.indptr), x.shape) if shape.naive_bayes else x
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator = _estimator(shape, len(has), seed % 2**32)
            estimator.fit(
                scaled, has, sample_weight=np.where(has, weights[label], 1.0) if is_multi_label else by_example
            )
        table[:, label], bias[label] = estimator.coef_[0] * ratios, estimator.intercept_[0]
    if is_binary:
        table[:, 1], bias[1] = -table[:, 0], -bias[0]
    return {"embedding": table, "bias": bias}


def _estimator(shape: LinearShape, examples: int, seed: int) -> Any:
    if shape.loss == "perceptron":
        return SGDClassifier(
            "perceptron", penalty=None, learning_rate="constant", eta0=0.1, average=True, random_state=seed
        )
    if shape.penalty == "elastic":
        loss, alpha = "modified_huber" if shape.loss == "svm" else "log_loss", 1 / (shape.looseness * examples)
        return SGDClassifier(loss, penalty="elasticnet", alpha=alpha, max_iter=30, random_state=seed)
    common = {"C": shape.looseness, "dual": shape.penalty == "l2", "max_iter": 100, "random_state": seed}
    common["tol"] = 0.1 if shape.penalty == "l2" else 0.01  # as in LIBLINEAR itself
    if shape.loss == "svm":
        return LinearSVC(shape.penalty, **common)
    return LogisticRegression(l1_ratio=float(shape.penalty == "l1"), solver="liblinear", **common)
