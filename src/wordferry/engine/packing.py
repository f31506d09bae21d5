"""Turn a model's float weights into what the kernels read, with few of them in memory at a time."""

from dataclasses import dataclass

import numpy as np

from wordferry.core.architecture import Architecture
from wordferry.core.weights import Weights
from wordferry.engine.forward import NEITHER, ROTARY, TABLE, Stack
from wordferry.engine.keeping import fill_once
from wordferry.engine.spreading import is_spread, spread_weights
from wordferry.simd.arrays import LANES, Array, aligned, round_up
from wordferry.simd.product import BIASES, Matrices, pack, reserve, to_int8
from wordferry.simd.tiles import COLUMNS

_GELU = (8 / np.pi) ** 0.5 * np.array([1, 0.044715])  # the tanh form; the exact one differs far less than int8 does
_SIGMOID_TERMS = {"relu": (1e6, 0.0), "silu": (1.0, 0.0), "gelu": _GELU, "gelu_tanh": _GELU}
_CHUNK = 1024  # rows of a vocabulary's table at a time


@dataclass(frozen=True)
class PackedModel:
    """Read-only once built, so any number of threads may share it."""

    matrices: Matrices
    encoder: Stack | None
    decoder: Stack
    memory_matrix: int  # from the encoder's states to every decoder layer's keys and values
    output_matrix: int  # to the logits of the tokens that a search may choose
    vocabulary_matrix: int  # to those, followed by all the others
    tokens: Array  # the token of each output of `vocabulary_matrix`, -1 for padding

    def outputs(self, matrix: int) -> int:
        return int(self.matrices.places[matrix, 3])


def pack_model(shape: Architecture, weights: Weights) -> PackedModel:
    shapes = _matrix_shapes(shape)
    names = [name for name in shapes if not name.endswith("cross_kv")]
    memory_names = [name for name in shapes if name.endswith("cross_kv")]
    is_output = weights["is_output"]
    groups = np.flatnonzero(is_output), np.flatnonzero(~is_output)
    sizes = [_padded_shape(shape, name, shapes[name]) for name in names]
    memory_rows = _padded_shape(shape, memory_names[0], shapes[memory_names[0]])[0] if memory_names else 0
    sizes += [(rows, shape.width) for rows in (memory_rows * len(memory_names), *map(len, groups))]
    matrices, memory_matrix, output_matrix = reserve(sizes), len(names), len(names) + 1

    (embedding, scales), shift = _new_table(shape), _output_shift(shape, weights)

    def fill() -> None:
        _pack_layers(shape, weights, matrices, names)
        for number, name in enumerate(memory_names):
            pack(matrices, memory_matrix, *_layer_matrix(shape, weights, name), number * memory_rows)
        bias = weights["output_bias"]
        matrices.terms[BIASES, matrices.places[output_matrix, 1] :] = -np.inf  # padding can never be chosen
        for first in range(0, shape.vocabulary, _CHUNK):
            part = slice(first, min(first + _CHUNK, shape.vocabulary))
            embedding[part, : shape.width], scales[part] = quantised = to_int8(rows := weights.rows("embedding", part))
            if shape.norm_gains or not shape.tied_output or is_spread(shape):
                quantised = _rounded(shape, (rows if shape.tied_output else weights.rows("output", part)) * shift)
            values, factors = quantised
            for number, members in enumerate((is_output, ~is_output), output_matrix):
                here, before = members[part], np.count_nonzero(members[:first])
                pack(
                    matrices, number, (values[here], factors[here] * shape.output_scale), bias[part][here], int(before)
                )

    fill_once([*matrices[1:], embedding, scales], fill, shape, weights.cached)
    tokens = np.concatenate([np.pad(group, (0, -len(group) % COLUMNS), constant_values=-1) for group in groups])
    matrices.places[-1] = *matrices.places[output_matrix, :3], len(tokens)

    scales *= np.float32(shape.embedding_scale)
    stacks = {x: _stack(shape, weights, x, embedding, scales, names.index(f"{x}.0.self_qkv")) for x in shape.stacks}
    encoder, decoder = stacks.get("encoder"), stacks["decoder"]
    decoder.norms[-2:, : shape.width] /= shift
    return PackedModel(
        matrices, encoder, decoder, memory_matrix, output_matrix, output_matrix + 1, tokens.astype(np.int32)
    )


def pack_encoder(shape: Architecture, weights: Weights) -> tuple[Matrices, Stack]:
    """For a model without a decoder."""
    shapes = _matrix_shapes(shape)
    matrices = reserve([_padded_shape(shape, name, size) for name, size in shapes.items()])
    embedding, scales = _new_table(shape)

    def fill() -> None:
        _pack_layers(shape, weights, matrices, list(shapes))
        for first in range(0, shape.vocabulary, _CHUNK):
            part = slice(first, min(first + _CHUNK, shape.vocabulary))
            rows = weights.rows("embedding", part)
            scales[part] = np.maximum(rows.max(axis=1, initial=1e-20), -rows.min(axis=1)) / np.float32(127)
            embedding[part, : shape.width] = np.rint(rows / scales[part, None])

    fill_once([*matrices[1:], embedding, scales], fill, shape, weights.cached)
    return matrices, _stack(shape, weights, "encoder", embedding, scales * np.float32(shape.embedding_scale), 0)


