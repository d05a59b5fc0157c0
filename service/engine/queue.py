"""The bounded queue between requests and the worker. It has no timer: a batch is what is waiting.

Small requests have a lane, and room, of their own; large ones take turns in another, and
history in a third. Each user's jobs leave in the order that they came, one at a time.
"""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from earlyrisk.service.engine.jobs import Job, Request
from earlyrisk.service.errors import BusyError, UnavailableError
from earlyrisk.service.limits import Limits
from earlyrisk.service.stores.contract import UserKey

Lane = Literal["small", "large", "later"]


@dataclass
class Load:
    posts: int = 0
    size: int = 0

    def add(self, posts: int, size: int) -> None:
        self.posts += posts
        self.size += size

    def fits(self, posts: int, size: int, budget: "Load") -> bool:
        """Anything fits an empty load."""
        return not self.posts or (
            self.posts + posts <= budget.posts and self.size + size <= budget.size
        )


# Sizes are bytes of text, about four to a token.
SMALL = Load(32, 10_000)
_SMALL_BATCH = Load(128, 24_000)
_LARGE_BATCH = Load(1_024, 160_000)
FULL = "The queue is full. Nothing was stored; send again shortly."


class Queue:
    def __init__(self, limits: Limits) -> None:
        kept = Load(limits.max_queue_posts // 10, limits.max_queue_bytes // 10)
        rest = Load(limits.max_queue_posts - kept.posts, limits.max_queue_bytes - kept.size)
        self._whole, self._large_room = Load(limits.max_queue_posts, limits.max_queue_bytes), rest
        self._small_room, self._later_room = kept, Load(rest.posts // 2, rest.size // 2)
        self._small_load, self._large_load = Load(), Load()
        self._small: deque[Job] = deque()
        self._large: dict[Request, deque[Job]] = {}
        self._later: dict[Request, deque[Job]] = {}
        self._lines: dict[UserKey, deque[Job]] = {}
        self._changed = threading.Condition()
        self._closed = False
        self._full_for: set[Lane] = set()

    @property
    def load(self) -> Load:
        small, large = self._small_load, self._large_load
        return Load(small.posts + large.posts, small.size + large.size)

    def put(self, request: Request) -> None:
        with self._changed:
            if self._closed:
                raise UnavailableError("The server is stopping; try again.")
            if not self._has_room(request):
                # The refusal of a very large request says nothing about the next.
                if self.load.posts >= request.posts:
                    self._full_for.add(_lane_of(request))
                raise BusyError(FULL)
            self._load_of(request).add(request.posts, request.size)
            if request.task:
                self._large[request] = deque()
            for job in request.jobs:
                line = self._lines.setdefault(job.key, deque())
                line.append(job)
                self._offer(line)
            self._changed.notify()

    def refuse_if_full(self, lane: Lane) -> None:
        """From when a request of that lane finds no room, until any is answered."""
        if lane in self._full_for:
            raise BusyError(FULL)

    def wait(self) -> bool:
        """Block until there is work. False once the queue is closed and drained."""
        with self._changed:
            self._changed.wait_for(lambda: self._small or self._lane() or self._closed)
            return bool(self._small or self._lane())

    def take_small(self) -> list[Job]:
        batch: list[Job] = []
        with self._changed:
            _fill(batch, Load(), self._small, _SMALL_BATCH)
        return batch

    def take_large(self) -> list[Job] | Request:
        """A batch, or a request with a task. One that has had a turn goes to the back."""
        batch: list[Job] = []
        load = Load()
        with self._changed:
            lane = self._lane()
            while lane:
                request, jobs = next(iter(lane.items()))
                if batch and (request.task or not _fits(jobs[0], load, _LARGE_BATCH)):
                    break  # It stays first, or smaller ones could pass it for ever.
                del lane[request]
                if request.task:
                    return request
                _fill(batch, load, jobs, _LARGE_BATCH)
                if jobs:
                    lane[request] = jobs
                    break
        return batch

    def finish(self, jobs: Iterable[Job]) -> None:
        """Let each user's next job go, and answer the requests that are now whole."""
        for job in jobs:
            with self._changed:
                line = self._lines[job.key]
                line.popleft()
                if line:
                    self._offer(line)
                else:
                    del self._lines[job.key]
            job.request.unfinished -= 1
            if not job.request.unfinished:
                self.answer(job.request)

    def answer(self, request: Request) -> None:
        """Its room is freed first, so that the sender's next request finds it."""
        with self._changed:
            self._load_of(request).add(-request.posts, -request.size)
            self._full_for.clear()
        request.resolve()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _has_room(self, request: Request) -> bool:
        wanted = request.posts, request.size
        if is_small(request):
            return self._small_load.fits(*wanted, self._small_room) or self.load.fits(
                *wanted, self._whole
            )
        return self.load.fits(*wanted, self._later_room if request.can_wait else self._large_room)

    def _lane(self) -> dict[Request, deque[Job]]:
        return self._large or self._later

    def _load_of(self, request: Request) -> Load:
        return self._small_load if is_small(request) else self._large_load

    def _offer(self, line: deque[Job]) -> None:
        """A job that holds up a more urgent one of its user's goes ahead of its own request."""
        job = line[0]
        light = len(job.posts) <= SMALL.posts and job.size <= SMALL.size
        if light and any(is_small(each.request) for each in line):
            self._small.append(job)
        else:
            lane = self._later if all(each.request.can_wait for each in line) else self._large
            lane.setdefault(job.request, deque()).append(job)


def _lane_of(request: Request) -> Lane:
    return "small" if is_small(request) else "later" if request.can_wait else "large"


def is_small(request: Request) -> bool:
    light = request.posts <= SMALL.posts and request.size <= SMALL.size
    return light and not (request.task or request.can_wait)


def _fits(job: Job, load: Load, budget: Load) -> bool:
    return job.taken or load.fits(len(job.posts), job.size, budget)


def _fill(batch: list[Job], load: Load, lane: deque[Job], budget: Load) -> None:
    while lane and _fits(lane[0], load, budget):
        job = lane.popleft()
        if not job.taken:  # A job may have been offered more than once.
            job.taken = True
            batch.append(job)
            load.add(len(job.posts), job.size)
