"""Make the process's streams and signals the same, however it was started."""

import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wordferry.core.progress import Progress
from wordferry.core.signals import has_unsaved_model, on_stop

INTERRUPTED = 130
_PATIENCE = 2.0  # seconds to wait for what cannot be interrupted, such as a thread that compiles


class Interrupt(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.status = 128 + number


def prepare_streams() -> None:
    # A closed one becomes the null device. Standard output is opened for reading, so that a lost result is an error.
    for name, mode, flag in ("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flag), mode))
    if isinstance(sys.stdout.buffer, io.RawIOBase):  # under PYTHONUNBUFFERED, a full disk would cut a write unnoticed
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", closefd=False)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]


def drop_output() -> None:
    """After standard output has failed, or Python would fail again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@contextmanager
def interruptible() -> Iterator[None]:
    """Within this block, a request to terminate and a closed terminal act as Ctrl-C does, so no half file stays."""
    from wordferry.core.files import remove_unfinished

    received: list[Interrupt] = []

    def give_up() -> None:
        if not has_unsaved_model():
            remove_unfinished()
            Progress().say("Interrupted.")
            os._exit(received[0].status)

    def interrupt(number: int) -> None:
        if not received:  # `timeout` sends its signal twice, and the second must not stop the tidying
            received.append(Interrupt(number))
            timer.start()
            raise received[0]

    timer = threading.Timer(_PATIENCE, give_up)
    try:
        with on_stop(interrupt):
            yield
    except Exception:  # a library that is being imported may turn the interrupt into an error of its own
        if not received:
            raise
        raise received[0] from None
    finally:
        timer.cancel()