def _new_table(shape: Architecture) -> tuple[Array, Array]:
    """For the embeddings, and their scales."""
    return aligned((shape.vocabulary, round_up(shape.width, COLUMNS)), np.int8), np.empty(shape.vocabulary, np.float32)


def _matrix_shapes(shape: Architecture) -> dict[str, tuple[int, ...]]:
    return {name: size for name, size in shape.weight_shapes().items() if name.count(".") == 2 and len(size) == 2}


def _pack_layers(shape: Architecture, weights: Weights, matrices: Matrices, names: list[str]) -> None:
    for number, name in enumerate(names):
        pack(matrices, number, *_layer_matrix(shape, weights, name))


def _output_shift(shape: Architecture, weights: Weights) -> Array:
    """(width,) factors to move from the last norm into the output layer, which leaves their product as it is.

    A few of T5's final gains are over 50 times the rest, and would leave the other channels two or three bits. With the
    square root on each side, the divergence of T5-small from its float form is a sixth of that.
    """
    if not shape.norm_gains:
        return np.ones(shape.width, np.float32)
    gains = np.abs(weights["decoder.norm_gains"][-1])
    return np.sqrt(np.maximum(gains, np.median(gains) / 4 + np.float32(1e-12)))


def _run_length(shape: Architecture, name: str) -> int:
    """A matrix's wide side is made of runs that must each start a vector: heads, or a gate and its partner."""
    return shape.feed_forward if ".ff_" in name else shape.head_size


def _padded_shape(shape: Architecture, name: str, size: tuple[int, ...]) -> tuple[int, int]:
    run = _run_length(shape, name)
    outputs, inputs = size
    return (
        (outputs, inputs // run * round_up(run)) if name.endswith("_out") else (outputs // run * round_up(run), inputs)
    )


def _layer_matrix(shape: Architecture, weights: Weights, name: str) -> tuple[tuple[Array, Array], Array]:
    """A matrix in int8 with its scales, and its bias."""
    matrix, run = weights[name], _run_length(shape, name)
    bias = weights[f"{name}_bias"].copy() if shape.biases else np.zeros(len(matrix), np.float32)
    if name.endswith("_out"):
        return _rounded(shape, _pad_runs(matrix.T, run).T), bias  # padding may change which inputs are a pair
    values, scales = _rounded(shape, matrix)
    if name.endswith(("self_qkv", "cross_query")):
        for terms in scales, bias:
            terms[: shape.heads * shape.head_size] *= shape.attention_scale
    return (_pad_runs(values, run), _pad_runs(scales, run)), _pad_runs(bias, run)


def _rounded(shape: Architecture, matrix: Array) -> tuple[Array, Array]:
    return to_int8(spread_weights(matrix) if is_spread(shape) else matrix)


def _pad_runs(array: Array, run: int) -> Array:
    """Follow every `run` rows with zeros, up to a whole number of vectors."""
    if run % LANES == 0:
        return array
    padded = np.zeros((len(array) // run, round_up(run), *array.shape[1:]), array.dtype)
    padded[:, :run] = array.reshape(-1, run, *array.shape[1:])
    return padded.reshape(-1, *array.shape[1:])


def _stack(
    shape: Architecture, weights: Weights, name: str, embedding: Array, scales: Array, first_matrix: int
) -> Stack:
    present, head_size = shape.stack_shapes(name), round_up(shape.head_size)
    norms = aligned((2 * shape.joins(name), embedding.shape[1]), np.float32)
    norms[0::2, : shape.width] = weights[f"{name}.norm_gains"] if "norm_gains" in present else 1
    norms[1::2, : shape.width] = weights[f"{name}.norm_biases"] if "norm_biases" in present else 0
    if shape.positions == "rotary":
        kind, positions = ROTARY, aligned((shape.max_length, 2 * head_size), np.float32)
        positions.reshape(-1, 2, head_size)[:, :, : shape.head_size] = shape.rotations()
    elif shape.positions != "relative":
        table = weights[f"{name}.positions"] if shape.positions == "table" else shape.sinusoids()
        if "segments" in present:
            table = np.concatenate([table + segment for segment in weights[f"{name}.segments"]])
        kind, positions = TABLE, aligned((len(table), embedding.shape[1]), np.float32)
        positions[:, : shape.width] = table
    else:
        kind, positions = NEITHER, aligned((0, LANES), np.float32)
    relative = aligned((shape.heads * shape.has_relative_bias, 2 * shape.max_length + LANES), np.float32)
    if shape.has_relative_bias:
        relative[:, : 2 * shape.max_length - 1] = weights[f"{name}.relative_bias"][shape.buckets(name)].T
    linear, cubic = map(float, _SIGMOID_TERMS[shape.activation])
    band = min(shape.band * (name == "decoder") or shape.max_length, shape.max_length)
    return Stack(
        *(embedding, scales, norms, positions, kind, relative, shape.max_length),
        *(first_matrix, shape.stacks[name], name == "decoder" and shape.has_encoder, shape.width),
        *(shape.heads, head_size, shape.heads_per_key, band),
        is_spread(shape),
        *(shape.norm == "layer", shape.norm_position == "post", shape.embedding_norm, shape.norm_epsilon),
        *(shape.gated, shape.activation == "relu" and not shape.gated, linear, cubic),
    )
