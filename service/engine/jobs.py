"""A request's posts, cut into jobs: one for each user, which commits whole or not at all."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from earlyrisk.model.corpus import Post
from earlyrisk.service.stores.contract import UserKey


class Request:
    """Work that is waited for: posts for a `handler`, or a `task` that needs the models.

    A handler settles jobs in batches, which may hold those of several requests. One that
    `can_wait` is taken only when no other large one is there.
    """

    def __init__(
        self,
        cohort: str = "",
        posts: Sequence[tuple[str, Post]] = (),
        *,
        handler: Callable[[Sequence["Job"]], None] | None = None,
        task: Callable[[], Any] | None = None,
        can_wait: bool = False,
    ) -> None:
        by_user: dict[str, dict[int, Post]] = defaultdict(dict)
        for item, (user, post) in enumerate(posts):
            by_user[user][item] = post
        self.jobs = [Job(self, UserKey(cohort, user), own) for user, own in by_user.items()]
        self.handler, self.task, self.can_wait = handler, task, can_wait
        self.posts = max(1, len(posts))
        self.size = sum(job.size for job in self.jobs)
        self.arrived = perf_counter()
        self.answers: list[Sequence[Any]] = [()] * len(posts)
        self.outcome: Any = None
        self.error: BaseException | None = None
        self.unfinished = len(self.jobs)
        self.future: Future[Any] = Future()
        self.future.set_running_or_notify_cancel()  # So that no waiter can cancel it.

    def resolve(self) -> None:
        self.jobs = []  # Frees the posts at once, with no cycle left for the collector.
        if self.error:
            self.future.set_exception(self.error)
        elif self.task:
            self.future.set_result(self.outcome)
        else:
            self.future.set_result([each for own in self.answers for each in own])


@dataclass(eq=False)
class Job:
    request: Request
    key: UserKey
    posts: dict[int, Post]
    """By their position in the request."""
    size: int = field(init=False)
    taken: bool = False
    settled: bool = False

    def __post_init__(self) -> None:
        self.size = sum(len(post.content.encode()) for post in self.posts.values())

    def answer(self, answers: Mapping[int, Sequence[Any]]) -> None:
        for item, own in answers.items():
            self.request.answers[item] = own
        self.settled = True

    def fail(self, error: BaseException) -> None:
        self.request.error = self.request.error or error
        self.settled = True
