"""Train Doc2Vec."""

from collections import Counter
from itertools import chain

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.core.settings import Settings
from wordferry.core.weights import InMemory
from wordferry.tasks.embed.documents import LONGEST, RATE, DocumentVectors, new_model
from wordferry.tasks.embed.embedder import Embedder
from wordferry.tasks.learning.fitting import Fitted, Passes, in_parts, threads
from wordferry.tasks.learning.job import Job
from wordferry.tasks.understanding.preparing import learn_terms, with_vocabulary
from wordferry.tasks.understanding.tables import words_of

_CHARACTERS_A_SECOND = 300_000  # of the whole run
_CLOSING_SECONDS = 5.0


def fit_doc2vec(job: Job, settings: Settings, config: ModelConfig) -> Fitted:
    texts = words_of(job, config, _CHARACTERS_A_SECOND)
    terms = learn_terms(counts := Counter(chain.from_iterable(texts)), settings)
    config, files = with_vocabulary(config, terms)
    job.request.progress.say(f"Model: {config.model.summary}; {config.vocabulary_summary}.")
    options = {"workers": threads(job), "seed": settings.training.seed % 2**32, "dbow_words": 1}
    model = new_model({word: counts[word] for word in terms.ids}, config.model.width, **options)
    from gensim.models.doc2vec import TaggedDocument

    model.dv.index_to_key = list(range(len(texts)))
    model.dv.resize_vectors(seed=options["seed"])
    tagged = [
        TaggedDocument(x[i : i + LONGEST], [tag]) for tag, x in enumerate(texts) for i in range(0, len(x), LONGEST)
    ]
    parts = in_parts(tagged, counts.total(), settings.training.seed)
    for part, done in (passes := Passes(job, len(parts), settings.training.max_epochs, _CLOSING_SECONDS)):
        rate = RATE * max(1 - done, 0.01)
        model.train(parts[part], total_examples=len(parts[part]), epochs=1, start_alpha=rate, end_alpha=rate)
    weights = {"embedding": model.syn1neg, "counts": np.array([counts[word] for word in terms.ids], np.float32)}
    return Fitted(
        Embedder(config, DocumentVectors(config, terms, InMemory(weights))), config, weights, files, **passes.facts
    )
