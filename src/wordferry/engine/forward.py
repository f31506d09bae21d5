"""One pass through the encoder or the decoder. `nn/transformer.py` defines what it must compute.

A row is one token. What a row may attend to is a span of a list of slots, and a slot is a row of a cache. So one
kernel serves whole sentences and single steps, and beams share their past without copying it.
"""

from typing import NamedTuple

import numpy as np

from wordferry.engine.frames import Frames, attend_to_frames
from wordferry.engine.spreading import spread
from wordferry.engine.team import multiply
from wordferry.simd.arrays import CACHE_LINE, LANES, Array
from wordferry.simd.attention import compare, mix, rotate, softmax
from wordferry.simd.compile import brief_kernel, inlined, routine
from wordferry.simd.product import ADD, RECTIFY, REPLACE, Matrices, Operand, quantise
from wordferry.simd.vector import exp, fma, full, load, maximum, prefetch, store, total

# What `rows` says of each row: its token and position, and the spans of the slots that it sees.
TOKEN, POSITION, OWN, OWN_END, SOURCE, SOURCE_END = range(6)
SEGMENT = SOURCE  # in an encoder: 1 in the second text of a pair
ROW_FIELDS = 6
ROTARY, TABLE, NEITHER = range(3)
NO_MATRIX = -1
_MOST_FETCHED = 128  # slots; more would push each other out of the cache


class Stack(NamedTuple):
    """The encoder or the decoder. Widths are padded with zeros, heads to a multiple of 16."""

    embedding: Array  # (vocabulary, padded width) int8
    embedding_scales: Array  # (vocabulary,) float32
    norms: Array  # (2 * joins, padded width) float32: each join's gains, then its biases
    # ROTARY: (max_length, 2 * head_size). TABLE: (max_length, padded width), or so many rows for each SEGMENT.
    positions: Array
    position_kind: int
    relative: Array  # (heads or 0, 2 * max_length + 16), by the key's position - the query's + max_length - 1
    max_length: int
    first_matrix: int  # the others follow in the order of their use
    layers: int
    has_cross_attention: bool
    width: int
    heads: int
    head_size: int
    heads_per_key: int
    band: int  # the most slots that a row sees of its own
    is_spread: bool  # see `spreading.py`
    is_centred: bool  # layer norm, not RMS norm
    is_post_norm: bool
    has_embedding_norm: bool
    epsilon: float
    is_gated: bool
    is_plain_relu: bool
    linear: float  # any other activation is x * sigmoid(linear * x + cubic * x ** 3)
    cubic: float
    firsts_only: bool = False  # the last layer leaves only the states of the rows at position 0, and changes `rows`


class Scratch(NamedTuple):
    stream: Array  # (rows, padded width) float32
    wide: Array  # (rows, the most outputs in a layer) float32
    attended: Array  # (rows, heads * head_size) float32
    scores: Array  # (heads, max_length) float32
    counting: Array  # 0, 1, 2, ... for as many slots as the source has
    watched: Array  # (layers * heads * rows, source slots) float32, for the attention to the source; or no rows


