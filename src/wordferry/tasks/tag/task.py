"""How a tagger is trained. Spans in any scheme are learnt as BIOES."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.conll import read_conll, sentences_of
from wordferry.metrics.spans import marks_spans
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.records import read_given, split_records, with_every_label
from wordferry.tasks.learning.report import Score, Scored
from wordferry.tasks.learning.task import Codecs
from wordferry.tasks.tag.evaluation import evaluate, tags_in
from wordferry.tasks.tag.schemes import as_bioes, bioes_labels, check_scheme
from wordferry.tasks.tag.tagger import Tagger
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.planning import choose_settings
from wordferry.tasks.understanding.preparing import with_network
from wordferry.tasks.understanding.task import Item, ReaderTask, with_head

MOST_TAGS = 1000
_EPOCHS, _MOST_FOR_CRF = 30, 100
_BILSTM = {"model.blocks": "lstm:256", "model.width": 96, "model.characters": 96}


class Tagging(ReaderTask):
    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        given = with_network(given, [base.config.model.network] if base else ["blocks", "encoder"], corpora)
        if given["model.network"] == "blocks" and not base:
            given = _BILSTM | ({} if given.get("text.units", "word") == "word" else {"model.characters": 0}) | given
        has_crf = not (base and base.config.is_published) and all(
            len(tags_in(x.pairs)) <= _MOST_FOR_CRF for x in corpora
        )
        given = with_head(given, base, "tag", pooling="none", hidden="none", twin=False, crf=has_crf)
        given = given if base else {"text.tokenize": "none"} | given
        settings = choose_settings(given, base.config if base else None, corpora, effort, _EPOCHS)
        text = settings.text
        if given["model.pooling"] != "none" or text.html or text.stop_words or settings.training.ensemble != "none":
            raise SettingsError(
                "model.pooling, text.html, text.stop_words and ensembles serve no tagger. Leave them out."
            )
        return settings

    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        train, valid = split_records(*read_given(request, settings, read_conll), settings, request.progress)
        if not request.valid:
            train[0], valid = with_every_label(train[0], valid, lambda pair: tags_in([pair]))
        check_scheme(Counter(tag for _, side in train[0].pairs for tag in side.split()), request.corpus[0])
        if not 2 <= len(tags := tags_in(train[0].pairs)) <= MOST_TAGS:
            raise InputError(
                f"{request.corpus[0]}: needs 2 to {MOST_TAGS:,} different tags, and has {len(tags):,}. "
                "Choose their column, as in --columns word,-,tag."
            )
        return train, valid

    def rules(self, job: Job, settings: Settings) -> dict[str, Any]:
        has_spans = marks_spans(tags := tags_in(pairs := job.train[0].pairs))
        has_context = bool(job.request.base and job.request.base.config.is_published) and any(
            "\n" in x for x, _ in pairs
        )
        labels = bioes_labels(tags) if has_spans else tuple(sorted(tags))
        return {"labels": labels, "has_spans": has_spans, "is_strict": has_spans, "has_context": has_context}

    def vocabulary_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        return (" ".join(words.split()) for words, _ in pairs)

    def items(self, job: Job, config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterator[Item]:
        places = {label: number for number, label in enumerate(config.reading.labels)}
        for words, side in pairs:
            sentences = (as_bioes(x) if config.reading.has_spans else x for x in sentences_of(side))
            tags = (places[tag] for sentence in sentences for tag in sentence)
            for text, firsts in framer.windows(sentences_of(words)):
                yield Item((text,), (firsts, list(islice(tags, len(firsts)))), len(firsts))

    def objective(self, ready: Any, network: Any, score: Callable[[], Score]) -> Any:
        from wordferry.tasks.tag.objective import TagObjective

        return TagObjective(ready, network, score)

    def model(self, config: ModelConfig, codecs: Codecs, backend: Any, files: Mapping[str, bytes]) -> Tagger:
        return Tagger(config, codecs[1], backend)

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        return evaluate(model, corpora[0].pairs)


TASK = Tagging()
