"""How a translator is trained."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from wordferry.backends import Backend
from wordferry.backends import Pair as IdPair
from wordferry.bundle.checkpoint import Start
from wordferry.bundle.config import LANGUAGES, ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.generation import Generation, Tag
from wordferry.core.machine import place_in_team
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus, Pair, read_corpora
from wordferry.tasks.learning.encoding import Encoder, Examples
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.report import Score, Scored
from wordferry.tasks.learning.task import Blueprint, Codecs, LoopTask
from wordferry.tasks.translate import directions
from wordferry.tasks.translate.adapting import adapt
from wordferry.tasks.translate.languages import tag_for
from wordferry.tasks.translate.new_languages import knows, with_labels_of
from wordferry.tasks.translate.stand_ins import STAND_INS, copying_pairs
from wordferry.tasks.translate.vocabularies import learn_vocabularies
from wordferry.training.examples import TokenPairs

_FEWEST_COPYING = 20  # pairs, from which a model learns its stand-ins
_LEAST_BLEU = 2.0  # below this it is chance


class _PairEncoder(Encoder):
    copying = 0  # pairs

    def framed(self, corpus: Corpus, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, IdPair]]:
        """With the corpus's tags and the end token."""
        tag, end = tag_for(self.config, *corpus.languages), self.config.generation.end_token
        for_source, for_target = (codec.encode for codec in self.codecs)
        for pair in pairs:
            source, target = (*tag.source, *for_source(pair[0]), end), (*tag.target, *for_target(pair[1]), end)
            if len(source) <= self.longest >= len(target):
                yield pair, (source, target)

    def extras(self, corpus: Corpus, pairs: Sequence[Pair]) -> Iterator[IdPair]:
        made = copying_pairs(pairs, self.settings.data.copying_share, self.settings.training.seed)
        for _, ids in self.framed(corpus, made):
            self.copying += 1
            yield ids


class Translation(LoopTask):
    def read(self, request: Request, settings: Settings) -> tuple[list[Corpus], list[Corpus]]:
        if request.source_text and not request.teacher:
            raise SettingsError("--source-text is for a teacher to translate. Name one with --teacher.")
        if (request.teacher or request.target_text) and place_in_team()[1] > 1:
            raise SettingsError(
                "--teacher and --back-translate run in one process. For torchrun, make the pairs with "
                "`wordferry translate`, and give them as a corpus."
            )
        train, held = _read_pairs(request, settings)
        if len(train) > 1 and (request.teacher or request.target_text):
            raise SettingsError("--teacher and --back-translate serve a model of one direction. Train each by itself.")
        return train, held

    def complete(self, job: Job) -> Job:
        from wordferry.tasks.translate.synthetic import with_synthetic_pairs

        return with_synthetic_pairs(job)

    def describe(self, job: Job, settings: Settings) -> Blueprint:
        if not settings.model.has_encoder:
            raise SettingsError("Setting model.encoder_layers = 0 makes a language model. Add --task generate.")
        vocabularies = learn_vocabularies(job.train, settings)
        rules, (source, target) = settings.search.model_dump(), vocabularies.sides
        if vocabularies.tags:
            rules |= {"targets": vocabularies.tags, "directions": [corpus.languages for corpus in job.train]}
            rules["sources"] = {corpus.source_language: Tag() for corpus in job.train}
        shape = settings.model.model_copy(update={"vocabulary": vocabularies.size})
        config = ModelConfig(source=source, target=target, model=shape, generation=Generation(**rules))
        return Blueprint(config, vocabularies.files)

    def adapt(self, base: ModelFolder, job: Job, settings: Settings) -> Blueprint:
        return adapt(base, job.train, settings)

    def encode(self, job: Job, start: Start, codecs: Codecs) -> Examples:
        examples, config = (encoder := _PairEncoder(job, start, codecs)).examples(), start.origin.config
        if encoder.copying >= _FEWEST_COPYING:
            config = config.model_copy(
                update={"generation": config.generation.model_copy(update={"stand_ins": STAND_INS})}
            )
        counts = _token_counts(job, examples.train, config, start.files)
        return examples._replace(
            config=config, files={**start.files, **({LANGUAGES: json.dumps(counts).encode()} if counts else {})}
        )

    def standing(self, score: Score) -> float | None:
        return score.accuracy

    def is_worse(self, new: Any, old: Any) -> bool:
        before, after = (score.figures.get("bleu") or 0 for score in (old, new))  # a summariser has none
        return super().is_worse(new, old) or (after < before and before > _LEAST_BLEU)

    def model(self, config: ModelConfig, codecs: Codecs, backend: Backend, files: Mapping[str, bytes]) -> Any:
        from wordferry.tasks.translate.passes import Passes
        from wordferry.tasks.translate.translator import Translator

        counts = json.loads(files[LANGUAGES]) if config.needs_token_counts else {}
        return Translator(Passes(config, *codecs, backend), counts)

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        from wordferry.tasks.translate.evaluation import evaluate_corpora

        return evaluate_corpora(model, corpora, beam=1, ter=False)


def _read_pairs(request: Request, settings: Settings) -> tuple[list[Corpus], list[Corpus]]:
    reading, base = request.reading, request.base and request.base.config
    read = read_corpora(request.corpus, **reading)
    is_open = len(read) == 1 and not (reading["source"] or reading["target"])
    if len(read) == 1 and not settings.data.both_directions:
        reading = {**reading, "source": read[0].source_language, "target": read[0].target_language, "several": False}
    held = read_corpora(request.valid, **reading, turn=False) if request.valid else []
    if base and is_open and _fits(base, *read[0].languages[::-1]) and not _fits(base, *read[0].languages):
        read, held = [read[0].turned()], [corpus.turned() for corpus in held]
        request.progress.say(f"Turned the pairs round, to {read[0].name} as the model is; --source overrides that.")
    train, held = directions.split(read, held, settings.data, request.progress)
    if base:
        labelled = with_labels_of(base, [*train, *held])
        train, held = labelled[: len(train)], labelled[len(train) :]
    if request.teacher and not _fits(request.teacher.config, *train[0].languages):
        raise SettingsError(
            f"--teacher: it translates {request.teacher.config.direction}, and the corpus is {train[0].name}. "
            "Turn the corpus round with --source, or name another teacher."
        )
    return train, held


def _fits(model: ModelConfig, source: str | None, target: str | None) -> bool:
    return knows(model, "source", source) and knows(model, "target", target)


def _token_counts(job: Job, train: TokenPairs, config: ModelConfig, files: Mapping[str, bytes]) -> dict[str, list[int]]:
    if not config.needs_token_counts:
        return {}
    earlier = json.loads(files.get(LANGUAGES, b"{}"))
    counts = {x: np.zeros(config.model.vocabulary, np.int64) + earlier.get(x, 0) for x in config.generation.sources}
    for corpus, (in_sources, _) in zip(job.train, train.frequencies, strict=True):
        counts[str(corpus.source_language)] += in_sources
    return {label: row.tolist() for label, row in counts.items()}


TASK = Translation()
