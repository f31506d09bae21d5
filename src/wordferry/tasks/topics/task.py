"""How topics are found: latent Dirichlet allocation, by tomotopy's Gibbs sampler."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.core.extras import needs
from wordferry.core.settings import Settings, settings_from
from wordferry.core.tables import TopicShape
from wordferry.core.weights import InMemory
from wordferry.corpus import Corpus
from wordferry.subword.terms import Terms, frequent
from wordferry.tasks.learning.fitting import CLOSING_SECONDS, Fitted, Passes, threads
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import Effort, within
from wordferry.tasks.learning.report import Scored
from wordferry.tasks.topics.evaluation import evaluate
from wordferry.tasks.topics.model import TopicModel
from wordferry.tasks.understanding.preparing import WORDS, with_network, with_vocabulary
from wordferry.tasks.understanding.tables import TableTask, words_of
from wordferry.text.languages import base_language
from wordferry.text.units import UNSPACED, pattern
from wordferry.text.words import stop_words

_CHARACTERS_A_SECOND = 500_000  # of the whole run
_SWEEPS = 10  # in a pass
_ENGLISH = 0.2  # a corpus is, if so many of its tokens are English stop words
_ALSO_ENGLISH = "said", "says", "just", "like", "did", "does", "mr", "mrs"
_COMMON, _FEW_TEXTS = 0.4, 50  # a word in over this share of the texts tells nothing, unless they are so few
_CHARACTER = pattern(rf"(?=[{UNSPACED}])\X")
_CONTENT = pattern(r"\p{Han}|\p{L}[\p{L}\p{M}\u200c\u200d&-]+")


class Topics(TableTask):
    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        texts = sum(len(corpus.pairs) for corpus in corpora)
        usual = {"model.topics": within(round(texts**0.5 / 2), 2, 20), "text.min_count": within(texts // 200, 2, 5)}
        settings = settings_from(WORDS | usual | {"training.max_epochs": 50} | with_network(given, ["lda"], corpora))
        if settings.text.units != "word":
            raise SettingsError("The text.units of topics are word.")
        return settings

    def fit(self, job: Job, settings: Settings, config: ModelConfig) -> Fitted:
        with needs("tomotopy", "Finding topics"):
            import tomotopy

        shape = config.model
        assert isinstance(shape, TopicShape)
        texts = words_of(job, config, _CHARACTERS_A_SECOND / (1 + shape.topics / 100))
        kept = _vocabulary(job, settings, texts)
        sampler = tomotopy.LDAModel(k=shape.topics, seed=settings.training.seed)
        for words in filter(None, ([word for word in text if word in kept] for text in texts)):
            sampler.add_doc(words)
        job.request.progress.say(f"Model: {shape.summary}; {len(kept):,} words.")
        closing = CLOSING_SECONDS + min(sum(map(len, texts)), 2_000_000) / 1e6
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # that threads make runs differ
            for _ in (passes := Passes(job, _SWEEPS, settings.training.max_epochs, closing)):
                sampler.train(1, workers=threads(job))
        sizes, terms = np.array(sampler.get_count_by_topics()), Terms.of(sampler.used_vocabs)
        order = np.argsort(-sizes, kind="stable")
        table = np.stack([sampler.get_topic_word_dist(int(topic)) for topic in order], axis=1)
        arrays = {"embedding": table, "prior": np.array(sampler.alpha)[order], "shares": sizes[order] / sizes.sum()}
        weights = {name: array.astype(np.float32) for name, array in arrays.items()}
        config, files = with_vocabulary(config, terms)
        return Fitted(TopicModel(config, terms, InMemory(weights)), config, weights, files, **passes.facts)

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        return evaluate(model, [text for text, _ in corpora[0].pairs]), []


def _vocabulary(job: Job, settings: Settings, texts: list[list[str]]) -> set[str]:
    """Words that are neither rare, nor everywhere, nor stop words."""
    counts, say = Counter(chain.from_iterable(texts)), job.request.progress.say
    is_english = sum(counts[word] for word in stop_words("en")) > _ENGLISH * counts.total()
    language = base_language(job.request.reading["source"]) or ("en" if is_english else None)
    if 2 * sum(count for word, count in counts.items() if _CHARACTER.fullmatch(word)) > counts.total():
        message = "In this script each character counts as a word. Put spaces between words, and --set tokenize=none."
        warnings.warn(message, WordferryWarning, stacklevel=2)
    dropped: set[str] = set()
    if language and "text.stop_words" not in job.settings:
        try:
            dropped = {*stop_words(language), *(_ALSO_ENGLISH if language == "en" else ())}
        except SettingsError:
            say(f"There is no list of stop words for {language}.")
    elif not language:
        say("To leave out the stop words of the text's language, name it, as in --source de.")
    spread, most = Counter(chain.from_iterable(map(set, texts))), max(_COMMON * len(texts), _FEW_TEXTS)
    usable = {x: spread[x] for x in counts if spread[x] <= most and x not in dropped and _CONTENT.fullmatch(x)}
    if len(kept := frequent(Counter(usable), settings.model.vocabulary, settings.text.min_count)) < 2:
        raise InputError(
            f"{job.request.corpus[0]}: too few words occur in {settings.text.min_count} texts or more. "
            "Give more texts: one on each line, or one in each file of a folder."
        )
    return set(kept)


TASK = Topics()
