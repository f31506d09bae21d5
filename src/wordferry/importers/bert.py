"""The networks of BERT, RoBERTa, XLM-RoBERTa, DistilBERT and MPNet, with a head for labels if they have one."""

import re
from typing import Any

import numpy as np

from wordferry.core.readers import EncoderArchitecture
from wordferry.core.shape import MAX_LENGTH
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.network import Network, Renames, activation
from wordferry.importers.tensors import Tensors

# The parts of a layer: queries, keys, values, the attention's output and norm, the feed-forward block and its norm.
_BERT = (
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILLED = *(f"attention.{x}_lin" for x in ("q", "k", "v", "out")), "sa_layer_norm", "ffn.lin1", "ffn.lin2"
_LAYERS = {
    "distilbert": ("transformer.layer", (*_DISTILLED, "output_layer_norm")),
    "mpnet": ("encoder.layer", (*(f"attention.attn.{x}" for x in "qkvo"), "attention.LayerNorm", *_BERT[5:])),
}
_ROBERTA = "classifier.dense", "tanh", "classifier.out_proj"
_HEADS = {"bert": ("pooler.dense", "tanh", "classifier"), "distilbert": ("pre_classifier", "relu", "classifier")}
_DISTILLED_NAMES = {"hidden_size": "dim", "intermediate_size": "hidden_dim", "hidden_act": "activation"}
_DISTILLED_NAMES |= {"num_hidden_layers": "n_layers", "num_attention_heads": "n_heads"}
_UNUSED = re.compile(r"(pooler|cls|lm_head|vocab_\w+)\..*|embeddings\.(position|token_type)_ids")
_SEGMENTS = "embeddings.token_type_embeddings.weight"
TYPES = "bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet"


def tidied(tensors: Tensors, kind: str) -> Tensors:
    """Under the names that `network` uses."""
    prefix = re.compile(rf"^(roberta|{kind})\.")
    return {prefix.sub("", x).replace(".gamma", ".weight").replace(".beta", ".bias"): y for x, y in tensors.items()}


def network(checkpoint: Checkpoint, task: str, tensors: Tensors, **head: Any) -> Network:
    """`head` has the architecture's pooling and outputs. Takes from `tensors` what it does not carry over."""
    config, kind = checkpoint.config, checkpoint.config["model_type"]
    config = config | {ours: config[theirs] for ours, theirs in _DISTILLED_NAMES.items() if kind == "distilbert"}
    for setting, usual in ("position_embedding_type", "absolute"), ("is_decoder", False):
        if config.get(setting, usual) != usual:
            raise checkpoint.refusal(setting, config[setting])
    first = 0 if kind in ("bert", "distilbert") else config.get("pad_token_id", 1) + 1
    if config["max_position_embeddings"] - first > MAX_LENGTH:
        raise checkpoint.refusal("max_position_embeddings", config["max_position_embeddings"])
    dense, function, last = _HEADS.get(kind, _ROBERTA) if task == "classify" else ("", "none", "classifier")
    head = {"hidden": function} | head
    shape = EncoderArchitecture(
        vocabulary=config["vocab_size"], width=config["hidden_size"], heads=config["num_attention_heads"],
        feed_forward=config["intermediate_size"], encoder_layers=config["num_hidden_layers"],
        max_length=config["max_position_embeddings"] - first, positions="table", also_relative=kind == "mpnet",
        segments=_SEGMENTS in tensors, norm="layer", norm_position="post", norm_gains=True, biases=True,
        norm_epsilon=config.get("layer_norm_eps", 1e-12), scale_embedding=False,
        activation=activation(checkpoint, "hidden_act", config["hidden_act"]), **head,
    )  # fmt: skip

    renames: Renames = {"encoder.positions": ["embeddings.position_embeddings.weight"]}
    if shape.segments:  # only BERT tells the two texts apart
        renames["encoder.segments"] = [np.resize(tensors.pop(_SEGMENTS)()[: 1 + (kind == "bert")], (2, shape.width))]
    if shape.also_relative:
        renames["encoder.relative_bias"] = ["encoder.relative_attention_bias.weight"]
    (layers, parts), norms = _LAYERS.get(kind, ("encoder.layer", _BERT)), ["embeddings.LayerNorm"]
    linear = ({"hidden": [dense]} if dense else {}) | ({"labels": [last]} if shape.outputs else {})
    linear |= {"dense": ["dense.linear"]} if shape.dense else {}
    for layer in range(shape.encoder_layers):
        *qkv, out, first_norm, ff_in, ff_out, second_norm = (f"{layers}.{layer}.{part}" for part in parts)
        own = {"self_qkv": qkv, "self_out": [out], "ff_in": [ff_in], "ff_out": [ff_out]}
        linear |= {f"encoder.{layer}.{name}": theirs for name, theirs in own.items()}
        norms += first_norm, second_norm
    for name, theirs in linear.items():
        renames |= {name: [f"{x}.weight" for x in theirs], f"{name}_bias": [f"{x}.bias" for x in theirs]}
    renames |= {
        "encoder.norm_gains": [f"{x}.weight" for x in norms],
        "encoder.norm_biases": [f"{x}.bias" for x in norms],
    }
    for name in [name for name in tensors if _UNUSED.fullmatch(name) and not (dense and name.startswith(dense))]:
        del tensors[name]
    defaults = {"dense.linear.bias": np.zeros(shape.dense, np.float32)}
    return Network(shape, renames, defaults, first_position=first, embedding="embeddings.word_embeddings.weight")
