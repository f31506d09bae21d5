"""The networks of BART, Marian and M2M-100, which share their settings and the names of their weights."""

from typing import Any

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.network import Network, Renames, activation
from wordferry.simd.arrays import Array

_MATRICES = {
    "self_qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "self_out": ["self_attn.out_proj"],
    "cross_query": ["encoder_attn.q_proj"],
    "cross_kv": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
    "cross_out": ["encoder_attn.out_proj"],
    "ff_in": ["fc1"],
    "ff_out": ["fc2"],
}
_NORMS = {
    "encoder": ["self_attn_layer_norm", "final_layer_norm"],
    "decoder": ["self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"],
}


def bart(checkpoint: Checkpoint) -> Network:
    shape = architecture(checkpoint, norm_position="post")
    return Network(shape, renames(shape), defaults(shape), first_position=2)


def marian(checkpoint: Checkpoint) -> Network:
    if not checkpoint.config.get("share_encoder_decoder_embeddings", True):
        raise checkpoint.refusal("share_encoder_decoder_embeddings", False)
    shape = architecture(checkpoint, norm_position="post", embedding_norm=False)
    angles = np.outer(np.arange(shape.max_length), 10000.0 ** (-np.arange(0, shape.width, 2) / shape.width))
    table = _sinusoids(angles)
    tables = {f"{stack}.embed_positions.weight": table for stack in shape.stacks}
    return Network(shape, renames(shape), defaults(shape) | tables)


def m2m_100(checkpoint: Checkpoint) -> Network:
    shape = architecture(checkpoint, norm_position="pre")
    first = checkpoint.config.get("pad_token_id", 1) + 1
    angles = np.outer(first + np.arange(shape.max_length), 10000.0 ** -np.linspace(0, 1, shape.width // 2))
    tables: Renames = {f"{stack}.positions": [_sinusoids(angles)] for stack in shape.stacks}
    return Network(shape, renames(shape) | tables, defaults(shape))


def architecture(checkpoint: Checkpoint, **options: Any) -> Architecture:
    config, is_pre = checkpoint.config, options["norm_position"] == "pre"
    for setting in ("attention_heads", "ffn_dim"):
        if config[f"decoder_{setting}"] != config[f"encoder_{setting}"]:
            remedy = f"It must equal encoder_{setting}. Use another model."
            raise checkpoint.refusal(f"decoder_{setting}", config[f"decoder_{setting}"], remedy)
    for setting in ("normalize_before", "add_final_layer_norm"):
        if config.get(setting) and not is_pre:
            raise checkpoint.refusal(setting, True)
    if config["d_model"] % 2:
        raise checkpoint.refusal("d_model", config["d_model"])
    if (config.get("prefix") or "").strip():
        raise checkpoint.refusal("prefix", config["prefix"])
    function = config.get("activation_function", "relu" if is_pre else "gelu")
    return Architecture(
        vocabulary=config["vocab_size"],
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        feed_forward=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        max_length=config.get("max_position_embeddings", 1024),
        positions="table",
        norm="layer",
        norm_epsilon=1e-5,
        norm_gains=True,
        biases=True,
        activation=activation(checkpoint, "activation_function", function),
        scale_embedding=config.get("scale_embedding", is_pre),
        **options,
    )


def renames(shape: Architecture) -> Renames:
    found: Renames = {"output_bias": ["final_logits_bias"]}
    for stack, layers in shape.stacks.items():
        found[f"{stack}.positions"] = [f"{stack}.embed_positions.weight"]
        for layer in range(layers):
            for name in shape.layer_shapes(stack):
                kind, parts = "bias" if name.endswith("_bias") else "weight", _MATRICES[name.removesuffix("_bias")]
                found[f"{stack}.{layer}.{name}"] = [f"{stack}.layers.{layer}.{part}.{kind}" for part in parts]
        for name, kind, unused in (("norm_gains", "weight", 1), ("norm_biases", "bias", 0)):
            norms = [f"{stack}.layers.{layer}.{norm}.{kind}" for layer in range(layers) for norm in _NORMS[stack]]
            if shape.norm_position == "pre":
                found[f"{stack}.{name}"] = [*norms, f"{stack}.layer_norm.{kind}"]
            elif shape.embedding_norm:
                found[f"{stack}.{name}"] = [f"{stack}.layernorm_embedding.{kind}", *norms]
            else:
                found[f"{stack}.{name}"] = [np.full((1, shape.width), unused, np.float32), *norms]
    return found


def defaults(shape: Architecture) -> dict[str, Array]:
    return {"final_logits_bias": np.zeros(shape.vocabulary, np.float32)}


def _sinusoids(angles: Array) -> Array:
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
