"""How a classifier is trained: a linear model, one network, or several of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.progress import counted
from wordferry.core.settings import Settings, settings_from
from wordferry.core.spool import sample
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.texts import read_labelled
from wordferry.tasks.classify.classifier import Classifier
from wordferry.tasks.classify.evaluation import check_known, evaluate
from wordferry.tasks.classify.labels import Labelled, has_several, labelled
from wordferry.tasks.classify.opening import network_member
from wordferry.tasks.learning import fitting
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.records import read_given, split_records, with_every_label
from wordferry.tasks.learning.report import Score, Scored
from wordferry.tasks.learning.task import Codecs
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.planning import choose_settings
from wordferry.tasks.understanding.preparing import WORDS, new_config, with_network
from wordferry.tasks.understanding.sounds import for_sound, has_sounds
from wordferry.tasks.understanding.task import Item, ReaderTask, with_head

MOST_LABELS = 2000
_MOST_HELD = 3000  # of the examples of --valid
_HELD_OUT_SHARE, _EPOCHS = 0.1, 8
_SOUND_BLOCKS, _SOUND_EPOCHS = "conv:128:5 halve residual halve residual", 60


class Classification(ReaderTask):
    def defaults(self, base: ModelFolder | None) -> dict[str, Any]:
        return {"data.valid_pairs": 1000, "training.class_weights": 0.25}

    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        if is_sound := has_sounds(corpora):
            if base or given.get("model.network", "blocks") != "blocks" or given.get("training.ensemble") == "best":
                raise SettingsError("Sound is classified by a new network of blocks. Leave out --from, or that recipe.")
            given = for_sound(given, _SOUND_BLOCKS)
        is_open = not (base or any(key.startswith("model.") for key in given) or "text.units" in given)
        kind = given.get("training.ensemble", "best" if is_open else "none")
        if kind in ("best", "random") and base:
            raise SettingsError(f"training.ensemble = {kind} chooses its own models. Leave out --from.")
        networks = (
            [base.config.model.network] if base else ["linear"] if kind == "best" else ["blocks", "encoder", "linear"]
        )
        given = with_network(given, networks, corpora) | {"training.ensemble": kind}
        if given["model.network"] == "linear":
            if kind == "snapshots" or given.get("text.units", "word") != "word":
                raise SettingsError("A linear model has words as text.units, and no snapshots. Name another --recipe.")
            return settings_from(WORDS | {"text.min_count": 1} | given)
        is_twin = given["model.network"] == "blocks" and any(getattr(x, "are_pairs", False) for x in corpora)
        head = {"pooling": "max" if given["model.network"] == "blocks" else "mean", "twin": is_twin}
        given = with_head(given, base, "classify", **head, hidden="relu" if is_twin else "none")
        settings = choose_settings(
            given, base.config if base else None, corpora, effort, _SOUND_EPOCHS if is_sound else _EPOCHS
        )
        if (pooling := getattr(settings.model, "pooling", "")) == "none" or (
            corpora and not is_twin and given["model.twin"] not in (False, "false")
        ):
            raise SettingsError(
                f"Setting model.{'pooling' if pooling == 'none' else 'twin'} does not suit these texts. Leave it out."
            )
        return settings

    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        texts, held = read_given(request, settings, read_labelled)
        if held and (held.are_pairs, held.are_sounds) != (texts.are_pairs, texts.are_sounds):
            raise InputError(
                "Only one of the corpus and --valid has pairs of texts, or recordings. Give files of one kind."
            )
        is_multi_label = has_several(texts) if settings.data.multi_label is None else settings.data.multi_label
        corpus = labelled(texts, is_multi_label, request.base.config.reading.labels if request.base else ())
        valid = labelled(held, is_multi_label, list(corpus.counts())) if held else None
        (train,), valids = split_records(corpus, valid, settings, request.progress, _HELD_OUT_SHARE)
        if not held:
            train, valids = with_every_label(train, valids, lambda pair: corpus.labels(pair[1]))
        _check_labels(train, request)
        if valids and held:
            valids = [valids[0].with_pairs(sample(valids[0].pairs, _MOST_HELD, settings.data.split_seed))]
            check_known(valids[0], sorted(train.counts()), request.valid[0])
        return [train], valids

    def rules(self, job: Job, settings: Settings) -> dict[str, Any]:
        corpus = job.train[0]
        assert isinstance(corpus, Labelled)
        labels = tuple(sorted(corpus.counts()))
        return {"labels": labels, "is_multi_label": corpus.is_multi_label, "takes_pairs": corpus.are_pairs}

    def items(self, job: Job, config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterable[Item]:
        corpus = job.train[0]
        assert isinstance(corpus, Labelled)
        places = {x: i for i, x in enumerate(config.reading.labels)}
        texts = framer.texts([x for x, _ in pairs])
        return (
            Item((x,), [places[label] for label in corpus.labels(side)])
            for x, (_, side) in zip(texts, pairs, strict=True)
        )

    def whole_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        return (text for text, _ in pairs)

    def objective(self, ready: Any, network: Any, score: Callable[[], Score]) -> Any:
        from wordferry.tasks.classify.objective import LabelObjective

        return LabelObjective(ready, network, score)

    def plan(self, job: Job) -> Any:
        if (settings := fitting.chosen_settings(job)).model.network != "linear":
            return super().plan(job)
        return fitting.Outline(
            job, settings, new_config(job, settings, **self.rules(job, settings)), len(job.train[0].pairs)
        )

    def train(self, job: Job, is_temporary: bool = False) -> Any:
        settings = fitting.chosen_settings(job)
        is_single, fitted = settings.training.ensemble == "none", None
        if is_single and settings.model.network != "linear":
            return super().train(job, is_temporary)
        from wordferry.tasks.classify.ensembles import LINEAR_SHARE, train_ensemble
        from wordferry.tasks.classify.linear import fit_linear

        fitting.check_plain(job, has_networks=settings.model.network != "linear")
        if settings.model.network == "linear":
            fitted = fit_linear(job, settings, self.plan(job).config, 1.0 if is_single else LINEAR_SHARE)
        return fitting.save(job, fitted) if is_single and fitted else train_ensemble(job, settings, fitted)

    def model(self, config: ModelConfig, codecs: Codecs, backend: Any, files: Mapping[str, bytes]) -> Classifier:
        return Classifier(config, [network_member(config, codecs[1], backend)])

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        corpus = corpora[0]
        assert isinstance(corpus, Labelled)
        return evaluate(model, corpus)


def _check_labels(corpus: Labelled, request: Request) -> None:
    counts, name = corpus.counts(), request.corpus[0]
    if len(counts) < 2 - corpus.is_multi_label:
        raise InputError(f"{name}: has {counted(len(counts), 'label')}, {list(counts)}. Give examples of two or more.")
    if len(counts) > MOST_LABELS or (len(counts) > 20 and 2 * len(counts) > counts.total()):
        raise InputError(
            f"{name}: has {len(counts):,} labels for {len(corpus.pairs):,} texts, such as {next(iter(counts))!r:.60}. "
            f"Check --columns; the limit is {MOST_LABELS:,} labels, and half as many as texts."
        )
    shown = ", ".join(f"{label} {count:,}" for label, count in counts.most_common(8)) + ", ..." * (len(counts) > 8)
    request.progress.say(f"{counted(len(counts), 'label')}{', several to a text' * corpus.is_multi_label}: {shown}.")
    if single := [label for label, count in counts.items() if count == 1]:
        request.progress.say(
            f"{counted(len(single), 'label')} with one example, such as {single[0]!r}, will seldom be chosen."
        )


TASK = Classification()
