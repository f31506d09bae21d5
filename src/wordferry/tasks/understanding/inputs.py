"""Check what a Python caller gives a model that reads, and open such a model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.readers import Headed
from wordferry.text.checking import check_strings
from wordferry.text.preparation import Preparation

T = TypeVar("T")
_BLOCK = 4096  # texts at a time, which bounds the memory


def blocks(items: Iterable[T], size: int = _BLOCK) -> Iterator[list[T]]:
    rest = iter(items)
    while block := list(islice(rest, size)):
        yield block


def for_each(text: str | Iterable[str], run: Callable[[list[str]], Iterable[T]]) -> Any:
    """A string gives one result, and anything else a list of them."""
    check_strings(texts := [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text))
    found = [result for block in blocks(texts) for result in run(block)]
    return found[0] if isinstance(text, str) else found


def preparer(config: ModelConfig) -> Callable[[str], str]:
    """From a raw text to what the model's tokenizer is given."""
    return Preparation(config.source.preparation, config.source.language, {}).apply


def trainable(folder: ModelFolder, task: str) -> ModelConfig:
    """Any network that reads can be fine-tuned for any of their tasks."""
    if folder.config.hearing or not isinstance(folder.config.model, Headed) or folder.config.reading.members > 1:
        raise SettingsError(f"--from: that model cannot be fine-tuned to {task}. Name an encoder, or leave --from out.")
    return folder.config


def only(folders: Sequence[ModelFolder], task: str, settings: Mapping[str, Any] | None) -> ModelFolder:
    if folders[0].config.task != task:
        raise folders[0].not_for(task)
    if folders[1:] or settings:
        raise SettingsError("--ensemble and --set serve the beam search, which this model does not use.")
    return folders[0]
