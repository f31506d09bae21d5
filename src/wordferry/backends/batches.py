"""Run any number of sentences on a backend: sort by length, batch, share out among threads, restore the order."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from wordferry.backends.protocol import Backend, Batching, Pair
from wordferry.decoding.search import Hypothesis, Options, Task, search
from wordferry.simd.arrays import Array

Result = TypeVar("Result")
_FEW_ROWS = 12  # so few that reading the weights is the cost: threads then share one batch, and read them once
_TOKENS_PER_ROW = 32  # longer sentences make smaller batches, which bounds the memory of their keys and values


class Pace(NamedTuple):
    """How a caller that shares the machine, such as a server, wants its searches run."""

    workers: int | None = None  # at most
    turn: Callable[[], AbstractContextManager[object]] = nullcontext  # held during each batch; it may wait or raise


PACE: ContextVar[Pace] = ContextVar("pace", default=Pace())  # noqa: B039  it is immutable


def search_all(
    backend: Backend, tasks: Sequence[Task], prefix: Sequence[int], options: Options
) -> Iterator[tuple[int, list[Hypothesis]]]:
    """`search` for any number of tasks. Yields indexes and results while later batches still run."""

    def run(batch: list[int], is_alone: bool) -> list[list[Hypothesis]]:
        some = [tasks[i] for i in batch]
        with backend.decoding([task.source for task in some], prefix, is_alone) as state:
            return search(state, some, options)

    return in_batches(backend, [len(task.source) for task in tasks], run, options.beam)


def in_batches(
    backend: Batching,
    lengths: Sequence[int],
    run: Callable[[list[int], bool], list[Result]],
    rows: int = 1,
    tokens_per_row: int = _TOKENS_PER_ROW,
) -> Iterator[tuple[int, Result]]:
    """Each index with its result, for items of so many `rows`. `run` takes indexes, and `is_alone`."""
    pace = PACE.get()
    workers = min(pace.workers or backend.workers, backend.workers)

    def in_turn(batch: list[int], is_alone: bool = False) -> list[Result]:
        with pace.turn():
            return run(batch, is_alone)

    if len(lengths) == 1 or 0 < len(lengths) * rows <= min(_FEW_ROWS, backend.batch_rows):
        yield from enumerate(in_turn(list(range(len(lengths))), is_alone=True))
        return
    batches = _batches(lengths, backend.batch_rows // rows, workers, tokens_per_row)
    yield from zip(chain(*batches), chain.from_iterable(_map(in_turn, batches, workers)), strict=True)


def force_all(backend: Backend, pairs: Sequence[Pair], prefix: Sequence[int]) -> tuple[float, int]:
    """`Backend.force` for any number of pairs."""
    batches = _batches([len(target) for _, target in pairs], backend.batch_rows // 4, backend.workers)
    results = list(_map(lambda batch: backend.force([pairs[i] for i in batch], prefix), batches, backend.workers))
    return sum(total for total, _ in results), sum(correct for _, correct in results)


def force_one_by_one(backend: Backend, pairs: Sequence[Pair], prefix: Sequence[int]) -> tuple[float, int]:
    """`Backend.force`, from `Backend.distributions`."""
    total, correct = 0.0, 0
    for pair in pairs:
        found = backend.distributions(pair, prefix)
        right = found[range(len(found)), pair[1]]
        total += float(np.log(right.clip(1e-37)).sum())
        correct += int((right == found.max(axis=1)).sum())
    return total, correct


def watch_all(backend: Backend, pairs: Sequence[Pair], prefix: Sequence[int]) -> Iterator[tuple[int, Array]]:
    """`Backend.attention` for any number of pairs, with their indexes, in no fixed order."""
    most = 64 * backend.workers  # at a time, as the results are large
    for group in _batches([max(map(len, pair)) for pair in pairs], most, 1):
        batches = [group[first :: backend.workers] for first in range(min(backend.workers, len(group)))]
        found = _map(lambda batch: backend.attention([pairs[i] for i in batch], prefix), batches, backend.workers)
        yield from zip(chain(*batches), chain.from_iterable(found), strict=True)


def _batches(lengths: Sequence[int], most: int, workers: int, tokens_per_row: int = _TOKENS_PER_ROW) -> list[list[int]]:
    """Longest first, so that the threads end together on short batches, of which each has as many."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    batches: list[list[int]] = []
    start = 0
    while left := len(order) - start:
        count = -(-left // max(1, min(most, most * tokens_per_row // lengths[order[start]])))
        size = -(-left // (count + -(len(batches) + count) % workers))
        batches.append(order[start : start + size])
        start += size
    return batches


def _map(run: Callable[[list[int]], Result], batches: list[list[int]], workers: int) -> Iterator[Result]:
    if min(workers, len(batches)) <= 1 or not threading.main_thread().is_alive():  # pools close when it ends
        yield from map(run, batches)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(run, batches)  # cancels the rest if one fails or the user interrupts
