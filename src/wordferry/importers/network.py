"""Carry a checkpoint's arrays over to the one Transformer, by a family's rename table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.core.errors import ModelError
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.tensors import Tensors
from wordferry.simd.arrays import Array

Renames = dict[str, Sequence[str | Array]]

_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "silu": "silu", "swish": "silu"}
_ACTIVATIONS |= dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), "gelu_tanh")
_SHARED, _OUTPUT = "shared.weight", "lm_head.weight"
_INPUTS = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
# Left in old checkpoints, and never read by transformers either.
_LEFTOVERS = re.compile(
    r".*\.(version|embed_positions\.(weights|_float_tensor)|EncDecAttention\.relative_\w+\.weight"
    r"|attn\.(masked_)?bias|rotary_emb\.inv_freq)"
)


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    renames: Renames  # each of our arrays but the embeddings, as parts to be stacked: their arrays, or given ones
    defaults: Mapping[str, Array] = field(default_factory=dict)  # for arrays that a checkpoint may leave out
    first_position: int = 0  # the row of their position tables
    embedding: str = _SHARED
    is_transposed: bool = False  # their layers' matrices are (inputs, outputs)
    rotates_halves: bool = False  # their rotary positions pair a head's two halves, and ours its neighbours


def activation(checkpoint: Checkpoint, setting: str, name: str) -> Any:
    if name not in _ACTIVATIONS:
        raise checkpoint.refusal(setting, name)
    return _ACTIVATIONS[name]


def carry_over(checkpoint: Checkpoint, network: Network, tensors: Tensors) -> tuple[Architecture, dict[str, Array]]:
    """Every weight but `is_output`. Empties `tensors` as it goes, so that memory holds about one copy."""
    weights = _embeddings(checkpoint, tensors, network.embedding, network.architecture)
    architecture = network.architecture.model_copy(update={"tied_output": "output" not in weights})
    shapes = architecture.weight_shapes()

    def take(name: str, part: str | Array, shape: tuple[int, ...], skip: int) -> Array:
        if not isinstance(part, str):
            return part
        if part in network.defaults and part not in tensors:
            return network.defaults[part]
        if network.is_transposed and len(shape) == 2 and name.count(".") == 2:
            return np.ascontiguousarray(_take(checkpoint, tensors, part, shape[::-1]).T)
        return _take(checkpoint, tensors, part, (shape[0] + skip, *shape[1:]))[skip:]

    for name, parts in network.renames.items():
        (rows, *rest), skip = shapes[name], network.first_position if name.endswith(".positions") else 0
        is_split_qkv = ".self_qkv" in name and len(parts) == 3
        shares = (architecture.heads_per_key, 1, 1) if is_split_qkv else (1,) * len(parts)
        arrays = [take(name, x, (rows * n // sum(shares), *rest), skip) for x, n in zip(parts, shares, strict=True)]
        if is_split_qkv and network.rotates_halves:
            halves = -1, 2, architecture.head_size // 2, *rest
            arrays[:2] = [x.reshape(halves).swapaxes(1, 2).reshape(x.shape) for x in arrays[:2]]
        weights[name] = np.concatenate(arrays) if arrays[1:] else arrays[0]
    if unused := [name for name in tensors if not _LEFTOVERS.fullmatch(name)]:
        raise ModelError(f"{checkpoint.name}: its weight {min(unused)} is not supported. Use another model.")
    return architecture, weights


def _embeddings(checkpoint: Checkpoint, tensors: Tensors, shared: str, architecture: Architecture) -> dict[str, Array]:
    """Checkpoints keep any of the names of a tied table. As in transformers, tables that differ are not tied."""
    shape, has_output = (architecture.vocabulary, architecture.width), architecture.decoder_layers > 0
    names = [name for name in _INPUTS if name in tensors]
    if len(names) == 2:
        tensors.pop(shared, None)
    first, *others = [*names, *([shared] if shared in tensors else [])] or [_OUTPUT]
    if first not in tensors:
        first = shared  # the name to report as missing
    embedding = _take(checkpoint, tensors, first, shape)
    for name in others:
        if not np.array_equal(embedding, _take(checkpoint, tensors, name, shape)):
            raise ModelError(
                f"{checkpoint.name}: {first} differs from {name}, and separate embeddings for the encoder and "
                "the decoder are not supported. Use another model."
            )
    if has_output and (_OUTPUT in tensors or not checkpoint.config.get("tie_word_embeddings", True)):
        output = _take(checkpoint, tensors, _OUTPUT, shape)
        if not np.array_equal(embedding, output):
            return {"embedding": embedding, "output": output}
    return {"embedding": embedding}


def _take(checkpoint: Checkpoint, tensors: Tensors, name: str, shape: tuple[int, ...]) -> Array:
    if name not in tensors:
        raise ModelError(f"{checkpoint.name}: its weights lack {name}. Use a complete copy of the model.")
    array = tensors.pop(name)()
    if array.squeeze().shape != tuple(size for size in shape if size != 1):
        raise ModelError(
            f"{checkpoint.name}: {name} has shape {array.shape}, and config.json implies {shape}. "
            "Use a copy whose files belong together."
        )
    if not np.isfinite([array.min(), array.max()]).all():
        raise ModelError(f"{checkpoint.name}: {name} holds impossible values. Use another copy of the model.")
    return array.reshape(shape)
