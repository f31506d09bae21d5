"""Open, describe and export a model."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from wordferry.api.arguments import File, Files, checked_threads, listed
from wordferry.core.errors import ModelError, SettingsError, WordferryWarning, refuse_flags
from wordferry.core.extras import needs
from wordferry.core.tasks import TaskName

if TYPE_CHECKING:
    from wordferry.bundle.config import ModelConfig
    from wordferry.bundle.reading import ModelFolder
    from wordferry.corpus import Corpus
    from wordferry.tasks.translate.translator import Translator

_PIPER_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-(x_low|low|medium|high)")


def load(
    model: File,
    *,
    task: TaskName | None = None,
    ensemble: Files = (),
    device: str = "cpu",
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    encoding: str | None = None,
) -> Any:
    """Open a model folder, or a published model by its Hugging Face name or folder; see docs/published-models.md.

    The result is a `Translator`, `Generator`, `Summarizer`, `Classifier`, `Tagger`, `Embedder`, `WordVectors`,
    `TopicModel`, `Transcriber` or `Voice`. "textrank" is a summariser too, a file in word2vec's text format is word
    vectors, and a Piper voice's name or file is a voice.

    Args:
        task: for a published model that serves several. The default is the model's own.
        ensemble: further models with the same vocabulary, whose probabilities are averaged with this one's.
        device: "cpu" runs the int8 engine; "cuda" or "cuda:N", and "torch" on the CPU, run torch in float32.
        threads: by default, as many as there are cores that this process may use.
        settings: of the search, such as {"coverage_penalty": 0.2}, in place of the model's own.
        encoding: of a file of word vectors that is not UTF-8.
    """
    from wordferry.core.tables import TableShape
    from wordferry.tasks.opening import open_model

    threads = checked_threads(threads)
    if device == "auto":
        with needs("torch", "--device auto"):
            from wordferry.nn.devices import find_device

        device = str(find_device(device))
    if (opened := _without_folder(model, task, threads, encoding)) is not None:
        refuse_flags(f"serves a beam search, and {model} has none", ensemble=ensemble, set=settings)
    else:
        opened = open_model(task, [open_folder(name) for name in (model, *listed(ensemble))], device, threads, settings)
    if device != "cpu" and (opened.config is None or isinstance(opened.config.model, TableShape)):
        warnings.warn(f"{model} runs only on the CPU, and not on --device {device}.", WordferryWarning, stacklevel=2)
    return opened


def _without_folder(model: File, task: TaskName | None, threads: int | None, encoding: str | None) -> Any:
    """TextRank, a Piper voice or a file of word vectors; or None for any other model."""
    if model == "textrank" and task in (None, "summarize"):
        from wordferry.tasks.summarize.summarizer import Summarizer

        return Summarizer()
    if Path(model).suffix.lower() == ".onnx" or (_PIPER_NAME.fullmatch(str(model)) and not Path(model).exists()):
        if task not in (None, "speak"):
            raise SettingsError(f"{model}: is a voice. Use it with `wordferry speak`.")
        from wordferry.tasks.speak.piper import open_piper

        return open_piper(model, threads)
    is_named_so = {".vec", ".txt"} & {suffix.lower() for suffix in Path(model).suffixes}
    if Path(model).is_file() and (task == "vectors" or (not task and is_named_so)):
        from wordferry.tasks.vectors.opening import read_vectors

        return read_vectors(model, encoding)
    return None


def info(model: File) -> ModelConfig:
    """Check a model folder, and return its languages, settings and record of training."""
    return open_folder(model).config


def export(model: File, out: File, *, format: Literal["ctranslate2"] = "ctranslate2", overwrite: bool = False) -> None:
    """Write a model for another runtime, with its tokenizer.json."""
    if format != "ctranslate2":
        raise SettingsError(f"There is no format {format!r}. Choose one of: ctranslate2.")
    with needs("ctranslate2", "Exporting"):
        from wordferry.exporters.ctranslate2 import export as run
    from wordferry.tasks.opening import seen_for

    run(seen_for("translate", open_folder(model)), Path(out), overwrite)


def loaded(model: Any, task: TaskName | None = "translate", encoding: str | None = None) -> Any:
    if isinstance(model, str | os.PathLike):
        return load(cast(File, model), task=task, encoding=encoding)
    if task not in (None, own := getattr(model, "task", task)):
        raise SettingsError(f"The model was loaded to {own}. Load it with task={task!r}.")
    return model


def read_for(
    model: Translator, files: list[File], source: str | None, target: str | None, **options: Any
) -> list[Corpus]:
    """The files' pairs, turned the way that the model goes."""
    from wordferry.corpus import read_corpora

    source, target = source or model.config.source.language, target or model.config.target.language
    return read_corpora(files, source=source, target=target, **options, several=not (source and target), turn=False)


def open_folder(model: File) -> ModelFolder:
    from wordferry.bundle.config import WEIGHTS
    from wordferry.bundle.reading import ModelFolder

    try:
        return ModelFolder(model)
    except ModelError as error:
        not_ours = error
    from wordferry.importers import converted

    if (folder := converted(model)) is None:
        raise not_ours
    (opened := ModelFolder(folder)).weights.cached = folder / WEIGHTS
    return opened
