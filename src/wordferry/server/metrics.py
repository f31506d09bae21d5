"""Counts and times for Prometheus. No label ever comes from a client."""

from functools import cache, partial
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from wordferry.server.lanes import Lanes

_BUCKETS = 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100


class Metrics:
    def __init__(self, lanes: Lanes) -> None:
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "wordferry", "registry": self.registry}
        ProcessCollector(registry=self.registry)
        self.characters = Counter("characters", "Characters of texts that were translated.", **ours)
        self.heard_seconds = Counter("heard_seconds", "Seconds of recordings that were transcribed.", **ours)
        self.spoken_characters = Counter("spoken_characters", "Characters of texts that were spoken.", **ours)
        self._requests = cache(Counter("requests", "Requests that have ended.", ["route", "status"], **ours).labels)
        self._seconds = cache(Histogram("request_seconds", "Their times.", ["route"], buckets=_BUCKETS, **ours).labels)
        in_hand = Gauge("requests_in_hand", "Requests that wait or run.", ["lane"], **ours)
        for name, lane in lanes.by_name.items():
            in_hand.labels(name).set_function(partial(getattr, lane, "in_hand"))

    def record(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)
