"""Whisper on the engine. Its encoder's 1,500 frames go through each layer in blocks, which threads share out."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from wordferry.core.speech import WhisperArchitecture
from wordferry.core.weights import Weights
from wordferry.engine.forward import POSITION, Scratch, Stack, activate, normalise, round_inputs
from wordferry.engine.frames import (
    Frames,
    attend_to_frames,
    for_another_thread,
    new_frames,
    new_packing_room,
    pack_head,
)
from wordferry.engine.packing import PackedModel
from wordferry.engine.sentences import new_scratch
from wordferry.engine.state import EngineState
from wordferry.simd.arrays import Array, aligned
from wordferry.simd.compile import inlined, kernel
from wordferry.simd.product import ADD, REPLACE, Matrices, Operand, multiply_part, pack, quantise, reserve, to_int8

_ROWS = 96
_USUAL_STEPS = 64


def pack_convolutions(shape: WhisperArchitecture, weights: Weights) -> Matrices:
    matrices = reserve([(shape.width, 3 * shape.bands), (shape.width, 3 * shape.width)])
    for number, name in enumerate(("conv1", "conv2")):
        pack(matrices, number, to_int8(weights[name]), weights[f"{name}_bias"])
    return matrices


class _Room(NamedTuple):
    """One thread's."""

    scratch: Scratch
    operand: Operand
    frames: Frames
    packing: tuple[Array, Array]


class HearingState(EngineState):
    """For one recording at a time."""

    def __init__(self, model: PackedModel, convolutions: Matrices) -> None:
        super().__init__(model)
        assert model.encoder
        self._stack, self._convolutions, stack = model.encoder, convolutions, model.encoder
        self._frames = new_frames(model.decoder.layers * stack.heads, stack.max_length, stack.head_size)
        self._stream = aligned((stack.max_length, stack.embedding.shape[1]), np.float32)
        self._projected = aligned((stack.max_length, model.outputs(0) + 16), np.float32)
        self._rooms: list[_Room] = []

    def start(self, sources: Sequence[Any], prefix: Sequence[int], threads: int = 1) -> None:
        """The one source is (2 * max_length, bands) features."""
        with ThreadPoolExecutor(threads) as pool:
            self._listen(sources[0], threads, pool)
        self._helpers, self._used, self._longest, self._rows[1, 0, POSITION] = threads - 1, 0, _USUAL_STEPS, -1
        self._begin([[token] for token in prefix])

    def _listen(self, features: Array, threads: int, pool: ThreadPoolExecutor) -> None:
        """The encoder's keys and values use the first planes, which the decoder's later replace."""
        stack, matrices, frames = self._stack, self._model.matrices, self._frames
        assert frames and len(features) == 2 * stack.max_length
        while len(self._rooms) < threads:
            places = np.vstack([matrices.places[: self._model.memory_matrix], self._convolutions.places])
            room = *new_scratch(stack, places, 2 * _ROWS + 1, 0), for_another_thread(frames), new_packing_room(frames)
            self._rooms.append(_Room(*room))

        def share(work: Callable[[_Room, int], object], items: range) -> None:
            rest = iter(items)
            list(pool.map(lambda room: [work(room, item) for item in rest], self._rooms[:threads]))

        def through(layer: int) -> None:
            def block(room: _Room, top: int) -> None:
                stream, projected = self._stream[top : top + _ROWS], self._projected[top : top + _ROWS]
                _layer(stack, matrices, room.scratch, room.operand, room.frames, layer, stream, projected)

            share(block, range(0, stack.max_length, _ROWS))

        def pack_heads(first_plane: int, key: int) -> None:
            def head(room: _Room, number: int) -> None:
                column = key + number * stack.head_size
                pack_head(frames, first_plane + number, self._projected, column, column + inner, *room.packing)

            share(head, range(stack.heads))

        def remember(room: _Room, top: int) -> None:
            _project(stack, part, room.scratch, room.operand, self._stream[top : top + _ROWS], self._projected[top:])

        inner = stack.heads * stack.head_size
        share(lambda room, top: self._convolve(room, features, top), range(0, stack.max_length, _ROWS))
        for layer in range(stack.layers + 1):
            through(layer)
            if layer < stack.layers:
                pack_heads(0, inner)
        line, column, inputs, _ = matrices.places[self._model.memory_matrix].tolist()
        for layer in range(self._model.decoder.layers):  # each has its part of the one matrix
            place = line + layer * 2 * inner * inputs // matrices.packed.shape[1], column + layer * 2 * inner
            part = matrices._replace(places=np.array([[*place, inputs, 2 * inner]]))
            share(remember, range(0, stack.max_length, _ROWS))
            pack_heads(layer * stack.heads, 0)

    def _convolve(self, room: _Room, features: Array, top: int) -> None:
        """Fill a block of the stream. Beyond the ends of either convolution's input there are zeros."""

        def convolved(number: int, x: Array, stride: int) -> Array:
            side_by_side = np.hstack([x[i : len(x) - 2 + i : stride] for i in range(3)])
            x = np.pad(side_by_side, ((0, 0), (0, -side_by_side.shape[1] % 16)))
            _convolution(self._stack, self._convolutions, number, x, room.operand, room.scratch.wide)
            return room.scratch.wide[: len(x), :width]

        width, end = self._stack.width, min(top + _ROWS, len(self._stream))
        first = convolved(0, np.pad(features, ((2, 1), (0, 0)))[2 * top : 2 * end + 3].astype(np.float32), 1)
        first[: top == 0] = 0
        self._stream[top:end, :width] = convolved(1, first, 2) + self._stack.positions[top:end, :width]


