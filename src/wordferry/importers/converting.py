"""From a checkpoint to a model folder. All that can be refused without the weights is, before they are fetched."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from wordferry.bundle.config import TARGET_TOKENIZER, TOKENIZER, ModelConfig, Side
from wordferry.bundle.writing import write_files
from wordferry.core.errors import ModelError, OutputError
from wordferry.core.progress import Progress
from wordferry.core.schema import first_problem
from wordferry.importers import (
    bart,
    bart_like,
    bert,
    cache,
    encoders,
    gpt2,
    llama,
    m2m_100,
    marian,
    prompted,
    t5,
    whisper,
)
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.framing import Framing
from wordferry.importers.generation import read_generation, read_prompting
from wordferry.importers.network import Network, carry_over
from wordferry.importers.tensors import open_tensors
from wordferry.importers.vocabulary import finish, read_description
from wordferry.simd.arrays import Array
from wordferry.text.preparation import Steps


class Family(NamedTuple):
    network: Callable[[Checkpoint], Network]
    framing: Callable[[Checkpoint], Framing]
    classes: tuple[str, ...]
    tokenizers: tuple[str, ...]


_ANY_BPE = "GPT2", "Llama", "Qwen2", "PreTrained", "TokenizersBackend"
_FAMILIES = {
    "bart": Family(bart_like.bart, bart.framing, ("BartForConditionalGeneration", "BartModel"), ("Bart", "Roberta")),
    "m2m_100": Family(
        bart_like.m2m_100, m2m_100.framing, ("M2M100ForConditionalGeneration", "M2M100Model"), ("M2M100", "Nllb")
    ),
    "marian": Family(bart_like.marian, marian.framing, ("MarianMTModel", "MarianModel"), ("Marian",)),
    "t5": Family(t5.network, t5.framing, ("T5ForConditionalGeneration", "T5WithLMHeadModel", "T5Model"), ("T5",)),
    "gpt2": Family(gpt2.network, prompted.framing, ("GPT2LMHeadModel",), _ANY_BPE),
    **{
        name.lower(): Family(llama.network, prompted.framing, (f"{name}ForCausalLM",), _ANY_BPE)
        for name in ("Llama", "Mistral", "Qwen2")
    },
}
_SUPPORTED = (
    "Use a Marian (OPUS-MT), T5, BART, M2M-100, NLLB, GPT-2, Llama, Mistral or Qwen2 model that writes text, "
    "a BERT, RoBERTa, DistilBERT or MPNet encoder, or Whisper."
)
Parts = tuple[ModelConfig, dict[str, Array], dict[str, str]]  # of a model folder; the last are its tokenizers


def convert(checkpoint: Checkpoint, place: Path) -> None:
    with _interpreting(checkpoint):
        _check_plain(checkpoint)
    kind = checkpoint.config.get("model_type")
    parts = (_encoder if kind in bert.TYPES else _whisper if kind == "whisper" else _writer)(checkpoint)
    try:
        write_files(place, *parts)
    except OutputError as error:
        if not cache.holds(place):  # else another process was first
            raise OutputError(f"{error} WORDFERRY_CACHE names the place for converted models.") from None


def _encoder(checkpoint: Checkpoint) -> Parts:
    with _interpreting(checkpoint):
        found = encoders.describe(checkpoint)
        if found.vocabulary.size > checkpoint.config["vocab_size"]:
            raise ValueError(f"its tokenizer has {found.vocabulary.size} pieces, which is over its vocab_size")
        tensors = bert.tidied(open_tensors(checkpoint), checkpoint.config["model_type"])
        if found.dense_folder:
            tensors |= {f"dense.{name}": x for name, x in open_tensors(checkpoint, found.dense_folder).items()}
        network = bert.network(checkpoint, found.task, tensors, **found.head)
        longest = max(8, int(min(network.architecture.max_length, found.max_length or math.inf)))
    Progress().say(f"Converting {checkpoint.name}, the first time only")
    architecture, weights = carry_over(checkpoint, network, tensors)
    weights["encoder.positions"] = weights["encoder.positions"][:longest]
    config = ModelConfig(
        task=found.task,
        source=Side(tokenizer_kind="published", preparation=Steps(lowercase=found.lowercase)),
        target=Side(tokenizer_kind="published"),
        model=architecture.model_copy(update={"max_length": longest}),
        reading=found.reading,
        run=checkpoint.origin,
    )
    return config, weights, {TOKENIZER: found.vocabulary.json}


def _whisper(checkpoint: Checkpoint) -> Parts:
    with _interpreting(checkpoint):
        if (classes := checkpoint.config.get("architectures")) != ["WhisperForConditionalGeneration"]:
            raise checkpoint.refusal("architectures", classes, "Use a Whisper that transcribes.")
        description = read_description(checkpoint, "BPE")
        description["model"]["merges"] = []  # it reads no text, so they would only take time and memory
        vocabulary = finish(description, checkpoint.config["vocab_size"])
        generation, hearing, is_output = whisper.rules(checkpoint, vocabulary)
        network = whisper.network(checkpoint, tensors := open_tensors(checkpoint))
    Progress().say(f"Converting {checkpoint.name}, the first time only")
    architecture, weights = carry_over(checkpoint, network, tensors)
    side = Side(tokenizer_kind="published")
    config = ModelConfig(
        task="transcribe", source=side, target=side, model=architecture, generation=generation, hearing=hearing,
        run=checkpoint.origin,
    )  # fmt: skip
    return config, weights | {"is_output": is_output}, {TOKENIZER: vocabulary.json}


def _writer(checkpoint: Checkpoint) -> Parts:
    with _interpreting(checkpoint):
        family = _family(checkpoint)
        network, framing = family.network(checkpoint), family.framing(checkpoint)
        size, pieces = network.architecture.vocabulary, max(framing.source.size, framing.target.size)
        if pieces > size:
            raise ValueError(f"its tokenizer has {pieces} pieces, and vocab_size is {size}")
        has_encoder = network.architecture.has_encoder
        generation, is_output = (read_generation if has_encoder else read_prompting)(checkpoint, framing, size)
        target_file = TOKENIZER if framing.target == framing.source else TARGET_TOKENIZER
        config = ModelConfig(
            source=Side(language=framing.source_language, tokenizer_kind="published"),
            target=Side(language=framing.target_language, tokenizer=target_file, tokenizer_kind="published"),
            model=network.architecture,
            task="translate" if has_encoder else "generate",
            generation=generation,
            summarizing=read_generation(checkpoint, framing.summarizing, size)[0] if framing.summarizing else None,
            run=checkpoint.origin,
        )
        tensors = open_tensors(checkpoint)
    Progress().say(f"Converting {checkpoint.name}, the first time only")
    architecture, weights = carry_over(checkpoint, network, tensors)
    config = config.model_copy(update={"model": architecture})
    return (
        config,
        weights | {"is_output": is_output},
        {TOKENIZER: framing.source.json, target_file: framing.target.json},
    )


def _check_plain(checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    if code := config.get("auto_map") or checkpoint.tokenizer_config.get("auto_map"):
        raise checkpoint.refusal("auto_map", code, "Code in a model's repository is never run. Use another model.")
    if config.get("quantization_config"):
        raise checkpoint.refusal("quantization_config", config["quantization_config"], "Use the model's float weights.")


def _family(checkpoint: Checkpoint) -> Family:
    config = checkpoint.config
    if (family := _FAMILIES.get(config.get("model_type", ""))) is None:
        raise checkpoint.refusal("model_type", config.get("model_type"), _SUPPORTED)
    if not set(config.get("architectures") or ()) <= set(family.classes):
        raise checkpoint.refusal("architectures", config["architectures"], _SUPPORTED)
    tokenizer = checkpoint.tokenizer_config.get("tokenizer_class") or config.get("tokenizer_class")
    if tokenizer and tokenizer.removesuffix("Fast").removesuffix("Tokenizer") not in family.tokenizers:
        raise checkpoint.refusal("tokenizer_class", tokenizer)
    return family


@contextmanager
def _interpreting(checkpoint: Checkpoint) -> Iterator[None]:
    """The settings are other people's JSON, in which any key may be missing or hold anything."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"its settings lack {error}" if isinstance(error, KeyError) else str(error)
        if isinstance(error, ValidationError):
            cause = ": ".join(filter(None, first_problem(error)))
        raise ModelError(f"{checkpoint.name}: cannot be converted ({cause}). Use another model or copy.") from None
