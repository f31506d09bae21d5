"""The errors for a file of a model that is missing or damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from wordferry.core.errors import ModelError
from wordferry.core.schema import first_problem


def damaged(path: Path, cause: object) -> ModelError:
    if isinstance(cause, ValidationError):
        cause = ": ".join(filter(None, first_problem(cause)))
    return ModelError(f"{path}: is damaged ({' '.join(str(cause).split())}). Restore it from a copy, or make it anew.")


@contextmanager
def reading(path: Path, *damage: type[Exception]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ModelError(f"{path}: is missing. Restore the whole folder from a copy, or make it anew.") from None
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror or error}).") from None
    except damage as error:
        raise damaged(path, error) from None
