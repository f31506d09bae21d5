"""Choose the settings of a network that reads."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError
from wordferry.core.hearing import FRAMES_A_SECOND
from wordferry.core.readers import Headed
from wordferry.core.settings import Settings, settings_from
from wordferry.corpus import Corpus
from wordferry.tasks.learning.planner import Effort, within
from wordferry.tasks.understanding.preparing import WORDS
from wordferry.tasks.understanding.sounds import LONGEST, has_sounds, usual_sound

HEAD = "pooling", "hidden", "twin", "crf", "dense"
_BYTES_PER_TOKEN = {"word": 5.3, "char": 1.0}
_FEWEST_STEPS = 300
_TUNING_RATE = 0.04  # divided by the width


def inherited(base: ModelConfig, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, and the settings that follow from the model. Its head may change, and its max_length shrink."""
    fixed = {f"model.{key}": x for key, x in base.model.model_dump().items() if key not in HEAD}
    fixed |= {f"text.{key}": x for key, x in base.text.items() if key != "html"}
    values = fixed | dict(given)
    theirs, ours = settings_from(fixed).flat(), settings_from(values).flat()
    for key in (key for key in given if (key in fixed or key.startswith("text.")) and key != "text.html"):
        if ours[key] > theirs[key] if key == "model.max_length" else ours[key] != theirs[key]:
            raise SettingsError(f"Setting {key} is {theirs[key]} in the model of --from, for good. Leave it out.")
    return values


def choose_settings(
    given: Mapping[str, Any], base: ModelConfig | None, corpora: Sequence[Corpus], effort: Effort, epochs: int
) -> Settings:
    """`epochs` is how many help a new network on a corpus of usual size."""
    values = inherited(base, given) if base else _fresh(given)
    chosen, is_published = settings_from(values), bool(base and base.is_published)
    assert isinstance(chosen.model, Headed)
    if getattr(chosen.model, "characters", 0) and chosen.text.units != "word":
        raise SettingsError("Setting model.characters spells whole words, so leave text.units word.")
    if chosen.training.frozen_layers >= (chosen.model.encoder_layers if is_published else 1):
        raise SettingsError("Setting training.frozen_layers must leave a layer of a published encoder to train.")
    if chosen.flat().get("model.step_size") and corpora and not has_sounds(corpora):
        raise SettingsError("Setting model.step_size serves sound. Leave it out.")
    count, corpus = _size(corpora, chosen)
    length = corpus / count
    batch = within(16 * length, 384, 768) if is_published else within(40 * length, 512, 4096)
    batch = chosen.training.batch_tokens if "training.batch_tokens" in given else int(batch)
    most = max(
        4 if is_published else epochs, math.ceil(_FEWEST_STEPS / (3 if base else 1) * min(batch, corpus) / corpus)
    )
    passes = min(effort.tokens(chosen.model, batch) / corpus, math.inf if effort.steps else most)
    training: dict[str, Any] = {"batch_tokens": batch, "max_epochs": most, "label_smoothing": 0.0, "lexicon": False}
    if is_published:
        rate = _TUNING_RATE / chosen.model.width * (10 if chosen.training.lora_rank else 1)
        training |= {
            "optimizer": "adam",
            "learning_rate": float(f"{rate:.2g}"),
            "weight_decay": 0.01,
            "warmup_steps": 20,
        }
        training |= {"dropout": 0.1 * (passes > 2.5), "validations": 2 * (passes > 3)}
        training["frozen_layers"] = chosen.model.encoder_layers // 3 * (passes < 2 and not effort.steps)
    else:
        dropout = round(within(0.2 * math.log2(max(passes, 1)), 0, 0.5), 2)
        training |= {"learning_rate": 0.001 if base else 0.003, "weight_decay": 0.05, "validations": 6 * (passes > 2)}
        training |= {"dropout": dropout * (0.4 if chosen.model.network == "encoder" else 1), "sampled_classes": 1536}
        training["token_dropout"] = round(dropout / 4, 2) * (chosen.text.units != "char")
    return settings_from({f"training.{key}": x for key, x in training.items()} | values)


def _fresh(given: Mapping[str, Any]) -> dict[str, Any]:
    units = given.get("text.units", "word")
    values = WORDS | {"model.vocabulary": 30_000 if units == "word" else 8000, "model.width": 128}
    values |= {"model.feed_forward": 384} if given.get("model.network") == "encoder" else {}
    return values | ({"model.max_length": 1024} if units == "char" else {}) | dict(given)


def _size(corpora: Sequence[Corpus], settings: Settings) -> tuple[int, float]:
    """How many texts there are, and about how many tokens of them the network reads. A tagger's lines are its texts."""
    if has_sounds(corpora):
        steps = min(usual_sound(corpora[0])[1], LONGEST) * FRAMES_A_SECOND / settings.sound.stack + 1
        return len(corpora[0].pairs), steps * len(corpora[0].pairs)
    pairs, model = corpora[0].pairs if corpora else [("", "")], settings.model
    some = [text for text, _ in pairs[:: len(pairs) // 1000 + 1]]
    texts = [line for text in some for line in text.split("\n")] if getattr(model, "pooling", "") == "none" else some
    per_token = _BYTES_PER_TOKEN.get(settings.text.units, 4.2)
    tokens = sum(min(len(text.encode()) / per_token + 2, model.max_length) for text in texts)
    return len(texts) * len(pairs) // len(some), tokens * len(pairs) / len(some)
