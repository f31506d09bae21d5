"""Vectors that are trained to predict their neighbours: word2vec and fastText, by gensim."""

from collections import Counter
from typing import Any

from wordferry.core.extras import needs
from wordferry.core.settings import Settings
from wordferry.core.tables import VectorShape
from wordferry.simd.arrays import Array
from wordferry.tasks.embed.documents import LONGEST
from wordferry.tasks.learning.fitting import Passes, in_parts, threads
from wordferry.tasks.learning.job import Job
from wordferry.tasks.vectors.vectors import NGRAMS

_RATE = 0.05
_PHRASE_COUNT, _PHRASE_NPMI = 10, 0.5


def with_phrases(texts: list[list[str]]) -> list[list[str]]:
    """Two words that mostly occur together become one, as new_york (Mikolov et al., 2013)."""
    with needs("gensim", "Finding phrases"):
        from gensim.models.phrases import Phrases

    marks = frozenset(word for word in {word for text in texts for word in text} if not word.isalpha())
    found = Phrases(texts, _PHRASE_COUNT, _PHRASE_NPMI, scoring="npmi", connector_words=marks).freeze()
    found.connector_words = frozenset()  # or a phrase could hold a comma
    return [found[text] for text in texts]


def predicted(
    job: Job, settings: Settings, shape: VectorShape, texts: list[list[str]], counts: dict[str, int]
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The weights, in the order of `counts`, and the facts of the run."""
    with needs("gensim", f"Training {shape.method}"):
        from gensim.models import FastText, Word2Vec

    options: dict[str, Any] = {"vector_size": shape.width, "window": shape.window, "sg": shape.method != "cbow"}
    options |= {"min_count": 1, "sorted_vocab": 0, "workers": threads(job), "seed": settings.training.seed % 2**32}
    options["sample"] = 1e-4 if sum(counts.values()) > 500_000 and settings.text.units == "word" else 1e-3
    model = FastText(**options, **NGRAMS, bucket=shape.buckets) if shape.method == "fasttext" else Word2Vec(**options)
    model.build_vocab_from_freq(Counter(counts))
    if shape.method == "fasttext":  # it would do this after each part
        finish, model.wv.adjust_vectors = model.wv.adjust_vectors, lambda: None
    pieces = [text[i : i + LONGEST] for text in texts for i in range(0, len(text), LONGEST)]
    parts = in_parts(pieces, sum(counts.values()), settings.training.seed)
    for part, done in (passes := Passes(job, len(parts), settings.training.max_epochs)):
        rate = _RATE * max(1 - done, 0.01)
        model.train(parts[part], total_examples=len(parts[part]), epochs=1, start_alpha=rate, end_alpha=rate)
    if shape.method != "fasttext":
        return {"embedding": model.wv.vectors}, passes.facts
    finish()
    return {"embedding": model.wv.vectors, "ngram_table": model.wv.vectors_ngrams}, passes.facts
