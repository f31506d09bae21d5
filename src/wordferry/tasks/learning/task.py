"""What a task adds to the way from a request to a model. Nothing here may need torch, so mistakes are told at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from wordferry.core.tasks import check_task

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from wordferry.backends import Backend
    from wordferry.bundle.config import ModelConfig
    from wordferry.bundle.reading import ModelFolder
    from wordferry.core.settings import Settings
    from wordferry.core.weights import Weights
    from wordferry.corpus import Corpus
    from wordferry.subword import Codec
    from wordferry.tasks.learning.encoding import Examples
    from wordferry.tasks.learning.job import Job, Request
    from wordferry.tasks.learning.report import Scored

Codecs = tuple["Codec", "Codec"]  # the source's and the target's


class Blueprint(NamedTuple):
    config: ModelConfig
    files: Mapping[str, bytes]  # about the text, for the model folder
    weights: Weights | None = None


class Task(ABC):
    """Its examples are pairs of texts. `tasks/NAME/task.py` has an instance, `TASK`."""

    noun = "pair"  # for an example
    fewest_compared = 200  # examples to validate on, where the scores decide which model is kept

    def defaults(self, base: ModelFolder | None) -> dict[str, Any]:
        """Settings that rank below the user's, and that the planner leaves as they are."""
        return {}

    @abstractmethod
    def read(self, request: Request, settings: Settings) -> tuple[list[Corpus], list[Corpus]]:
        """The clean examples to train on, and those to validate on."""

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

    @abstractmethod
    def model(self, config: ModelConfig, codecs: Codecs, backend: Backend, files: Mapping[str, bytes]) -> Any:
        """What `wordferry.load` would give."""

    @abstractmethod
    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        """Quickly. Samples are needed only if `is_final`."""


def find_task(name: str) -> Task:
    check_task(name)
    return import_module(f"wordferry.tasks.{name}.task").TASK
