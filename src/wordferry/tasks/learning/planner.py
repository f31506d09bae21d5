"""Choose the settings that the user left alone, from the corpus and from how much training fits in the time.

The constants come from runs on the validation sets of Multi30k and Tatoeba.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wordferry.core.architecture import Architecture
from wordferry.core.networks import AnyArchitecture
from wordferry.core.settings import Settings, settings_from
from wordferry.corpus import Pair
from wordferry.simd.arrays import round_up

_SIZE_KEYS = "model.width", "model.encoder_layers", "model.decoder_layers", "model.feed_forward", "model.heads"
# A size; and the fewest tokens of training, and of corpus, at which it beats the one before.
SIZES = {
    "transformer": (
        ((128, 2, 1, 384), 0, 0),
        ((128, 3, 2, 384), 600_000, 0),
        ((128, 4, 3, 384, 4), 4_000_000, 200_000),
        ((192, 4, 3, 512, 4), 10_000_000, 300_000),
        ((256, 5, 3, 768), 20_000_000, 1_000_000),
        ((384, 6, 3, 1536), 80_000_000, 4_000_000),
        ((512, 6, 3, 2048), 400_000_000, 20_000_000),
    ),
    "transformer alone": (
        ((128, 0, 2, 384), 0, 0),
        ((128, 0, 4, 384), 3_000_000, 0),
        ((192, 0, 5, 576), 15_000_000, 500_000),
        ((256, 0, 6, 1024), 50_000_000, 4_000_000),
        ((512, 0, 8, 2048), 400_000_000, 40_000_000),
    ),
    "rnn alone": (((192, 0, 1), 0, 0), ((256, 0, 2), 5_000_000, 500_000), ((512, 0, 2), 80_000_000, 4_000_000)),
    "rnn": (
        ((128, 1, 2), 0, 0),
        ((192, 1, 2), 3_000_000, 200_000),
        ((256, 2, 2), 15_000_000, 1_000_000),
        ((512, 2, 2), 80_000_000, 4_000_000),
    ),
}
_MOST_WORDS, _CHARACTERS = 50_000, 384
_SECONDS_FOR_LEXICON = 45  # a first run spends a few on compiling the aligner
_BYTES_PER_TOKEN = 4.2
# Training's multiplications a second, over those of a bare product. The faster the products, the more all else counts.
# For other networks, and for a Transformer.
_EFFICIENCY = {"bf16": (0.22, 0.32), "fp32": (0.4, 0.5), "int8": (0.42, 0.68)}
_WIDE = 512
_READING_COST = 100_000  # for each token, of all but the layers in a network that writes no text
_CLASSES = 1536  # about as many as a step's softmax has
_ATTENTION_COST = 3000  # in a window of text, for each token, layer and channel
_GPU_EFFICIENCY = 0.1
_LARGEST_BATCH = {"cpu": 8192, "cuda": 16_384}
_SPARE_EPOCHS = 24  # beyond these, time is better spent on a second pass that must agree with the first
_FEWEST_STEPS = 300  # that `max_epochs` allows: a tiny corpus needs them, however many epochs that makes


@dataclass(frozen=True)
class Effort:
    """A number of steps, or seconds on a device that does so many multiplications in each."""

    steps: int | None = None
    seconds: float = 0.0
    multiplications: float = 0.0
    device: str = "cpu"
    precision: str = "bf16"
    processes: int = 1
    is_published: bool = False  # such a model is trained with its whole softmax

    def tokens(self, model: AnyArchitecture, batch_tokens: int) -> float:
        """How many tokens on each side the model would train on."""
        if self.steps is not None:
            return self.steps * batch_tokens
        tables = sum(map(math.prod, model.outer_shapes().values()))
        scored = model.vocabulary if self.is_published else min(model.vocabulary, _CLASSES)
        last = scored * model.width if model.decoder_layers else _READING_COST
        per_token = 3 * (model.parameters - tables + last)  # forward, and twice that backward
        per_token += 0 if model.has_encoder else _ATTENTION_COST * model.decoder_layers * model.width
        efficiency = (
            _EFFICIENCY[self.precision][isinstance(model, Architecture)] if self.device == "cpu" else _GPU_EFFICIENCY
        )
        if self.precision == "int8" and model.width >= _WIDE and not model.decoder_layers:
            efficiency *= 1.8  # nearly all of its time is products
        return max(self.seconds, 1) * self.multiplications * efficiency / per_token


def corpus_tokens(pairs: Sequence[Pair], has_encoder: bool = True) -> float:
    """About how many tokens each stack reads, before there is a vocabulary to count them with."""
    some = pairs[:: len(pairs) // 1000 + 1]
    size = sum(len(source.encode()) + len(target.encode()) for source, target in some) / len(some)
    return len(pairs) * (size / (1 + has_encoder) / _BYTES_PER_TOKEN + 1)


def in_units(tokens: float, settings: Settings) -> float:
    """`corpus_tokens`, in the units of these settings."""
    return tokens * (_BYTES_PER_TOKEN if settings.text.units == "char" else 1)


def choose_settings(given: Mapping[str, Any], corpus: float, effort: Effort) -> Settings:
    """`given`, completed for a corpus of so many tokens on each side."""
    corpus = in_units(corpus, settings_from({"text.units": given.get("text.units", "bpe")}))
    values = _size(given, corpus, effort)
    values |= _training(values | dict(given), corpus, effort)
    if given.get("text.units") in ("word", "char"):  # only now, since a corpus fills few of them
        values["model.vocabulary"] = _MOST_WORDS
    return settings_from(values | dict(given))


def _size(given: Mapping[str, Any], corpus: float, effort: Effort) -> dict[str, Any]:
    kind = {
        key: given[key] for key in ("model.network", "model.pointer", "model.vocabulary", "text.units") if key in given
    }
    basis, is_alone = settings_from(kind), str(given.get("model.encoder_layers")) == "0"
    kind |= {"model.vocabulary": _CHARACTERS} if basis.text.units == "char" else {}
    for size, least_training, least_corpus in reversed(SIZES[basis.model.network + " alone" * is_alone]):
        values: dict[str, Any] = dict(zip(_SIZE_KEYS, size, strict=False))
        tokens = effort.tokens(settings_from(kind | values).model, batch_tokens=1536)
        if tokens >= least_training and corpus >= least_corpus:
            break
    values["model.vocabulary"] = within(round(12 * math.sqrt(min(corpus, tokens)), -2), 1000, 32_000)
    if basis.model.network == "transformer" and (
        "model.heads" not in values or {"model.heads", "model.width"} & {*given}
    ):
        values |= _fit_heads(values["model.width"], given)
    if basis.text.units == "word":
        values["text.joint"] = basis.model.pointer
    return values


def _training(given: Mapping[str, Any], corpus: float, effort: Effort) -> dict[str, Any]:
    """For the model that `given` describes."""
    chosen = settings_from(given)
    is_alone, consistency = not chosen.model.has_encoder, chosen.training.consistency
    tokens = effort.tokens(chosen.model, chosen.training.batch_tokens)
    is_translator = chosen.model.network == "transformer" and not (is_alone or chosen.model.pointer)
    if effort.steps is None:
        if is_translator and tokens > _SPARE_EPOCHS * corpus and "training.consistency" not in given:
            consistency = 2.0
        tokens = min(tokens / (2 if consistency else 1), chosen.training.max_epochs * corpus)
    least = within(chosen.model.max_length, 512, 1024)  # so that what the model can read usually fits
    least = max(least, chosen.model.max_length if is_alone and not effort.is_published else 0)
    batch = within(round(math.sqrt(tokens) / 64) * 64, least, effort.processes * _LARGEST_BATCH[effort.device])
    batch = chosen.training.batch_tokens if "training.batch_tokens" in given else batch
    per_step = min(batch, corpus) * chosen.training.batches_per_step
    if effort.steps is not None:
        tokens = effort.steps * per_step
    epochs, steps = tokens / corpus, tokens / per_step
    is_roomy = effort.steps is not None or tokens > 100_000 or epochs > 1
    fewest = max(_FEWEST_STEPS, 2 * chosen.training.warmup_steps)
    rate = 4e-3 * (128 / chosen.model.width) ** 0.5 * within((2000 / max(steps, 1)) ** 0.25, 0.4, 1.25)
    if chosen.training.schedule == "noam":
        rate = (chosen.model.width * max(chosen.training.warmup_steps, 1)) ** -0.5
    return {
        "training.consistency": consistency,
        "training.batch_tokens": batch,
        "training.sampled_classes": 0 if chosen.model.pointer or effort.device != "cpu" else _CLASSES,
        "training.sampled_until": round(within(1.25 - 0.2 * math.log2(max(epochs, 1)), 0.4, 1.0), 1),
        "training.lexicon": effort.steps is not None or effort.seconds >= _SECONDS_FOR_LEXICON,
        "training.dropout": round(within((0.03 if is_alone else 0.07) * math.log2(max(epochs / 2.5, 1)), 0, 0.3), 2),
        "training.token_dropout": 0.1 if is_translator and epochs > 10 and corpus > 50_000 else 0.0,
        "training.learning_rate": float(f"{rate:.2g}"),
        "training.validations": 19 if tokens > 10_000_000 or "training.patience" in given else 4 * is_roomy,
        "training.weight_decay": 0.1 if epochs < 3 else 0.15,
        "training.max_epochs": max(chosen.training.max_epochs, math.ceil(fewest * per_step / corpus)),
    }


def _fit_heads(width: int, given: Mapping[str, Any]) -> dict[str, int]:
    """A width that suits the user's number of heads; or the number of heads, of about 64 each, that suits the width."""
    if "model.heads" in given:
        checked: Any = settings_from({"model.heads": given["model.heads"], "model.head_width": 16}).model
        return {"model.width": round_up(width, 16 * checked.heads)}
    width = settings_from({"model.width": given.get("model.width", width), "model.heads": 1}).model.width
    fitting = [heads for heads in range(1, 257) if width % (2 * heads) == 0]
    return {"model.heads": min(fitting, key=lambda heads: abs(width / heads - 64))}


def within(value: Any, lowest: float, highest: float) -> Any:
    return min(max(value, lowest), highest)
