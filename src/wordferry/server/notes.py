"""Tell a client what the command would tell its user. Such messages may quote a text, so none reaches the log."""

import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from wordferry.core.errors import WordferryError, WordferryWarning
from wordferry.server.limits import Refusal

_NOTES: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def diverting_warnings() -> Iterator[None]:
    """Ours go to the `noting` of their thread, or nowhere. `catch_warnings` itself would mix the threads' up."""
    show = warnings.showwarning

    def divert(message: Warning | str, *more: Any, **named: Any) -> None:
        if isinstance(message, WordferryWarning):
            _NOTES.get([]).append(str(message))
        else:
            show(message, *more, **named)

    with warnings.catch_warnings(action="always", category=WordferryWarning):
        warnings.showwarning = divert
        yield


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Add this thread's warnings to `notes`."""
    token = _NOTES.set(notes)
    try:
        yield
    finally:
        _NOTES.reset(token)


def as_field(notes: list[str]) -> dict[str, list[str]]:
    """It is absent unless there is something to say, as LibreTranslate's clients do not expect it."""
    return {"warnings": notes} if notes else {}


@contextmanager
def on_disk(name: str, content: bytes, notes: list[str]) -> Iterator[Path]:
    """An upload as a file, for readers whose errors and warnings are then reworded for a client."""

    def reworded(message: object) -> str:
        plain = re.sub(r"Choose another model; .*", "Choose that as the source, or correct the file.", str(message))
        return re.sub("--(columns|encoding|source|target)", r"the field \1", plain.replace(str(path), name))

    with ExitStack() as stack:
        try:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wordferry-")), name)
            path.write_bytes(content)
        except OSError:
            raise Refusal("The server has no room for the file in its temporary folder. Try later.", 503) from None
        found: list[str] = []
        try:
            with noting(found):
                yield path
        except WordferryError as error:
            raise Refusal(reworded(error)) from None
        notes += map(reworded, dict.fromkeys(found))
