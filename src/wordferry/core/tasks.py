"""The jobs that a model can be trained for. Each has a folder of its name in `tasks/`."""

from typing import Literal, get_args

from wordferry.core.errors import SettingsError

TaskName = Literal[
    "translate", "generate", "summarize", "classify", "tag", "embed", "vectors", "topics", "transcribe", "speak"
]
TASKS: tuple[TaskName, ...] = get_args(TaskName)
WRITERS = "translate", "generate", "summarize"  # their models write text


def check_task(name: str) -> None:
    if name not in TASKS:
        raise SettingsError(f"There is no task {name!r}. Choose one of: {', '.join(TASKS)}.")