@routine
def forward(
    stack: Stack,
    matrices: Matrices,
    scratch: Scratch,
    operand: Operand,
    board: Array,
    rows: Array,
    slots: Array,
    cache: Array,
    memory: Array,
    frames: Frames | None,
    last_matrix: int,
    out: Array,
) -> None:
    """Run the stack, and put the product of its final states and `last_matrix` in `out`.

    With NO_MATRIX the final states are left in `operand`.

    Args:
        board: of the threads that help, see `team.py`.
        rows: (rows, ROW_FIELDS) int32.
        slots: the list that OWN and OWN_END index. The slot at OWN + POSITION is the row's own, and is written here.
        cache: (layers or 1, slots, 2 * key heads * head_size) bfloat16 keys and values. One plane serves all layers
            where no later pass will read it.
        memory: the same for the source, with a plane for each layer.
        frames: in place of `memory`, for rows that all hear one recording.
    """
    count, branches = len(rows), 2 + stack.has_cross_attention
    _embed(stack, rows, scratch.stream)
    for join in range(stack.layers * branches + 1):
        normed = scratch.stream if stack.is_post_norm else scratch.wide
        if join or stack.has_embedding_norm:
            normalise(stack, join, count, scratch.stream, normed)
        round_inputs(stack, normed, count, stack.width, scratch.wide, operand)
        if join == stack.layers * branches:
            break
        layer, branch, matrix = join // branches, join % branches, stack.first_matrix + 2 * join
        is_feed_forward, inner = branch == branches - 1, matrices.places[matrix + 1, 2]
        mode = RECTIFY if is_feed_forward and stack.is_plain_relu else REPLACE
        multiply(board, operand, count, matrices, matrix, scratch.wide, mode)
        if frames is not None and branch == 1:
            attend_to_frames(frames, layer * stack.heads, stack.heads, scratch.wide, count, scratch.attended)
        elif not is_feed_forward:
            is_own = branch == 0
            seen = cache[layer % len(cache)] if is_own else memory[layer]
            if is_own:
                _keep_all(stack, scratch.wide, rows, seen, slots)
                if stack.firsts_only and layer == stack.layers - 1:
                    count = _gather_firsts(scratch, rows)
            _attend(stack, scratch, rows[:count], layer, is_own, seen, slots if is_own else scratch.counting)
        elif not stack.is_plain_relu:
            activate(stack, scratch.wide, count, inner)
        round_inputs(stack, scratch.wide if is_feed_forward else scratch.attended, count, inner, scratch.wide, operand)
        multiply(board, operand, count, matrices, matrix + 1, scratch.stream, ADD)
    if last_matrix != NO_MATRIX:
        multiply(board, operand, count, matrices, last_matrix, out, REPLACE)


@inlined
def round_inputs(stack: Stack, x: Array, rows: int, inputs: int, spare: Array, operand: Operand) -> None:
    """`spare` may be x itself."""
    if stack.is_spread:
        spread(x, rows, inputs, spare)
    quantise(spare if stack.is_spread else x, rows, inputs, operand)


@routine
def _embed(stack: Stack, rows: Array, stream: Array) -> None:
    for row in range(len(rows)):
        token, place = rows[row, TOKEN], np.int64(rows[row, POSITION])
        place += stack.max_length * rows[row, SEGMENT] if len(stack.positions) > stack.max_length else 0
        scale = full(stack.embedding_scales[token])
        for i in range(0, stream.shape[1], LANES):
            position = load(stack.positions, place, i) if stack.position_kind == TABLE else full(0)
            store(stream, row, i, fma(load(stack.embedding, token, i), scale, position))


@routine
def normalise(stack: Stack, join: int, rows: int, stream: Array, out: Array) -> None:
    share = np.float32(1 / stack.width)
    for row in range(rows):
        sums = squares = full(0)
        for i in range(0, stack.width, LANES):
            value = load(stream, row, i)
            sums, squares = sums + value, fma(value, value, squares)
        mean = total(sums) * share if stack.is_centred else np.float32(0)
        variance = max(total(squares) * share - mean * mean, np.float32(0))
        scale = np.float32(1) / np.sqrt(variance + np.float32(stack.epsilon))
        for i in range(0, stack.width, LANES):
            gains, biases = load(stack.norms, 2 * join, i), load(stack.norms, 2 * join + 1, i)
            store(out, row, i, fma((load(stream, row, i) - mean) * scale, gains, biases))


