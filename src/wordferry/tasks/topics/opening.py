"""From a model folder to a topic model."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.tasks.topics.model import TopicModel
from wordferry.tasks.understanding.inputs import only


def view(folder: ModelFolder) -> ModelConfig:
    raise SettingsError("A topic model is not fine-tuned. Leave --from out.")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> TopicModel:
    folder = only(folders, "topics", settings)
    return TopicModel(folder.config, folder.terms, folder.weights)
