"""One batch on the engine: its memory, and the `FullState` that the search drives."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wordferry.decoding.beams import Beams
from wordferry.engine.forward import (
    NO_MATRIX,
    OWN,
    OWN_END,
    POSITION,
    ROW_FIELDS,
    SOURCE,
    SOURCE_END,
    TOKEN,
    Scratch,
    Stack,
    remember,
)
from wordferry.engine.frames import Frames
from wordferry.engine.packing import PackedModel
from wordferry.engine.sentences import NO_CHOICE, Sentences, checked, describe, groups, new_scratch
from wordferry.engine.steps import NO_COURSE, Course, branch, run_pass
from wordferry.engine.team import new_board, summon
from wordferry.simd.arrays import WOVEN, Array, aligned

Choice = tuple[bool, Array, Array]  # whether to normalise, and where the best tokens' scores and ids go
_ENCODER_ROWS = 72  # at a time, or twice that if they are narrow, so that they stay in the core's own cache
# An output layer this small stays in that cache too, if only a few rows' logits are there at a time.
_CACHED_WEIGHTS, _OUTPUT_ROWS = 800_000, 12
_USUAL_STEPS = 64  # after a prompt
_NO_ROWS = np.empty((0, ROW_FIELDS), np.int32)


class EngineState:
    """Used for batch after batch, by one thread at a time: fresh memory costs more than a small batch does."""

    _scratch: Scratch
    _rows: Array
    _slots: Array
    _due: Array  # the rows that have not been through the decoder yet
    _frames: Frames | None = None

    def __init__(self, model: PackedModel) -> None:
        self._model, stack = model, model.decoder
        self._max_length, inner = stack.max_length, stack.heads // stack.heads_per_key * stack.head_size
        self._choices = model.tokens[: model.outputs(model.output_matrix)]
        self._real_choices = self._choices[self._choices >= 0]
        self._cache = self._memory = aligned((stack.layers, 0, 2 * inner), WOVEN)
        self._known: Sequence[int] = ()  # a prompt whose keys and values are in the first slots
        self._capacity = self._step = self._used = self._live = self._longest = self._helpers = 0
        self._logits = aligned((0, len(self._choices) + 16), np.float32)
        self._is_output_cached = len(self._choices) * stack.width <= _CACHED_WEIGHTS
        self._encoder_rows = _ENCODER_ROWS * (2 if stack.width <= 128 else 1)
        self._reserve_rows(self._encoder_rows)

    def start(self, sources: Sentences, prefix: Sequence[int], threads: int = 1) -> None:
        """Encode the sources, and leave a row for each that has seen the tokens of `prefix`, or its own prompt."""
        self._helpers, count = threads - 1, len(sources)
        self._reserve_rows(count)
        if self._model.encoder:
            starts, self._used, self._longest = self._encode(sources), 0, max(map(len, sources))
            self._rows[1, :count, SOURCE], self._rows[1, :count, SOURCE_END] = starts[:-1], starts[1:]
            self._rows[1, :count, POSITION] = -1
        else:
            self._read([source[:-1] for source in sources])
        self._begin([[token] * count for token in prefix] or [[source[-1] for source in sources]])

    def _begin(self, steps: Sentences) -> None:
        """Each step has a token for each row."""
        self._step, self._due = 0, _NO_ROWS
        for tokens in steps:
            self.advance(
                self._scratch.counting[: len(tokens)], checked(np.array(tokens, np.int32), self._model.decoder)
            )

    def best(self, k: int, is_normalised: bool = True) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        return self._choose(self._live, k, is_normalised, NO_COURSE)

    def run_ahead(self, beams: Beams, step: int, k: int, is_normalised: bool) -> tuple[int, int]:
        """`best` and `extend`, for one or more steps with `advance` between. Return the last, and its live rows."""
        self._reserve_rows(rows := beams.totals.shape[1])
        progress = np.array([step, self._step, self._used, self._live], np.int64)
        self._choose(rows, k, is_normalised, Course(beams, self._rows, progress))
        step, self._step, self._used, rows = progress.tolist()
        return step, rows

    def _choose(self, rows: int, k: int, is_normalised: bool, course: Course) -> tuple[Array, Array]:
        scores, ids = np.empty((rows, k), np.float32), np.empty((rows, k), np.int32)
        self._reserve_logits(_OUTPUT_ROWS if self._is_output_cached and not self._helpers else rows)
        self._catch_up((is_normalised, scores, ids), course)
        return scores, ids

    def scores(self) -> tuple[Array, Array]:
        """Once for each step, and in place of `best`."""
        model, rows, self._due = self._model, self._due, _NO_ROWS
        self._reserve_logits(len(rows))
        self._forward(model.decoder, rows, self._slots, model.output_matrix, self._logits)
        return self._logits[: len(rows), : len(self._real_choices)], self._real_choices

    def advance(self, parents: NDArray[np.int32], tokens: NDArray[np.int32]) -> None:
        """The new rows' pass waits for the next call, which is usually `best`."""
        count, step = len(parents), self._step
        if len(self._due):
            self._catch_up()
        self._reserve_rows(count)
        if self._used + count > self._cache.shape[1]:
            steps = max(self._longest - step, step // 2) + 4  # a guess at how many are to come
            self._cache = _with_slots(self._cache, self._used + count * steps, keep=self._used)
        if not branch(parents, tokens, step, self._used, self._rows, self._slots, self._max_length):
            raise IndexError(f"The model has only {self._max_length} positions.")
        self._due = self._rows[step & 1, :count]
        self._step, self._used, self._live = step + 1, self._used + count, count

    def logits(self, source: Sequence[int], inputs: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        """The logits after each of the decoder's `inputs`, in blocks of rows, in the order of the model's `tokens`."""
        model, rows = self._model, self._forced(source, inputs)
        for first in range(0, len(rows), self._encoder_rows):
            out = aligned((len(some := rows[first : first + self._encoder_rows]), len(model.tokens)), np.float32)
            self._forward(model.decoder, some, self._scratch.counting, model.vocabulary_matrix, out)
            yield out

    def attention(self, source: Sequence[int], inputs: Sequence[int]) -> NDArray[np.float32]:
        """(layers, heads, len(inputs), len(source)) where the decoder looks after each of its `inputs`."""
        stack, rows = self._model.decoder, self._forced(source, inputs)
        usual, watched = self._scratch, np.empty((stack.layers * stack.heads * len(rows), len(source)), np.float32)
        self._scratch = usual._replace(watched=watched)
        self._forward(stack, rows, usual.counting, NO_MATRIX, self._logits)
        self._scratch = usual
        return watched.reshape(stack.layers, stack.heads, len(rows), -1)

    def _forced(self, source: Sequence[int], inputs: Sequence[int]) -> Array:
        """Encode or read one source, and return the decoder's rows for a whole given target."""
        self._helpers, read = 0, () if self._model.encoder else source
        rows, _ = self._describe([[*read, *inputs]])
        if self._model.encoder:
            self._encode([source])
        else:
            self._read([source])
        rows[:, OWN_END], rows[:, SOURCE], rows[:, SOURCE_END] = rows[:, POSITION] + 1, 0, len(source)
        return rows[len(read) :]

    def _read(self, prompts: Sentences) -> None:
        """Run the decoder over prompts, and describe the last token of each in the odd plane of rows.

        A prompt shares the slots of what it has in common with the one before; and the first, with the last batch's.
        """
        if max(map(len, prompts)) > self._max_length:
            raise IndexError(f"The model has only {self._max_length} positions.")
        known, self._known, self._used = self._known, (), 0  # in case this is interrupted
        earlier, described = np.arange(len(known)), []
        for row, prompt in enumerate(prompts):
            shared, start = _in_common(known, prompt), (2 * row + 1) * self._max_length
            first = self._used if row else shared
            self._used = first + len(prompt) - shared
            earlier, known = np.concatenate([earlier[:shared], np.arange(first, self._used)]), prompt
            self._slots[start : start + len(prompt)] = earlier
            self._rows[1, row, POSITION], self._rows[1, row, OWN] = len(prompt) - 1, start
            described.append(new := np.zeros((len(prompt) - shared, ROW_FIELDS), np.int32))
            new[:, TOKEN], new[:, POSITION], new[:, OWN] = prompt[shared:], range(shared, len(prompt)), start
        rows, self._longest = np.concatenate(described), _USUAL_STEPS
        rows[:, OWN_END] = rows[:, OWN] + rows[:, POSITION] + 1
        checked(rows[:, TOKEN], self._model.decoder)
        slots = self._used + len(prompts) * _USUAL_STEPS
        self._cache = _with_slots(self._cache, slots, keep=len(prompts[0]) - len(described[0]))
        for first in range(0, len(rows), self._encoder_rows):
            some = rows[first : first + self._encoder_rows]
            self._forward(self._model.decoder, some, self._slots, NO_MATRIX, self._logits)
        self._known = prompts[0]

    def _encode(self, sources: Sentences) -> list[int]:
        """Fill the memory, and return the first slot of each sentence, then their number."""
        rows, starts = self._describe(sources)
        self._memory = _with_slots(self._memory, len(rows))
        model = self._model
        assert model.encoder
        for first, group in groups(rows, starts, self._encoder_rows):
            self._forward(model.encoder, group, self._scratch.counting, model.memory_matrix, self._scratch.wide)
            remember(self._scratch.wide, len(group), self._memory, first)
        return starts

    def _describe(self, sentences: Sentences) -> tuple[Array, list[int]]:
        """`describe`, with room for the passes."""
        rows, starts = describe(sentences, self._model.decoder)
        self._reserve_rows(longest := max(map(len, sentences)))
        if len(rows) > len(self._scratch.counting):
            self._scratch = self._scratch._replace(counting=np.arange(2 * len(rows), dtype=np.int32))
        self._cache = _with_slots(self._cache, max(longest, self._encoder_rows), keep=len(self._known))
        return rows, starts

    def _catch_up(self, choice: Choice = NO_CHOICE, course: Course = NO_COURSE) -> None:
        rows, self._due = self._due, _NO_ROWS
        self._forward(self._model.decoder, rows, self._slots, NO_MATRIX, self._logits, choice, course)

    def _forward(
        self,
        stack: Stack,
        rows: Array,
        slots: Array,
        last_matrix: int,
        out: Array,
        choice: Choice = NO_CHOICE,
        course: Course = NO_COURSE,
    ) -> None:
        cache, model = self._cache if stack is self._model.decoder else self._cache[:1], self._model
        matrices, operand, board = model.matrices, self._operand, self._board[: self._helpers]
        if self._helpers:
            summon(board, operand, matrices)
        run_pass(
            stack, matrices, self._scratch, operand, board, rows, slots, cache, self._memory, self._frames,
            last_matrix, out, model.output_matrix, self._choices, *choice, course,
        )  # fmt: skip

    def _reserve_logits(self, rows: int) -> None:
        if rows > len(self._logits):
            self._logits = aligned((rows, self._logits.shape[1]), np.float32)

    def _reserve_rows(self, rows: int) -> None:
        """Make room for a pass of so many rows, and keep the description of those that live."""
        if rows <= self._capacity:
            return
        model, stack, rows = self._model, self._model.decoder, max(rows, self._capacity * 3 // 2)
        counted = max(rows, len(self._scratch.counting) if self._capacity else 0)
        self._scratch, self._operand = new_scratch(stack, model.matrices.places[: model.output_matrix], rows, counted)
        self._board = new_board()
        described, slots = np.zeros((2, rows, ROW_FIELDS), np.int32), np.zeros(2 * rows * self._max_length, np.int32)
        if self._capacity:
            described[:, : self._capacity], slots[: len(self._slots)] = self._rows, self._slots
        self._rows, self._slots, self._capacity = described, slots, rows


def _in_common(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens both start with."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))


def _with_slots(cache: Array, slots: int, keep: int = 0) -> Array:
    """The cache, or a larger one that holds its first `keep` slots."""
    if slots <= cache.shape[1]:
        return cache
    larger = aligned((len(cache), slots, cache.shape[2]), WOVEN)
    larger[:, :keep] = cache[:, :keep]
    return larger
