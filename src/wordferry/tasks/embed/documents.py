"""Doc2Vec by gensim. A new text's vector is learnt against the fixed output layer."""

import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.core.extras import needs
from wordferry.core.weights import Weights
from wordferry.simd.arrays import Array
from wordferry.subword.terms import Terms
from wordferry.tasks.understanding.inputs import preparer

RATE, LONGEST = 0.05, 10_000  # gensim reads no more words of a text
_INFERRING_RATES = np.linspace(0.1, 0.005, 30).tolist()


def new_model(counts: dict[str, int], width: int, **options: Any) -> Any:
    """Its words are in the order of `counts`."""
    with needs("gensim", "Doc2Vec"):
        from gensim.models import Doc2Vec

    model = Doc2Vec(dm=0, vector_size=width, min_count=1, sorted_vocab=0, sample=1e-3, **options)
    model.build_vocab_from_freq(Counter(counts))
    return model


class DocumentVectors:
    def __init__(self, config: ModelConfig, terms: Terms, weights: Weights) -> None:
        self._prepare = preparer(config)
        self._model = new_model(dict(zip(terms.ids, map(int, weights["counts"]), strict=True)), config.model.width)
        self._model.syn1neg, self._lock = weights["embedding"], threading.Lock()

    def __call__(self, texts: Sequence[str]) -> Array:
        """gensim's own `infer_vector` gives another result each time."""
        from gensim.models.doc2vec import train_document_dbow

        model = self._model
        fixed = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
        found = np.zeros((len(texts), 1, model.vector_size), np.float32)
        with self._lock:
            for text, vector in zip(texts, found, strict=True):
                words = self._prepare(text).split()
                model.random.seed(1)
                for rate in _INFERRING_RATES:
                    for first in range(0, len(words), LONGEST):
                        train_document_dbow(
                            model, words[first : first + LONGEST], [0], rate, doctag_vectors=vector, **fixed
                        )
        return found[:, 0]
