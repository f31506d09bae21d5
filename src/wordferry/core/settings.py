"""The settings of a training run, and the order in which they apply: defaults, recipe, file, single values.

Settings travel as a flat dictionary with dotted keys, such as {"model.width": 128}, until the task's planner has
filled in those that the user left alone.
"""

import difflib
import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from wordferry.core.architecture import Architecture
from wordferry.core.errors import SettingsError
from wordferry.core.generation import MAX_BEAM, Search
from wordferry.core.hearing import SoundSettings
from wordferry.core.networks import NETWORKS, AnyArchitecture
from wordferry.core.schema import Schema, first_problem
from wordferry.core.tasks import WRITERS

RECIPES, BASE = Path(__file__).parent.parent / "recipes", "from"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"\s*(\d+\.?\d*|\.\d+)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"
_LONGEST_TIME = 365 * 86400


class DataSettings(Schema):
    max_characters: int = Field(default=2000, ge=1)
    max_ratio: float = Field(default=9.0, gt=1)
    valid_pairs: int = Field(default=500, ge=0)
    valid_share: float = Field(default=0.0, ge=0, le=0.5)  # above 0, a plain random split takes the place of that
    split_seed: int = Field(default=1, ge=0, lt=2**63)  # also of the vocabulary's sample, so that runs can share both
    filter_language: bool = False
    filter_alignment: bool = False
    synthetic_beam: int = Field(default=1, ge=1, le=MAX_BEAM)  # of a teacher, and of back-translation
    both_directions: bool = False
    copying_share: float = Field(default=0.08, ge=0, le=1)  # of extra pairs, that teach a model to copy stand-ins
    temperature: float = Field(default=2.0, ge=1, le=100)  # a direction is drawn as its size ** (1 / temperature)
    multi_label: bool | None = None  # a text may have several labels; None leaves that to the corpus


class TextSettings(Schema):
    units: Literal["bpe", "unigram", "word", "char"] = "bpe"
    joint: bool = True  # one vocabulary for both sides
    min_count: int = Field(default=2, ge=1)  # of a word, or of a pair to merge
    lowercase: bool = False
    tokenize: Literal["none", "moses", "indic", "words"] = "none"
    normalize: Literal["none", "indic"] = "none"
    # These cannot be undone, so they serve only models that write no text.
    html: bool = False
    stop_words: bool = False
    lemmas: bool = False
    stem: bool = False


class TrainingSettings(Schema):
    seed: int = Field(default=1, ge=0, lt=2**63)
    batch_tokens: int = Field(default=1536, ge=32, le=1_000_000)
    batches_per_step: int = Field(default=1, ge=1, le=10_000)
    optimizer: Literal["muon", "adam"] = "muon"
    schedule: Literal["linear", "noam"] = "linear"
    learning_rate: float = Field(default=4e-3, gt=0)
    relative_rate: bool = False  # Adam's rate for each array is multiplied by the size of its first values
    lora_rank: int = Field(default=0, ge=0, le=1024)
    weight_decay: float = Field(default=0.05, ge=0)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    token_dropout: float = Field(default=0.0, ge=0, lt=1)  # of the tokens that the decoder is given
    consistency: float = Field(default=0.0, ge=0, le=100)  # how hard two passes with different dropout must agree
    sampled_classes: int = Field(default=0, ge=0)  # in a step's softmax; 0 for all
    sampled_until: float = Field(default=1.0, ge=0, le=1)  # the share of the run after which it has all
    coverage_loss: float = Field(default=0.0, ge=0)
    averaged_checkpoints: int = Field(default=1, ge=1, le=50)
    snapshots: int = Field(default=0, ge=0, le=8)  # earlier models to keep, for an ensemble
    validations: int = Field(default=4, ge=0, le=49)
    patience: int = Field(default=0, ge=0)  # stop after so many validations without a better one
    lexicon: bool = True  # also learn which words translate which, for `align`
    warmup_steps: int = Field(default=40, ge=0)
    max_epochs: int = Field(default=60, ge=1)
    precision: Literal["bf16", "fp32", "int8"] = "fp32"
    # These serve only models that write no text.
    frozen_layers: int = Field(default=0, ge=0)  # the lowest of an encoder that is fine-tuned
    class_weights: float = Field(default=0.0, ge=0, le=1)  # a label's examples weigh as its frequency ** -this
    masking: float = Field(default=0.0, ge=0, le=0.9)  # the most of a sound's bands, and of its frames, to blank
    ensemble: Literal["none", "best", "random", "snapshots"] = "none"
    members: int = Field(default=3, ge=1, le=9)  # of such an ensemble
    pretext: Literal["neighbours", "words"] = "words"  # what an embedder learns to predict from plain text


