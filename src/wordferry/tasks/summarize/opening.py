"""From model folders to a summariser."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import ModelError
from wordferry.tasks.summarize.summarizer import Summarizer
from wordferry.tasks.translate.opening import open_passes


def view(folder: ModelFolder) -> ModelConfig:
    """A published model summarises if it has settings for that, or if it names no language to translate into."""
    config = folder.config
    if config.task == "summarize":
        return config
    if config.generation.targets and config.run.get("origin") and "summarizing" not in config.model_fields_set:
        raise ModelError(f"{folder.path}: was converted without its settings for summaries. Delete it, and try again.")
    is_translator = config.target.language or config.generation.targets
    if not (config.is_published and config.task == "translate") or (is_translator and not config.summarizing):
        raise folder.not_for("summarize")
    return config.for_task("summarize", config.summarizing or config.generation)


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Summarizer:
    return Summarizer(open_passes(view(folders[0]), folders, device, threads, settings))
