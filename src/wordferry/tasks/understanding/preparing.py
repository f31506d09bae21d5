"""Learn how a new model's texts are prepared and split."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wordferry.bundle.config import TOKENIZER, ModelConfig, Side
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.networks import NETWORKS
from wordferry.core.reading import Reading
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus
from wordferry.subword.terms import CONTROLS, Terms, frequent
from wordferry.subword.tokenizer import Tokenizer
from wordferry.subword.vocabulary import RESERVED, learn_tokenizer
from wordferry.tasks.learning.job import Job
from wordferry.tasks.understanding.sounds import has_sounds, hearing_for
from wordferry.text.languages import base_language
from wordferry.text.preparation import Steps
from wordferry.text.words import stop_words

WORDS = {"text.units": "word", "text.tokenize": "words", "text.lowercase": True}


def with_network(given: Mapping[str, Any], networks: Sequence[str], corpora: Sequence[Corpus]) -> dict[str, Any]:
    """`given`, with the first of a task's networks that has all its settings, and with what the corpus calls for."""
    keys = {key.removeprefix("model.") for key in given if key.startswith("model.")}
    fitting = next((name for name in networks if keys <= set(NETWORKS[name].model_fields)), networks[0])
    if (name := given.get("model.network", fitting)) not in networks:
        raise SettingsError(f"Setting model.network = {name} does not serve this task. Choose: {', '.join(networks)}.")
    return {"model.network": name, "text.html": any(getattr(x, "are_pages", False) for x in corpora)} | dict(given)


def new_config(job: Job, settings: Settings, terms: int | None = None, **rules: Any) -> ModelConfig:
    """Its target is the bare tokenizer, and its source the same with the preparation."""
    text, language = settings.text, job.request.reading["source"]
    code = base_language(language)
    if (asked := [name for name in ("stop_words", "lemmas", "stem") if getattr(text, name)]) and not code:
        raise SettingsError(f"Setting text.{asked[0]} needs the language of the text. Name it, as in --source en.")
    dropped = stop_words(code) if code and text.stop_words else ()
    steps = Steps.model_validate(text.model_dump(include=set(Steps.model_fields)) | {"stop_words": dropped})
    side = Side(language=language, tokenizer_kind="terms" if text.units == "word" else "wordferry")
    sizes = {"vocabulary": terms or settings.model.vocabulary, "outputs": len(rules.get("labels", ()))}
    return ModelConfig(
        task=job.request.task,  # type: ignore[arg-type]
        source=side.model_copy(update={"preparation": steps}),
        target=side,
        model=settings.model.model_copy(update=sizes),
        reading=Reading(**rules),
        hearing=hearing_for(job.train[0], settings) if has_sounds(job.train) else None,
        **settings.model_dump(include={"data", "text", "training"}),
    )


def learn_terms(counts: Counter[str], settings: Settings) -> Terms:
    if not (terms := frequent(counts, settings.model.vocabulary, settings.text.min_count)):
        raise InputError(
            f"No word of the corpus occurs {settings.text.min_count} times. Give more text, or lower text.min_count."
        )
    return Terms.of(terms)


def learn_vocabulary(prepared: Iterable[str], settings: Settings) -> Terms | Tokenizer:
    """For a network."""
    size, text = settings.model.vocabulary, settings.text
    if text.units == "word":
        counts = Counter(word for one in prepared for word in one.split())
        return Terms.of([*CONTROLS, *frequent(counts, max(size - len(CONTROLS), 0), text.min_count)])
    if size <= RESERVED:
        raise SettingsError(f"Setting model.vocabulary must be over {RESERVED}: bytes and controls take that many.")
    return learn_tokenizer(prepared, size, text.min_count, units=text.units)


def with_vocabulary(
    config: ModelConfig, tokenizer: Terms | Tokenizer, **shape: Any
) -> tuple[ModelConfig, dict[str, bytes]]:
    """The config, and the files about the text."""
    model = config.model.model_copy(update={"vocabulary": len(tokenizer), **shape})
    return config.model_copy(update={"model": model}), {TOKENIZER: tokenizer.json.encode()}
