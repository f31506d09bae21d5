"""From a model folder to an embedder."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from wordferry.backends.readers import ReaderBackend, open_reader
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.readers import Headed
from wordferry.subword import Codec
from wordferry.tasks.embed.embedder import Embedder
from wordferry.tasks.understanding.framing import Framer, read_whole, read_words
from wordferry.tasks.understanding.inputs import only, trainable

view = partial(trainable, task="embed")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Embedder:
    config = (folder := only(folders, "embed", settings)).config
    if isinstance(config.model, Headed):
        return network_embedder(
            config, folder.target_tokenizer, open_reader(config.model, folder.weights, device, threads)
        )
    from wordferry.tasks.embed.documents import DocumentVectors

    return Embedder(config, DocumentVectors(config, folder.terms, folder.weights))


def network_embedder(config: ModelConfig, tokenizer: Codec, backend: ReaderBackend) -> Embedder:
    framer = Framer(config, tokenizer)
    by_word = None if "halve" in getattr(config.model, "blocks", "") else partial(read_words, framer, backend)
    return Embedder(config, partial(read_whole, framer, backend), by_word)
