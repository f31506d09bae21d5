"""T5 and Flan-T5."""

import re
from typing import Any

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.core.generation import Tag
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.framing import Framing
from wordferry.importers.network import Network, Renames, activation
from wordferry.importers.vocabulary import Vocabulary, finish, metaspace, read_description

_TASK = re.compile(r"translation_(.+)_to_(.+)")


def network(checkpoint: Checkpoint) -> Network:
    config = checkpoint.config
    projection = config.get("feed_forward_proj", "relu")
    function = "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
    shape = Architecture(
        vocabulary=config["vocab_size"],
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        feed_forward=config["d_ff"],
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        max_length=config.get("n_positions", 512),
        positions="relative",
        relative_buckets=config.get("relative_attention_num_buckets", 32),
        relative_distance=config.get("relative_attention_max_distance", 128),
        norm_epsilon=config.get("layer_norm_epsilon", 1e-6),
        norm_gains=True,
        activation=activation(checkpoint, "feed_forward_proj", config.get("dense_act_fn", function)),
        gated=config.get("is_gated_act", projection.startswith("gated-")),
        scale_embedding=False,
        scale_attention=False,
        scale_output=config.get("scale_decoder_outputs", config.get("tie_word_embeddings") is not False),
    )
    return Network(shape, _renames(shape))


def _renames(shape: Architecture) -> Renames:
    renames: Renames = {"output_bias": [np.zeros(shape.vocabulary, np.float32)]}
    for stack, layers in shape.stacks.items():
        last = 2 if stack == "decoder" else 1
        parts = {
            "self_qkv": [f"0.SelfAttention.{name}" for name in "qkv"],
            "self_out": ["0.SelfAttention.o"],
            "cross_query": ["1.EncDecAttention.q"],
            "cross_kv": ["1.EncDecAttention.k", "1.EncDecAttention.v"],
            "cross_out": ["1.EncDecAttention.o"],
            "ff_in": [f"{last}.DenseReluDense.{name}" for name in (("wi_0", "wi_1") if shape.gated else ("wi",))],
            "ff_out": [f"{last}.DenseReluDense.wo"],
        }
        norms = []
        for layer in range(layers):
            at = f"{stack}.block.{layer}.layer"
            for name in shape.layer_shapes(stack):
                renames[f"{stack}.{layer}.{name}"] = [f"{at}.{part}.weight" for part in parts[name]]
            norms += [f"{at}.{block}.layer_norm.weight" for block in range(last + 1)]
        renames[f"{stack}.norm_gains"] = [*norms, f"{stack}.final_layer_norm.weight"]
        renames[f"{stack}.relative_bias"] = [f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    return renames


def framing(checkpoint: Checkpoint) -> Framing:
    """A model that lists no translation task gets the text as it is, after its `prefix` if it has one."""
    vocabulary, listed = _vocabulary(checkpoint), checkpoint.config.get("task_specific_params") or {}
    summarizing = None
    if task := dict(listed.get("summarization") or {}):
        prefix = Tag(source=vocabulary.encode(task.pop("prefix", "")))
        summarizing = Framing(vocabulary, vocabulary, always=prefix, task_settings=task, is_translator=False)
    tasks = {match.groups(): dict(task) for name, task in listed.items() if (match := _TASK.fullmatch(name))}
    if not tasks:
        always = Tag(source=vocabulary.encode(checkpoint.config.get("prefix") or ""))
        return Framing(vocabulary, vocabulary, always=always, is_translator=False, summarizing=summarizing)
    targets = {target: Tag(source=vocabulary.encode(task.pop("prefix", ""))) for (_, target), task in tasks.items()}
    (source, settings), *others = [(source, task | {"max_length": 0}) for (source, _), task in tasks.items()]
    if any(other != (source, settings) for other in others):
        remedy = "Its translation tasks must share a source language and search settings; remove some from a copy."
        raise checkpoint.refusal("task_specific_params", list(listed), remedy)
    return Framing(
        vocabulary, vocabulary, source_language=source, targets=targets, task_settings=settings, summarizing=summarizing
    )


def _vocabulary(checkpoint: Checkpoint) -> Vocabulary:
    description: dict[str, Any]
    if checkpoint.first_of("tokenizer.json", "spiece.model") == "tokenizer.json":
        description = read_description(checkpoint, "Unigram")
        # As transformers does, whatever the file says.
        description["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace()]}
        return finish(description)
    from wordferry.importers.spm import describe_spm, read_spm

    spm = read_spm(checkpoint, "spiece.model")
    ids = {piece.piece: token for token, piece in enumerate(spm.pieces)}
    return finish(describe_spm(spm, ids, {"<pad>", "</s>", "<unk>", *(p for p in ids if "<extra_id_" in p)}))
