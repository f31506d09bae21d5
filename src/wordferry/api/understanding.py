"""Classify, tag, embed, and find topics."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordferry.api.arguments import File, Files
from wordferry.api.models import loaded
from wordferry.api.training import train

if TYPE_CHECKING:
    from wordferry.tasks.classify.classifier import Classifier, Text
    from wordferry.tasks.embed.embedder import Embedder
    from wordferry.tasks.tag.tagger import Tagger
    from wordferry.tasks.topics.model import TopicModel


def classify(model: Classifier | File, text: Text | Iterable[Text], **options: Any) -> Any:
    """`Classifier.classify` of a model, which is loaded if need be."""
    return loaded(model, "classify").classify(text, **options)


def tag(model: Tagger | File, text: str | Iterable[str]) -> Any:
    """`Tagger.tag` of a model, which is loaded if need be."""
    return loaded(model, "tag").tag(text)


def embed(model: Embedder | File, text: str | Iterable[str]) -> Any:
    """`Embedder.embed` of a model, which is loaded if need be."""
    return loaded(model, "embed").embed(text)


def topics(
    corpus: Files,
    *,
    topics: int | None = None,
    out: File | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> TopicModel:
    """`train` with the task "topics", for a minute by default. Without `out`, the model is not kept."""
    import tempfile

    settings = dict(settings or {}) | ({} if topics is None else {"model.topics": topics})
    if options.get("time") is None and options.get("steps") is None:
        options["time"] = "1m"
    with tempfile.TemporaryDirectory() as folder:
        return train(corpus, out=out or Path(folder, "model"), task="topics", settings=settings, **options)
