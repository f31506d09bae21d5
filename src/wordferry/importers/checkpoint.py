"""The files of a published model, on disk or yet to be downloaded."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wordferry.core.errors import ModelError
from wordferry.importers.cache import files_of


@dataclass
class Checkpoint:
    name: str  # as the user gave it
    files: Collection[str]
    fetch: Callable[[str], Path]
    origin: dict[str, str | None]  # for the record in the converted model

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.json("config.json")

    @cached_property
    def tokenizer_config(self) -> dict[str, Any]:
        return self.json("tokenizer_config.json") if "tokenizer_config.json" in self.files else {}

    def first_of(self, *files: str) -> str:
        for file in files:
            if file in self.files:
                return file
        raise ModelError(f"{self.name}: has no {' or '.join(files)}. Use a copy with the model and its tokenizer.")

    def path(self, file: str) -> Path:
        return self.fetch(self.first_of(file))

    def json(self, file: str) -> dict[str, Any]:
        with reading(path := self.path(file)):
            values = json.loads(path.read_bytes())
            if not isinstance(values, dict):
                raise ValueError("it is not a JSON object")
        return values

    def refusal(self, setting: str, value: object, remedy: str = "Use another model.") -> ModelError:
        return ModelError(f"{self.name}: {setting} = {json.dumps(value):.80} is not supported. {remedy}")


def local_checkpoint(folder: Path) -> Checkpoint:
    origin = {"origin": folder.resolve().name, "revision": None, "licence": None}
    return Checkpoint(str(folder), files_of(folder), folder.joinpath, origin)


def is_failure(error: BaseException) -> bool:
    """Not Ctrl-C or an exit. On some damage the tokenizers library panics, and a panic is no `Exception`."""
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever its parser raises; tokenizers, protobuf and torch share no narrower type."""
    try:
        yield
    except (ModelError, MemoryError):
        raise
    except PermissionError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror}).") from None
    except BaseException as error:
        if not is_failure(error):
            raise
        # In the download cache a file is a link, and deleting only the link would bring the same bytes back.
        remedy = f"Delete {path.resolve()} and fetch it again." if path.is_symlink() else "Fetch it again."
        raise ModelError(f"{path}: is damaged ({' '.join(str(error).split()):.150}). {remedy}") from None
