"""From a model folder to a generator."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.backends import open_backend
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.tasks import WRITERS
from wordferry.tasks.generate.generator import Generator


def view(folder: ModelFolder) -> ModelConfig:
    """A published model with an encoder, such as Flan-T5, is given each prompt without a task's prefix."""
    config = folder.config
    if config.task != "generate" and not (config.is_published and config.task in WRITERS):
        raise folder.not_for("generate")
    return config if config.task == "generate" else config.for_task("generate", config.generation)


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Generator:
    if folders[1:] or settings:
        raise SettingsError("--ensemble and --set serve the beam search, which a language model does not use.")
    config = view(folder := folders[0])
    return Generator(config, folder.target_tokenizer, open_backend(config.model, folder.weights, device, threads))
