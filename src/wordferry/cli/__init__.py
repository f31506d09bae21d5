"""The command line: parse, call the API, print. Results go to standard output, and all else to standard error."""

import gc
import sys
import warnings
from typing import Any, NoReturn

from wordferry.cli.process import INTERRUPTED, drop_output, interruptible, prepare_streams
from wordferry.core.errors import WordferryError, WordferryWarning
from wordferry.core.progress import Progress


def main(arguments: list[str] | None = None) -> NoReturn:
    try:
        prepare_streams()
        with interruptible(), warnings.catch_warnings(action="always", category=WordferryWarning):
            warnings.showwarning = _show_warning
            sys.exit(_run(arguments))
    except WordferryError as error:
        _fail(f"error: {error}", 1)
    except MemoryError:
        _fail("error: There is not enough memory. Split the input, or close other programs.", 1)
    except KeyboardInterrupt as interrupt:
        _fail("Interrupted.", getattr(interrupt, "status", INTERRUPTED))
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        drop_output()
        sys.exit(141)
    except OSError as error:  # as when the help is sent to a full disk
        drop_output()
        _fail(f"error: {error.filename or 'A file'} cannot be read or written ({error.strerror or error}).", 1)
    finally:
        gc.freeze()  # or Python would spend up to half a second collecting garbage as it exits


def _run(arguments: list[str] | None) -> int:
    """The imports take most of the start, so they are here, where Ctrl-C is caught."""
    import logging

    from cyclopts import CycloptsError, UnusedCliTokensError

    from wordferry.cli.commands import app

    logger = logging.getLogger("wordferry")
    logger.handlers, logger.level = [logging.StreamHandler(sys.stderr)], logging.INFO
    try:
        return app(arguments) or 0
    except CycloptsError as error:
        surplus = error.unused_tokens if isinstance(error, UnusedCliTokensError) else None
        cause = f"{surplus[0]}: is more than this command takes." if surplus else error
        _fail(f"error: {cause} See `{' '.join(['wordferry', *(error.command_chain or ()), '--help'])}`.", 2)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    Progress().say(f"warning: {message}")


def _fail(message: str, status: int) -> NoReturn:
    Progress().say(" ".join(message.splitlines()))
    sys.exit(status)
