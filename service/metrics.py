"""Prometheus metrics. No label holds a user, a cohort or a path."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from time import perf_counter
from typing import Any, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from earlyrisk.service.schema import DetectorInfo, Outcome

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_SCORES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"earlyrisk_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"earlyrisk_{name}", meaning, labels, registry=registry)

        def histogram(
            name: str, meaning: str, buckets: tuple[float, ...], *labels: str
        ) -> Histogram:
            return Histogram(
                f"earlyrisk_{name}", meaning, labels, registry=registry, buckets=buckets
            )

        self.requests = counter("requests", "Requests answered.", "method", "route", "status")
        self.request_seconds = histogram("request_seconds", "Time to answer.", _SECONDS, "route")
        self.small_seconds = histogram(
            "small_request_seconds", "Time to judge a small request, with its wait.", _SECONDS
        )
        self.stage_seconds = histogram("stage_seconds", "Time in each stage.", _SECONDS, "stage")
        self.batch_posts = histogram("batch_posts", "Posts in a batch.", (1, 4, 16, 64, 256, 1024))
        self.queue_posts = gauge("queue_posts", "Posts accepted and not yet answered.")
        self.queue_bytes = gauge("queue_bytes", "Their text, in bytes.")
        self.posts = counter("posts", "New live posts committed.")
        self.changes = counter("changes", "Backfilled, edited and deleted posts.", "kind")
        self.reviews = counter("reviews", "Alerts reviewed.", "detector", "outcome")
        self.repeats = counter("repeated_posts", "Posts answered from the store, by their id.")
        self.conflicts = counter("commit_conflicts", "Commits that lost a race, and were redone.")
        self.classified = counter("classified_posts", "Texts classified.", "label")
        self.alerts = counter("alerts", "Alerts raised.", "detector")
        self.scores = histogram("score", "Scores after live posts.", _SCORES, "detector")
        self.model_info = gauge(
            "model_info", "The detectors served.", "detector", "model", "encoder", "selection"
        )
        self.queue_limit = gauge("queue_limit_posts", "The most that the queue takes.")
        self.store_up = gauge("store_up", "Whether the store answers.")
        self.store_used = gauge("store_used_bytes", "Of the store's fullest node.")
        self.store_limit = gauge("store_limit_bytes", "At which that node is full.")
        self._stages = cache(self.stage_seconds.labels)
        self._timed = 0.0

    def serving(self, detector: DetectorInfo) -> None:
        """Its counters start at 0, so that Prometheus sees their first rise."""
        name = detector.name
        self.model_info.labels(name, detector.model, detector.encoder, detector.selection).set(1)
        self.alerts.labels(name)
        self.requests.labels("GET", "/v1/alerts", 200)
        for outcome in get_args(Outcome):
            self.reviews.labels(name, outcome)
        for kind in ("backfill", "edit", "deletion"):
            self.changes.labels(kind)

    def time_small(self, answer: Future[Any], arrived: float) -> None:
        """Its route's time would mix it with rounds and backfill, which may take minutes."""
        answer.add_done_callback(lambda _: self.small_seconds.observe(perf_counter() - arrived))

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time one of the worker's stages, less those of other batches that ran in its pauses."""
        start, timed_before = perf_counter(), self._timed
        try:
            yield
        finally:
            own = perf_counter() - start - (self._timed - timed_before)
            self._timed += own
            self._stages(name).observe(own)
