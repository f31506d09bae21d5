"""From a model folder to a transcriber."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.backends import open_backend
from wordferry.backends.readers import open_reader
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.readers import Headed
from wordferry.tasks.transcribe.ctc import CtcListener
from wordferry.tasks.transcribe.transcriber import Transcriber
from wordferry.tasks.transcribe.whisper import WhisperListener
from wordferry.tasks.understanding.inputs import only


def view(folder: ModelFolder) -> ModelConfig:
    raise SettingsError("A transcriber is not fine-tuned. Leave --from out.")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Transcriber:
    config = (folder := only(folders, "transcribe", settings)).config
    if isinstance(config.model, Headed):
        return Transcriber(config, CtcListener(config, open_reader(config.model, folder.weights, device, threads)))
    backend = open_backend(config.model, folder.weights, device, threads)
    return Transcriber(config, WhisperListener(config, folder.target_tokenizer, backend))
