"""Batching and dropping, with work that waits until it is let go."""

import asyncio
import gc
import threading
from contextlib import closing

from wordferry.backends.batches import PACE
from wordferry.server.lanes import Lane
from wordferry.server.orders import Order


async def until(event):
    assert await asyncio.to_thread(event.wait, 60)


def test_what_waits_is_one_batch_without_the_gone_and_a_fault_fails_alone():
    calls, started, release = [], threading.Event(), threading.Event()

    def work(items):
        calls.append(items)
        started.set()
        release.wait()
        return [10 // item for item in items]

    async def scenario(lane):
        never = asyncio.Event()

        def ask(item, leaving=never.wait):
            return asyncio.ensure_future(lane.run(work, [item], 1, leaving))

        first = ask(1)
        await until(started)
        left = ask(3, lambda: asyncio.sleep(0))
        await asyncio.wait([left])
        rest = [ask(item) for item in (2, 0, 5, 7)]
        await asyncio.sleep(0)
        release.set()
        return await asyncio.gather(first, left, *rest, return_exceptions=True)

    with closing(Lane(1, 1, room=4)) as lane:
        first, left, two, zero, five, surplus = asyncio.run(scenario(lane))
    assert (first, two, five) == ([10], [5], [2]) and isinstance(zero, ZeroDivisionError)
    assert (left.status, surplus.status) == (499, 429) and calls == [[1], [2, 0, 5], [2], [0], [5]]


def test_long_work_stops_at_its_next_batch_once_the_client_has_gone():
    batches, started, release = [], threading.Event(), threading.Event()

    def work(_):
        for number in range(5):
            with PACE.get().turn():
                batches.append(number)
                started.set()
                release.wait()

    async def scenario(lane):
        await asyncio.gather(lane.run(work, [], 1, lambda: until(started)), return_exceptions=True)
        release.set()

    with closing(Lane(1, 1, room=1)) as lane:
        asyncio.run(scenario(lane))
    assert batches == [0]


def test_a_huge_text_puts_off_the_full_collections_that_would_stop_every_lane(monkeypatch):
    usual = gc.get_threshold()
    monkeypatch.setattr(Order, "_plain", lambda *_: gc.get_threshold())
    assert Order(())(["a" * 700_000])[2] > 10**6 and Order(())(["a"]) == usual == gc.get_threshold()
