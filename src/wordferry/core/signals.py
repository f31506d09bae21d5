"""The signals that ask a process to stop: Ctrl-C, a request to terminate, and a closed terminal."""

import signal
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_unsaved: list[Collection[object]] = []


@contextmanager
def on_stop(handle: Callable[[int], object], always: Collection[int] = ()) -> Iterator[None]:
    """Within this block they call `handle`. One that is ignored, as under nohup, stays so unless it is in `always`."""
    with ExitStack() as stack:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if number in always or signal.getsignal(number) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, lambda received, _: handle(received)))
        yield


@contextmanager
def saving_on_stop(models: Collection[object]) -> Iterator[None]:
    """This block answers Ctrl-C by saving what `models` then holds. The process must not be ended for taking long."""
    _unsaved.append(models)
    try:
        yield
    finally:
        _unsaved.pop()


def has_unsaved_model() -> bool:
    return any(_unsaved)
