"""The settings for fine-tuning."""

from collections.abc import Mapping
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.generation import Search
from wordferry.core.settings import Settings, settings_from
from wordferry.tasks.learning import planner

_RATE_SHARE = 0.5  # of the rate at which our own model would be trained from the start
_RELATIVE_RATE = 1e-3
_LORA_RATE = 2.5  # divided by the width


def inherited(base: ModelConfig, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, and the settings that follow from the model."""
    fixed = {f"model.{key}": x for key, x in base.model.model_dump().items()}
    fixed |= {f"text.{key}": x for key, x in base.text.items() if key != "min_count"}
    fixed |= {} if base.generation.stand_ins else {"data.copying_share": 0.0}
    asked = {key: x for key, x in given.items() if key != "model.vocabulary"}
    if settings_from(fixed | dict(given)).model.vocabulary < base.model.vocabulary:  # it may grow, but not shrink
        asked = dict(given)
    theirs, ours = settings_from(fixed).flat(), settings_from(fixed | asked).flat()
    for key in asked:
        is_fixed = key in fixed or (key.startswith("text.") and key != "text.min_count")
        if is_fixed and ours[key] != theirs[key]:
            raise SettingsError(f"Setting {key} is {theirs[key]} in the model of --from, for good. Leave it out.")
    return {f"search.{key}": getattr(base.generation, key) for key in Search.model_fields} | asked | fixed


def tuning_settings(base: ModelFolder, given: Mapping[str, Any], corpus: float, effort: planner.Effort) -> Settings:
    """`planner.choose_settings`, with smaller steps. `given` holds what is `inherited`."""
    training, is_ours = planner.choose_settings(given, corpus, effort).training, not base.config.is_published
    values: dict[str, Any] = {"weight_decay": 0.0, "learning_rate": training.learning_rate * _RATE_SHARE}
    if training.lora_rank or not is_ours:
        rate = _LORA_RATE / base.config.model.width if training.lora_rank else _RELATIVE_RATE
        values |= {"optimizer": "adam", "relative_rate": True, "learning_rate": rate}
    values["learning_rate"] = float(f"{values['learning_rate']:.2g}")
    values |= (
        {}
        if is_ours
        else {"label_smoothing": 0.0, "lexicon": False, "sampled_classes": 0, "token_dropout": 0.0, "consistency": 0.0}
    )
    return planner.choose_settings({f"training.{key}": x for key, x in values.items()} | dict(given), corpus, effort)
