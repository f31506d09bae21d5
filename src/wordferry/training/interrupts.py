"""Let Ctrl-C end a run in good order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wordferry.core.signals import on_stop


@contextmanager
def deferred_interrupts() -> Iterator[threading.Event]:
    """Within this block, Ctrl-C, a request to terminate and a closed terminal only set the event."""
    asked = threading.Event()
    with on_stop(lambda _: asked.set(), always=(signal.SIGINT, signal.SIGTERM)):
        yield asked
