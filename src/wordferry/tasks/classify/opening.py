"""From a model folder to a classifier."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from wordferry.backends.readers import ReaderBackend, open_reader
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.readers import Headed
from wordferry.subword import Codec
from wordferry.tasks.classify.classifier import Classifier, Member
from wordferry.tasks.understanding.framing import Framer, read_whole
from wordferry.tasks.understanding.inputs import only, trainable

view = partial(trainable, task="classify")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Classifier:
    folder = only(folders, "classify", settings)
    return Classifier(folder.config, [open_member(member, device, threads) for member in folder.members()])


def open_member(folder: ModelFolder, device: str, threads: int | None) -> Member:
    config, tokenizer = folder.config, folder.target_tokenizer
    if isinstance(config.model, Headed):
        return network_member(config, tokenizer, open_reader(config.model, folder.weights, device, threads))
    from wordferry.tasks.classify.features import Linear

    return Member(Linear(config, folder.terms, folder.weights), config.reading)


def network_member(config: ModelConfig, tokenizer: Codec, backend: ReaderBackend) -> Member:
    return Member(partial(read_whole, Framer(config, tokenizer), backend), config.reading)