class Settings(Schema):
    data: DataSettings = Field(default_factory=DataSettings)
    text: TextSettings = Field(default_factory=TextSettings)
    sound: SoundSettings = Field(default_factory=SoundSettings)
    model: AnyArchitecture = Field(default_factory=Architecture)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    search: Search = Field(default_factory=Search)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.model.pointer and not self.text.joint:
            raise ValueError("model.pointer needs one vocabulary for both sides, so leave text.joint true")
        if not self.model.has_attention and (self.training.coverage_loss or self.search.coverage_penalty):
            raise ValueError("a coverage loss or penalty needs attention, so choose another model.attention")
        return self

    def flat(self) -> dict[str, Any]:
        return {f"{section}.{name}": x for section, values in self.model_dump().items() for name, x in values.items()}


_SECTIONS: list[tuple[str, type[Schema]]] = [("data", DataSettings), ("text", TextSettings), ("sound", SoundSettings)]
_SECTIONS += [*(("model", shape) for shape in NETWORKS.values()), ("training", TrainingSettings), ("search", Search)]
KEYS = list(dict.fromkeys(f"{section}.{name}" for section, schema in _SECTIONS for name in schema.model_fields))
READING_ONLY = [f"text.{name}" for name in ("html", "stop_words", "lemmas", "stem")] + ["data.multi_label"]
READING_ONLY += [f"training.{name}" for name in ("frozen_layers", "class_weights", "ensemble", "members", "pretext")]
READING_ONLY += ["training.masking", *(f"sound.{name}" for name in SoundSettings.model_fields)]


def settings_from(values: Mapping[str, Any]) -> Settings:
    nested: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        section, _, name = key.partition(".")
        nested.setdefault(section, {})[name] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        key, problem = first_problem(error)
        given = f" = {values[key]!r}" if key in values else ""
        raise SettingsError(f"Setting{f' {key}' if key else 's'}{given}: {problem}.") from None


def search_settings(single: Mapping[str, Any]) -> dict[str, Any]:
    """The checked values, by their names in `Search`, with which to override a model's own."""
    values = _flatten(single, "")
    if fixed := [key for key in values if not key.startswith("search.")]:
        raise SettingsError(f"Setting {fixed[0]} belongs to training. Choose among: {', '.join(Search.model_fields)}.")
    return settings_from(values).search.model_dump(exclude_unset=True)


def gather(
    recipe: str | None, config: str | Path | None, single: Mapping[str, Any], task: str = "translate"
) -> dict[str, Any]:
    """Everything that the user has set, later sources winning. A recipe may name a model to fine-tune, as BASE."""
    values: dict[str, Any] = {}
    if recipe is not None:
        folder = RECIPES if task in WRITERS else RECIPES / task
        if recipe not in (names := sorted(path.stem for path in folder.glob("*.toml"))):
            raise SettingsError(f"There is no recipe {recipe!r} for {task}. Choose one of: {', '.join(names)}.")
        table = _read_toml(folder / f"{recipe}.toml")
        values |= ({BASE: table.pop(BASE)} if BASE in table else {}) | _flatten(table, "")
    if config is not None:
        values |= _flatten(_read_toml(Path(config)), f"{config}: ")
    return values | _flatten(single, "")


def toml_lines(settings: Settings) -> list[str]:
    return [f"{key} = {json.dumps(value)}" for key, value in settings.flat().items() if value is not None]


def parse_time(time: str | float) -> float:
    """The seconds in "90s", "2m" or "1h30m". A number that is not a string counts seconds."""
    if isinstance(time, str):
        if not re.fullmatch(f"(?:{_AMOUNT})+", time.lower()):
            raise SettingsError(f"--time {time}: expected a number and a unit, as in 90s, 10m or 1h30m.")
        time = sum(float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, time.lower()))
    if not 0 < time <= _LONGEST_TIME:
        raise SettingsError("--time must be above zero, and at most a year.")
    return time


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: cannot be read ({error.strerror}). Check its name and folder.") from None
    except UnicodeError:
        raise SettingsError(f"{path}: the text is not valid UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}. Write lines such as model.width = 256.") from None


def _flatten(table: Mapping[str, Any], where: str, prefix: str = "") -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, Mapping):
            values |= _flatten(value, where, f"{prefix}{name}.")
        else:
            values[_known_key(prefix + name, where)] = value
    return values


def _known_key(given: str, where: str) -> str:
    """The dotted form of a key, which may be given without its section."""
    key, by_name = given.lower().replace("-", "_"), {key.partition(".")[2]: key for key in reversed(KEYS)}
    if key in KEYS or key in by_name:
        return by_name.get(key, key)
    close = difflib.get_close_matches(key.rpartition(".")[2], by_name, n=1)
    remedy = f"Did you mean {by_name[close[0]]}?" if close else f"The settings are: {', '.join(KEYS)}."
    raise SettingsError(f"{where}There is no setting {given!r}. {remedy}")
