"""The networks of Llama, SmolLM, Mistral and Qwen2, which share their settings and the names of their weights."""

from typing import Any

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.core.shape import MAX_LENGTH
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.network import Network, Renames, activation

_MATRICES = {
    "self_qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "self_out": ["self_attn.o_proj"],
    "ff_in": ["mlp.gate_proj", "mlp.up_proj"],
    "ff_out": ["mlp.down_proj"],
}
_NORMS = "input_layernorm", "post_attention_layernorm"


def network(checkpoint: Checkpoint) -> Network:
    config, kind = checkpoint.config, checkpoint.config["model_type"]
    heads = config["num_attention_heads"]
    if heads % (key_heads := config.get("num_key_value_heads") or heads):
        raise checkpoint.refusal("num_key_value_heads", key_heads)
    if config.get("use_sliding_window"):  # Qwen2's applies to only some layers
        raise checkpoint.refusal("use_sliding_window", True)
    has_bias = dict.fromkeys(("self_qkv", "self_out"), config.get("attention_bias"))
    has_bias |= dict.fromkeys(("ff_in", "ff_out"), config.get("mlp_bias")) | (
        {"self_qkv": True} if kind == "qwen2" else {}
    )
    shape = Architecture(
        vocabulary=config["vocab_size"],
        width=config["hidden_size"],
        heads=heads,
        heads_per_key=heads // key_heads,
        head_width=config.get("head_dim") or 0,
        feed_forward=config["intermediate_size"],
        encoder_layers=0,
        decoder_layers=config["num_hidden_layers"],
        max_length=min(config.get("max_position_embeddings", 2048), MAX_LENGTH),
        band=(config.get("sliding_window", 4096) or 0) if kind == "mistral" else 0,
        norm_epsilon=config.get("rms_norm_eps", 1e-6),
        norm_gains=True,
        biases=any(has_bias.values()),
        activation=activation(checkpoint, "hidden_act", config.get("hidden_act", "silu")),
        gated=True,
        scale_embedding=False,
        **_rotations(checkpoint),
    )
    layers = range(shape.decoder_layers)
    renames: Renames = {"output_bias": [np.zeros(shape.vocabulary, np.float32)]}
    renames["decoder.norm_gains"] = [*(f"layers.{n}.{norm}.weight" for n in layers for norm in _NORMS), "norm.weight"]
    for layer in layers:
        for name, size in shape.layer_shapes("decoder").items():
            matrix, ending = name.removesuffix("_bias"), "weight" if len(size) == 2 else "bias"
            theirs = [f"layers.{layer}.{part}.{ending}" for part in _MATRICES[matrix]]
            renames[f"decoder.{layer}.{name}"] = theirs if len(size) == 2 or has_bias[matrix] else [np.zeros(size, "f")]
    return Network(shape, renames, embedding="embed_tokens.weight", rotates_halves=True)


def _rotations(checkpoint: Checkpoint) -> dict[str, Any]:
    config = checkpoint.config
    stated = config | (config.get("rope_scaling") or config.get("rope_parameters") or {})
    kind = stated.get("rope_type", stated.get("type", "default"))
    if kind not in ("default", "llama3"):
        raise checkpoint.refusal("rope_type", kind)
    for setting, neutral in ("partial_rotary_factor", 1), ("rope_interleaved", False):
        if stated.get(setting, neutral) != neutral:
            raise checkpoint.refusal(setting, stated[setting])
    options = {"rotary_base": stated.get("rope_theta", 10000.0)}
    if kind == "llama3":
        lengths = (stated["original_max_position_embeddings"] / stated[f"{x}_freq_factor"] for x in ("high", "low"))
        options["rotary_stretch"] = stated["factor"], *lengths
    return options
