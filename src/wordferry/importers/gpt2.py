"""GPT-2's network."""

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.core.shape import MAX_LENGTH
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.network import Network, Renames, activation

_MATRICES = {"self_qkv": "attn.c_attn", "self_out": "attn.c_proj", "ff_in": "mlp.c_fc", "ff_out": "mlp.c_proj"}


def network(checkpoint: Checkpoint) -> Network:
    config = checkpoint.config
    for setting in "scale_attn_by_inverse_layer_idx", "add_cross_attention":
        if config.get(setting):
            raise checkpoint.refusal(setting, True)
    if config["n_positions"] > MAX_LENGTH:
        raise checkpoint.refusal("n_positions", config["n_positions"])
    shape = Architecture(
        vocabulary=config["vocab_size"],
        width=config["n_embd"],
        heads=config["n_head"],
        feed_forward=config.get("n_inner") or 4 * config["n_embd"],
        encoder_layers=0,
        decoder_layers=config["n_layer"],
        max_length=config["n_positions"],
        positions="table",
        norm="layer",
        norm_epsilon=config.get("layer_norm_epsilon", 1e-5),
        norm_gains=True,
        biases=True,
        activation=activation(checkpoint, "activation_function", config.get("activation_function", "gelu_new")),
        scale_embedding=False,
        scale_attention=config.get("scale_attn_weights", True),
    )
    layers = range(shape.decoder_layers)
    renames: Renames = {"output_bias": [np.zeros(shape.vocabulary, np.float32)], "decoder.positions": ["wpe.weight"]}
    for layer in layers:
        for name, theirs in _MATRICES.items():
            renames[f"decoder.{layer}.{name}"] = [f"h.{layer}.{theirs}.weight"]
            renames[f"decoder.{layer}.{name}_bias"] = [f"h.{layer}.{theirs}.bias"]
    for name, kind in ("norm_gains", "weight"), ("norm_biases", "bias"):
        renames[f"decoder.{name}"] = [*(f"h.{layer}.ln_{n}.{kind}" for layer in layers for n in (1, 2)), f"ln_f.{kind}"]
    return Network(shape, renames, embedding="wte.weight", is_transposed=True)
