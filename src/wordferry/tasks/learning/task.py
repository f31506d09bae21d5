"""What a task adds to the way from a request to a model. Nothing here may need torch, so mistakes are told at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from wordferry.core.errors import SettingsError
from wordferry.core.extras import needs
from wordferry.core.networks import NETWORKS
from wordferry.core.settings import READING_ONLY, Settings
from wordferry.core.tasks import check_task
from wordferry.tasks.learning import planner
from wordferry.tasks.learning.tuning import inherited, tuning_settings

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from wordferry.bundle.config import ModelConfig
    from wordferry.bundle.reading import ModelFolder
    from wordferry.core.weights import Weights
    from wordferry.corpus import Corpus
    from wordferry.subword import Codec
    from wordferry.tasks.learning.encoding import Examples
    from wordferry.tasks.learning.job import Job, Request
    from wordferry.tasks.learning.plan import Plan
    from wordferry.tasks.learning.report import Score, Scored

Codecs = tuple["Codec", "Codec"]  # the source's and the target's


class Blueprint(NamedTuple):
    config: ModelConfig
    files: Mapping[str, bytes]  # about the text, for the model folder
    weights: Weights | None = None


class Task(ABC):
    """Its examples are pairs of texts. `tasks/NAME/task.py` has an instance, `TASK`."""

    noun = "pair"  # for an example

    def defaults(self, base: ModelFolder | None) -> dict[str, Any]:
        """Settings that rank below the user's, and that the planner leaves as they are."""
        return {}

    @abstractmethod
    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: planner.Effort
    ) -> Settings:
        """`given`, checked and completed. It is first called without corpora, before they are read."""

    @abstractmethod
    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        """The clean examples to train on, and those to validate on."""

    @abstractmethod
    def plan(self, job: Job) -> Any:
        """The dry run. The result has the `job`, its `settings` and `config`, and its number of `pairs`."""

    @abstractmethod
    def train(self, job: Job) -> Any:
        """Save a model and return it with its report; or None in a team's other processes than the leader."""

    @abstractmethod
    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        """Quickly. Samples are needed only if `is_final`."""


class LoopTask(Task):
    """One whose network is trained by the loop. Unless it says otherwise, that network writes text."""

    fewest_compared = 200  # examples to validate on, where the scores decide which model is kept
    scores_tokens = False  # its scores then compare only models with the same vocabulary

    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: planner.Effort
    ) -> Settings:
        has_encoder = base.config.model.has_encoder if base else given.get("model.encoder_layers") != 0
        corpus = sum(planner.corpus_tokens(corpus.pairs, has_encoder) for corpus in corpora) or 1
        if (network := str(given.get("model.network"))) in set(NETWORKS) - {"transformer", "rnn"}:
            raise SettingsError(f"model.network = {network} serves another --task. Choose transformer or rnn.")
        if base:
            settings = tuning_settings(base, inherited(base.config, given), corpus, effort)
        else:
            settings = planner.choose_settings(given, corpus, effort)
        values, usual = settings.flat(), Settings().flat()
        foreign = [key for key in READING_ONLY if values[key] != usual[key]]
        if foreign := foreign + ["text.tokenize = words"] * (settings.text.tokenize == "words"):
            raise SettingsError(f"Setting {foreign[0]} serves only models that write no text. Leave it out.")
        return settings

    def plan(self, job: Job) -> Any:
        with needs("torch", "Training"):
            from wordferry.tasks.learning.plan import make_plan

        return make_plan(job)

    def train(self, job: Job, is_temporary: bool = False) -> Any:
        with needs("torch", "Training"):
            from wordferry.tasks.learning.plan import make_plan
            from wordferry.tasks.learning.train import run

        return run(make_plan(self.complete(job)), is_temporary)

    def complete(self, job: Job) -> Job:
        """Add the examples that a model has to make first."""
        return job

    @abstractmethod
    def describe(self, job: Job, settings: Settings) -> Blueprint:
        """A new model, with its vocabulary."""

    @abstractmethod
    def adapt(self, base: ModelFolder, job: Job, settings: Settings) -> Blueprint:
        """The model to fine-tune."""

    @abstractmethod
    def encode(self, job: Job, start: Any, codecs: Codecs) -> Examples:
        """`start` is the run's `Start`."""

    def objective(self, ready: Plan, network: Any, score: Callable[[], Score]) -> Any:
        """The loop's `Objective`. `score` scores the network as it stands."""
        from wordferry.tasks.learning.objective import next_token_objective

        return next_token_objective(ready, network)

    def standing(self, score: Score) -> float | None:
        """What the objective's "valid_accuracy" would be for a model with this score, if that follows from it."""
        return None

    def is_worse(self, new: Score, old: Score) -> bool:
        """Whether fine-tuning did harm."""
        return new.merit < old.merit

    @abstractmethod
    def model(self, config: ModelConfig, codecs: Codecs, backend: Any, files: Mapping[str, bytes]) -> Any:
        """What `wordferry.load` would give."""


def find_task(name: str) -> Task:
    check_task(name)
    return import_module(f"wordferry.tasks.{name}.task").TASK