@routine
def _keep_all(stack: Stack, wide: Array, rows: Array, cache: Array, slots: Array) -> None:
    """Each row of `wide` has queries, keys and values. The last two go to its slot."""
    for row in range(len(rows)):
        position = rows[row, POSITION]
        if stack.position_kind == ROTARY:
            rotate(wide, row, stack.heads + stack.heads // stack.heads_per_key, stack.positions, position, 1.0)
        _keep(wide, row, stack.heads * stack.head_size, cache, slots[rows[row, OWN] + position])


@routine
def _gather_firsts(scratch: Scratch, rows: Array) -> int:
    """Move the rows at position 0 to the top, with their streams and queries, and return their number."""
    count = 0
    for row in range(len(rows)):
        if rows[row, POSITION] == 0:
            for field in range(ROW_FIELDS):
                rows[count, field] = rows[row, field]
            for i in range(0, scratch.stream.shape[1], LANES):
                store(scratch.stream, count, i, load(scratch.stream, row, i))
            for i in range(0, scratch.attended.shape[1], LANES):
                store(scratch.wide, count, i, load(scratch.wide, row, i))
            count += 1
    return count


@routine
def _attend(stack: Stack, scratch: Scratch, rows: Array, layer: int, is_own: bool, seen: Array, slots: Array) -> None:
    """Attention from the queries at the start of each row of `wide`, which are already scaled."""
    heads, size, scores, wide = stack.heads, stack.head_size, scratch.scores, scratch.wide
    key_heads = heads // stack.heads_per_key
    span = OWN if is_own else SOURCE
    for row in range(len(rows)):
        end = rows[row, span + 1]
        visible = slots[max(rows[row, span], end - stack.band if is_own else 0) : end]
        # Heads read the cache in an order that the CPU cannot foresee, so the next row's slots are fetched meanwhile.
        after = rows[min(row + 1, len(rows) - 1)]
        coming = slots[after[span] : after[span + 1] if after[span] != rows[row, span] else 0][:_MOST_FETCHED]
        for head in range(heads):
            _prefetch(seen, coming, head, 2 * heads)
            compare(wide, row, head * size, seen, _key_head(stack, head) * size, visible, size, scores, head)
        for head in range(heads):
            if is_own and len(stack.relative):
                first = stack.max_length - (len(visible) if stack.has_cross_attention else 1 + rows[row, POSITION])
                for j in range(0, len(visible), LANES):
                    store(scores, head, j, load(scores, head, j) + load(stack.relative, head, first + j))
            softmax(scores, head, len(visible), 1.0)
        if len(scratch.watched) and not is_own:
            for head in range(heads):
                for j in range(len(visible)):
                    scratch.watched[(layer * heads + head) * len(rows) + row, j] = scores[head, j]
        for head in range(heads):
            _prefetch(seen, coming, heads + head, 2 * heads)
            values = (key_heads + _key_head(stack, head)) * size
            mix(scores[head], seen, values, visible, size, scratch.attended, row, head * size)


@inlined
def _key_head(stack: Stack, head: int) -> int:
    return head if stack.heads_per_key == 1 else head // stack.heads_per_key  # dividing is slow


@inlined
def _prefetch(cache: Array, slots: Array, part: int, parts: int) -> None:
    j = part
    while j < len(slots):  # a range with this step would divide
        for i in range(0, cache.shape[1], CACHE_LINE // 2):
            prefetch(cache, slots[j], i)
        j += parts


@routine
def activate(stack: Stack, wide: Array, rows: int, inner: int) -> None:
    for row in range(rows):
        for i in range(0, inner, LANES):
            x = load(wide, row, i)
            bounded = maximum(x * fma(x * x, stack.cubic, stack.linear), -80)
            value = x / (exp(full(0) - bounded) + 1)
            store(wide, row, i, value * load(wide, row, inner + i) if stack.is_gated else value)


@inlined
def _keep(projected: Array, row: int, column: int, cache: Array, slot: int) -> None:
    """Copy a row's keys and values, which start at `column`, to a slot."""
    for i in range(0, cache.shape[1], LANES):
        store(cache, slot, i, load(projected, row, column + i))


@brief_kernel
def remember(projected: Array, rows: int, memory: Array, first_slot: int) -> None:
    """Copy the encoder's (rows, layers * keys and values) to the slots from `first_slot` on."""
    for layer in range(len(memory)):
        for row in range(rows):
            _keep(projected, row, layer * memory.shape[2], memory[layer], first_slot + row)
