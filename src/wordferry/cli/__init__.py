"""The command line: parse, call the API, print. Results go to standard output, and all else to standard error."""

import gc
import logging
import os
import sys
import warnings
from typing import Any, NoReturn

from cyclopts import App, Parameter

from wordferry.cli import (
    embedding,
    inspecting,
    labelling,
    models,
    scoring,
    screenplay,
    serving,
    speech,
    splitting,
    topics,
    training,
    translating,
    writing,
)
from wordferry.core.errors import WordferryError, WordferryWarning
from wordferry.core.progress import Progress
from wordferry.core.version import VERSION

app = App(
    name="wordferry",
    help="From a file of sentence pairs to a fast translator, with one command.",
    version=VERSION,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: tuple[Any, ...] = (
    training.demo,
    training.train,
    translating.translate,
    serving.serve,
    writing.generate,
    writing.summarize,
    labelling.classify,
    labelling.tag,
    embedding.embed,
    embedding.vectors,
    topics.topics,
    speech.transcribe,
    speech.speak,
    speech.subtitle,
    speech.interpret,
    scoring.evaluate,
    scoring.score,
    models.info,
    models.export,
    splitting.bpe,
    inspecting.align,
    inspecting.report,
)
for _place, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_place)
app.command(screenplay.app)


def main(arguments: list[str] | None = None) -> NoReturn:
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logger = logging.getLogger("wordferry")
    logger.handlers, logger.level = [logging.StreamHandler(sys.stderr)], logging.INFO
    try:
        with warnings.catch_warnings(action="always", category=WordferryWarning):
            warnings.showwarning = _show_warning
            sys.exit(app(arguments) or 0)
    except WordferryError as error:
        _fail(f"error: {error}", 1)
    except MemoryError:
        _fail("error: There is not enough memory. Split the input, or close other programs.", 1)
    except KeyboardInterrupt:
        _fail("Interrupted.", 130)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:  # as when the help is sent to a full disk
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())  # type: ignore[union-attr]
        _fail(f"error: {error.filename or 'A file'} cannot be read or written ({error.strerror or error}).", 1)
    finally:
        gc.freeze()  # or Python would spend up to half a second collecting garbage as it exits


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    Progress().say(f"warning: {message}")


def _fail(message: str, status: int) -> NoReturn:
    Progress().say(" ".join(message.splitlines()))
    sys.exit(status)
