"""How an embedder is trained. Its objective follows from what the corpus has: scores, labels, pairs or only text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.reading import APART
from wordferry.core.settings import Settings, settings_from
from wordferry.corpus import Corpus, Pair
from wordferry.tasks.embed.embedder import Embedder
from wordferry.tasks.embed.evaluation import evaluate
from wordferry.tasks.embed.examples import Likenesses, read_likenesses
from wordferry.tasks.embed.opening import network_embedder
from wordferry.tasks.learning import fitting
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.records import read_given, split_records
from wordferry.tasks.learning.report import Score, Scored
from wordferry.tasks.learning.task import Codecs
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.planning import choose_settings
from wordferry.tasks.understanding.preparing import WORDS, new_config, with_network
from wordferry.tasks.understanding.task import Item, ReaderTask, with_head

_EPOCHS = 12
_ONE_WAY = re.compile(r"\s*(rnn|gru|lstm):\d+(\s+apart:\S+)*\s*")  # no state has seen the word that it is to predict


class Embedding(ReaderTask):
    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        is_plain = all(_kind(corpus) == "text" for corpus in corpora)
        networks = ["doc2vec", "blocks", "encoder"][not is_plain or "training.pretext" in given :]
        if given.get("model.network") == "doc2vec" and not is_plain:
            raise SettingsError(
                "Doc2Vec learns from single texts. Choose their column with --columns, or another recipe."
            )
        given = with_network(given, [base.config.model.network] if base else networks, corpora)
        if given["model.network"] == "doc2vec":
            if given.get("text.units", "word") != "word":
                raise SettingsError("The text.units of Doc2Vec are word. Leave that out, or name another --recipe.")
            return settings_from(WORDS | {"training.max_epochs": 20} | given)
        given = {"model.blocks": "lstm:256"} | given if given["model.network"] == "blocks" and not base else given
        given = with_head(given, base, "embed", pooling="mean", hidden="none", twin=False, crf=False)
        settings = choose_settings(given, base.config if base else None, corpora, effort, _EPOCHS)
        if given["model.pooling"] == "none" or settings.training.ensemble != "none":
            raise SettingsError("An embedder needs a model.pooling, and is no ensemble. Leave those settings out.")
        is_one_way = _ONE_WAY.fullmatch(getattr(settings.model, "blocks", "")) and not given.get("model.bigrams")
        if corpora and is_plain and not base and settings.training.pretext == "words" and not is_one_way:
            raise SettingsError(
                'To predict words, model.blocks must be such as "lstm:256 apart:256". Try --recipe elmo.'
            )
        return settings

    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        corpus, valid = read_given(request, settings, read_likenesses)
        if corpus.kind in ("scores", "labels") and len({value for text, value in corpus.pairs if text} - {""}) < 2:
            raise InputError(f"{request.corpus[0]}: all its pairs have the same value. Check --columns.")
        is_split = corpus.kind == "text" and settings.model.network != "doc2vec"
        return split_records(corpus.in_sentences() if is_split else corpus, valid, settings, request.progress)

    def rules(self, job: Job, settings: Settings) -> dict[str, Any]:
        return {"normalises": True}

    def vocabulary_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        if _kind(job.train[0]) == "pairs":
            return (text for pair in pairs for text in pair)
        return super().vocabulary_texts(job, pairs)

    def whole_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        return self.vocabulary_texts(job, pairs)

    def items(self, job: Job, config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterable[Item]:
        corpus, name = job.train[0], _objective(job, config)
        assert isinstance(corpus, Likenesses)
        answers = corpus.answers
        texts = [pair[0].split(APART) if answers else pair[: 1 if name == "Words" else 2] for pair in pairs]
        sides = (framer.texts(side) for side in zip(*texts, strict=True))
        return (Item(x, answers.get(value)) for x, (_, value) in zip(zip(*sides, strict=True), pairs, strict=True))

    def objective(self, ready: Any, network: Any, score: Callable[[], Score]) -> Any:
        from wordferry.tasks.embed import objective

        return getattr(objective, _objective(ready.job, ready.config))(ready, network, score)

    def plan(self, job: Job) -> Any:
        if (settings := fitting.chosen_settings(job)).model.network != "doc2vec":
            return super().plan(job)
        return fitting.Outline(job, settings, new_config(job, settings, normalises=True), len(job.train[0].pairs))

    def train(self, job: Job, is_temporary: bool = False) -> Any:
        if (settings := fitting.chosen_settings(job)).model.network != "doc2vec":
            return super().train(job, is_temporary)
        from wordferry.tasks.embed.doc2vec import fit_doc2vec

        fitting.check_plain(job)
        return fitting.save(job, fit_doc2vec(job, settings, self.plan(job).config))

    def model(self, config: ModelConfig, codecs: Codecs, backend: Any, files: Mapping[str, bytes]) -> Embedder:
        return network_embedder(config, codecs[1], backend)

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        corpus = corpora[0]
        assert isinstance(corpus, Likenesses)
        return evaluate(model, corpus)


def _kind(corpus: Corpus) -> str:
    assert isinstance(corpus, Likenesses)
    return corpus.kind


def _objective(job: Job, config: ModelConfig) -> str:
    """Its name in `objective.py`. A model that is fine-tuned on text takes neighbouring sentences as partners."""
    if (kind := _kind(job.train[0])) != "text":
        return "Partners" if kind == "pairs" else kind.capitalize()
    return "Partners" if job.request.base else config.training["pretext"].capitalize()


TASK = Embedding()
