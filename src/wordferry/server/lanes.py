"""Share the cores among requests.

Requests wait in lanes by their size, so none waits for a far longer one. A thread that is free takes the oldest of its
lane, with all that are like it, as one batch: nothing waits for a batch to fill. Work stops between two batches of the
search once its clients have gone.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from wordferry.backends.batches import PACE, Pace
from wordferry.server.limits import Limits, busy, gone

Work = Callable[..., list[Any]]  # from a list of items to a result for each, whatever the others are
SHORT, MEDIUM = 1000, 20_000  # characters of a request
_SHORT_SPEECH = 30  # seconds
_BATCH = 2000  # characters


@dataclass(eq=False)
class _Job:
    work: Work
    items: Sequence[Any]
    size: int
    future: asyncio.Future[list[Any]]


class Lanes:
    def __init__(self, cores: int, limits: Limits) -> None:
        self.by_name = {
            "short": Lane(cores, 1, limits.queue),
            "medium": Lane(2, cores, limits.queue),
            "long": Lane(2, cores, limits.long_queue),
            "short_speech": Lane(2, cores, limits.speech_queue),
            "long_speech": Lane(1, cores, limits.speech_queue),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for lane in self.by_name.values():
            lane.close()

    def lane_for(self, size: int) -> "Lane":
        return self.by_name["short" if size <= SHORT else "medium" if size <= MEDIUM else "long"]

    def speech_lane_for(self, seconds: float) -> "Lane":
        return self.by_name["short_speech" if seconds <= _SHORT_SPEECH else "long_speech"]


class Lane:
    """Each of its `threads` may spread a search over so many `cores`. `in_hand` counts what waits or runs."""

    def __init__(self, threads: int, cores: int, room: int) -> None:
        self.in_hand, self._cores, self._room = 0, cores, room
        self._waiting: list[_Job] = []
        self._arrival, self._is_closed = threading.Condition(), False
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        with self._arrival:
            self._is_closed = True
            self._arrival.notify_all()
        for thread in self._threads:
            thread.join()

    async def run(
        self, work: Work, items: Sequence[Any], size: int, leaving: Callable[[], Awaitable[Any]]
    ) -> list[Any]:
        """`work(items)`. Requests with equal `work` may share a call. `leaving` returns once the client has gone."""
        if self.in_hand >= self._room:
            raise busy()
        job = _Job(work, items, size, asyncio.get_running_loop().create_future())
        with self._arrival:
            self._waiting.append(job)
            self._arrival.notify()
        watch = asyncio.ensure_future(leaving())
        watch.add_done_callback(lambda _: _settle(job, gone()))
        self.in_hand += 1
        try:
            return await job.future
        except BaseException:
            with self._arrival, suppress(ValueError):
                self._waiting.remove(job)
            raise
        finally:
            self.in_hand -= 1
            watch.cancel()

    def _serve(self) -> None:
        while not self._is_closed:
            self._answer(self._next_batch())

    def _next_batch(self) -> list[_Job]:
        jobs: list[_Job] = []
        with self._arrival:
            self._arrival.wait_for(lambda: self._waiting or self._is_closed)
            rest, size = [], 0
            for job in self._waiting:
                if not jobs or (size + job.size <= _BATCH and job.work == jobs[0].work):
                    jobs.append(job)
                    size += job.size
                else:
                    rest.append(job)
            self._waiting = rest
        return jobs

    def _answer(self, jobs: list[_Job]) -> None:
        @contextmanager
        def turn() -> Iterator[None]:
            if all(job.future.done() for job in jobs):
                raise gone()
            yield

        def deliver() -> None:
            for job, outcome in zip(jobs, outcomes, strict=True):
                _settle(job, outcome)

        if jobs:
            token = PACE.set(Pace(self._cores, turn))
            outcomes = _outcomes(jobs)
            PACE.reset(token)
            with suppress(RuntimeError):  # the loop has closed, after a second Ctrl-C
                jobs[0].future.get_loop().call_soon_threadsafe(deliver)


def _settle(job: _Job, outcome: list[Any] | Exception) -> None:
    if job.future.done():
        return
    if isinstance(outcome, Exception):
        job.future.set_exception(outcome)
    else:
        job.future.set_result(outcome)


def _outcomes(jobs: list[_Job]) -> list[list[Any] | Exception]:
    """If a batch fails, each job is tried alone, so that only the one at fault fails."""
    try:
        results = iter(jobs[0].work([item for job in jobs for item in job.items]))
    except BaseException as error:  # a library's panic in Rust is no Exception
        if len(jobs) > 1:
            return [outcome for job in jobs for outcome in _outcomes([job])]
        return [error if isinstance(error, Exception) else RuntimeError().with_traceback(error.__traceback__)]
    return [[next(results) for _ in job.items] for job in jobs]