@inlined
def _product(operand: Operand, rows: int, matrices: Matrices, matrix: int, out: Array, mode: int) -> None:
    multiply_part(operand, rows, matrices, matrix, out, mode, np.int64(0), np.int64(1))


@kernel
def _convolution(stack: Stack, matrices: Matrices, matrix: int, x: Array, operand: Operand, out: Array) -> None:
    quantise(x, len(x), x.shape[1], operand)
    _product(operand, len(x), matrices, matrix, out, REPLACE)
    activate(stack, out, len(x), stack.width)


@kernel
def _layer(
    stack: Stack,
    matrices: Matrices,
    scratch: Scratch,
    operand: Operand,
    frames: Frames,
    layer: int,
    stream: Array,
    projected: Array,
) -> None:
    """For a block of rows: the layer before from its attention on, and then this one's queries, keys and values."""
    count, wide, matrix = len(stream), scratch.wide, stack.first_matrix + 4 * layer
    if layer:
        attend_to_frames(frames, np.int64(0), stack.heads, projected, count, scratch.attended)
        round_inputs(stack, scratch.attended, count, scratch.attended.shape[1], wide, operand)
        _product(operand, count, matrices, matrix - 3, stream, ADD)
        normalise(stack, 2 * layer - 1, count, stream, wide)
        round_inputs(stack, wide, count, stack.width, wide, operand)
        _product(operand, count, matrices, matrix - 2, wide, REPLACE)
        activate(stack, wide, count, matrices.places[matrix - 1, 2])
        round_inputs(stack, wide, count, matrices.places[matrix - 1, 2], wide, operand)
        _product(operand, count, matrices, matrix - 1, stream, ADD)
    if layer < stack.layers:
        normalise(stack, 2 * layer, count, stream, wide)
        round_inputs(stack, wide, count, stack.width, wide, operand)
        _product(operand, count, matrices, matrix, projected, REPLACE)


@kernel
def _project(stack: Stack, matrices: Matrices, scratch: Scratch, operand: Operand, stream: Array, out: Array) -> None:
    """The encoder's last states, through the one matrix."""
    normalise(stack, 2 * stack.layers, len(stream), stream, scratch.wide)
    round_inputs(stack, scratch.wide, len(stream), stack.width, scratch.wide, operand)
    _product(operand, len(stream), matrices, np.int64(0), out, REPLACE)
