"""From model folders to a translator."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.backends import open_backend
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.tasks.translate.passes import Passes
from wordferry.tasks.translate.translator import Translator


def view(folder: ModelFolder) -> ModelConfig:
    if folder.config.task != "translate":
        raise folder.not_for("translate")
    return folder.config


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Translator:
    passes = open_passes(view(first := folders[0]), folders, device, threads, settings)
    return Translator(passes, first.token_counts() if first.config.needs_token_counts else {}, first.lexicon())


def open_passes(
    config: ModelConfig,
    folders: Sequence[ModelFolder],
    device: str,
    threads: int | None,
    settings: Mapping[str, Any] | None,
) -> Passes:
    """Several folders make an ensemble, with the first one's languages and search."""
    first = folders[0]
    if settings:
        from wordferry.core.settings import search_settings

        rules = config.generation.model_copy(update=search_settings(settings))
        if rules.coverage_penalty and not config.model.has_attention:
            raise SettingsError("A coverage penalty needs attention, and this model has none. Leave it out.")
        config = config.model_copy(update={"generation": rules})
    for other in folders[1:]:
        _check_alike(first, other)
    backend, *others = (open_backend(x.config.model, x.weights, device, threads) for x in folders)
    if others:
        from wordferry.backends.ensemble import EnsembleBackend

        backend, longest = EnsembleBackend([backend, *others]), min(x.config.model.max_length for x in folders)
        config = config.model_copy(update={"model": config.model.model_copy(update={"max_length": longest})})
    return Passes(config, first.source_tokenizer, first.target_tokenizer, backend)


def _check_alike(first: ModelFolder, other: ModelFolder) -> None:
    def framing(folder: ModelFolder) -> object:
        config, rules = folder.config, folder.config.generation
        pieces = [(folder.path / side.tokenizer).read_bytes() for side in (config.source, config.target)]
        return pieces, config.model.vocabulary, rules.always, rules.targets, rules.start_token

    if first.config.direction != other.config.direction:
        raise SettingsError(
            f"{other.path}: translates {other.config.direction}, and {first.path} {first.config.direction}. "
            "The models of an ensemble need the same languages."
        )
    if framing(first) != framing(other):
        raise SettingsError(
            f"{other.path}: has another vocabulary than {first.path}, so they make no ensemble. Train both on the same "
            f"corpus with --set vocabulary={first.config.target_size}, each with its own --seed."
        )
