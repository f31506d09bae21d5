"""The jobs that a model can be trained for. Each has a folder of its name in `tasks/`."""

from typing import Literal, get_args

from wordferry.core.errors import SettingsError

Writer = Literal["translate", "generate", "summarize"]  # their models write text
TaskName = Literal[Writer, "classify", "tag", "embed", "vectors", "topics", "transcribe", "speak"]
TASKS: tuple[TaskName, ...] = get_args(TaskName)
WRITERS: tuple[TaskName, ...] = get_args(Writer)


def check_task(name: str) -> None:
    if name not in TASKS:
        raise SettingsError(f"There is no task {name!r}. Choose one of: {', '.join(TASKS)}.")
