"""From a model folder to a tagger."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from wordferry.backends.readers import open_reader
from wordferry.bundle.reading import ModelFolder
from wordferry.core.readers import Headed
from wordferry.tasks.tag.tagger import Tagger
from wordferry.tasks.understanding.inputs import only, trainable

view = partial(trainable, task="tag")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Tagger:
    folder = only(folders, "tag", settings)
    shape = folder.config.model
    assert isinstance(shape, Headed)
    return Tagger(folder.config, folder.target_tokenizer, open_reader(shape, folder.weights, device, threads))
