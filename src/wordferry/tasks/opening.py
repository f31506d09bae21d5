"""Open model folders for a task, by the `opening.py` in its folder."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from wordferry.bundle.reading import ModelFolder
from wordferry.core.tasks import check_task


def open_model(
    task: str | None,
    folders: Sequence[ModelFolder],
    device: str,
    threads: int | None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    return _opening(task or folders[0].config.task).open_model(folders, device, threads, settings)


def seen_for(task: str, folder: ModelFolder) -> ModelFolder:
    """To fine-tune or export. A published model may serve several tasks, with other settings for each."""
    folder.config = _opening(task).view(folder)
    return folder


def _opening(task: str) -> Any:
    check_task(task)
    return import_module(f"wordferry.tasks.{task}.opening")
