"""How word vectors are trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.settings import Settings, settings_from
from wordferry.core.tables import VectorShape
from wordferry.core.weights import InMemory
from wordferry.corpus import Corpus
from wordferry.tasks.learning.fitting import Fitted
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import Effort, corpus_tokens, within
from wordferry.tasks.learning.report import Sample, Scored
from wordferry.tasks.understanding.preparing import WORDS, learn_terms, with_network, with_vocabulary
from wordferry.tasks.understanding.tables import TableTask, words_of
from wordferry.tasks.vectors import counting
from wordferry.tasks.vectors.evaluation import WordScores
from wordferry.tasks.vectors.opening import stored_vectors
from wordferry.tasks.vectors.predicting import predicted, with_phrases

# The most characters: for each second of the run, and in all.
_LIMITS = {
    "skipgram": (600_000, 500_000_000),
    **dict.fromkeys(("glove", "cooccurrence", "tfidf"), (700_000, 150_000_000)),
}
_SMALL = 100_000  # tokens; in a larger corpus a word must be more frequent
_SHOWN = slice(100, 400, 50)  # by frequency


class Vectors(TableTask):
    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        is_small = sum(corpus_tokens(corpus.pairs, False) for corpus in corpora) < _SMALL
        usual = WORDS | {"text.min_count": 2 if is_small else 5, "training.max_epochs": 20}
        settings = settings_from(usual | with_network(given, ["vectors"], corpora))
        if settings.text.units not in ("word", "char"):
            raise SettingsError("The text.units of vectors are word or char.")
        return settings

    def fit(self, job: Job, settings: Settings, config: ModelConfig) -> Fitted:
        shape = config.model
        assert isinstance(shape, VectorShape)
        texts, seed = words_of(job, config, *_LIMITS.get(shape.method, _LIMITS["skipgram"])), settings.training.seed
        texts = [list("".join(text)) for text in texts] if settings.text.units == "char" else texts
        texts = with_phrases(texts) if shape.phrases else texts
        terms = learn_terms(counts := Counter(chain.from_iterable(texts)), settings)
        buckets = (shape.buckets or within(8 * len(terms), 10_000, 2_000_000)) * (shape.method == "fasttext")
        side = config.target.model_copy(update={"tokenizer_kind": "terms"})
        sides = {"target": side, "source": config.source.model_copy(update={"tokenizer_kind": "terms"})}
        config, files = with_vocabulary(config.model_copy(update=sides), terms, buckets=buckets)
        shape = config.model
        assert isinstance(shape, VectorShape)
        job.request.progress.say(f"Model: {shape.summary}; {config.vocabulary_summary}, from {counts.total():,}.")
        facts: dict[str, Any] = {}
        if shape.method == "tfidf":
            weights = {"embedding": counting.by_tf_idf(texts, terms, shape.width, seed)}
        elif shape.method == "cooccurrence":
            weights = {
                "embedding": counting.by_cooccurrence(
                    counting.cooccurrences(texts, terms, shape.window), shape.width, seed
                )
            }
        elif shape.method == "glove":
            from wordferry.tasks.vectors.glove import glove

            weights, facts = glove(job, settings, counting.cooccurrences(texts, terms, shape.window))
        else:
            weights, facts = predicted(job, settings, shape, texts, {word: counts[word] for word in terms.ids})
        return Fitted(stored_vectors(config, terms, InMemory(weights)), config, weights, files, **facts)

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        """There are no scores without lists of words; the samples are words with their nearest."""
        words = model.words[_SHOWN] or model.words[:3]
        return WordScores({}), [Sample(x, ", ".join(word for word, _ in model.nearest(x, top=6)), "") for x in words]


TASK = Vectors()
