"""The whole service with no HTTP: detectors over a store. Any thread may call it."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from importlib.metadata import version
from typing import Any, Self

from earlyrisk.model.corpus import Post
from earlyrisk.model.decision import Classification, Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.posts.classifier import Classifier
from earlyrisk.model.spec import refuse_duplicates
from earlyrisk.service.engine import changes, explaining, reviews
from earlyrisk.service.engine.archive import Archive
from earlyrisk.service.engine.classifying import Classifying
from earlyrisk.service.engine.held import with_user
from earlyrisk.service.engine.jobs import Request
from earlyrisk.service.engine.judge import Judge
from earlyrisk.service.engine.queue import Lane, Queue, is_small
from earlyrisk.service.engine.reader import Reader
from earlyrisk.service.engine.worker import Worker
from earlyrisk.service.errors import InvalidError, NotFoundError, UnavailableError
from earlyrisk.service.limits import Limits
from earlyrisk.service.metrics import Metrics
from earlyrisk.service.schema import Alert, Attributions, DetectorInfo, Info, NewReview
from earlyrisk.service.stores.contract import Store, UserKey


class Engine:
    """Use it in a `with` block. Leaving it finishes the work accepted, then closes the store."""

    def __init__(
        self,
        detectors: Sequence[Detector],
        store: Store,
        limits: Limits | None = None,
        classifier: Classifier | None = None,
    ) -> None:
        refuse_duplicates(detector.name for detector in detectors)
        self.store, self.limits = store, limits or Limits()
        self.reader, self.metrics = Reader(detectors, store), Metrics()
        device = detectors[0].model.device
        described = [_describe(detector) for detector in detectors]
        self.info = Info(
            version("earlyrisk"),
            str(device.place),
            device.precision,
            store.kind,
            self.limits,
            described,
            classifier.fingerprint if classifier else None,
            store.durability,
        )
        self.archive = Archive(store, device, [detector.model for detector in detectors])
        self._queue = Queue(self.limits)
        judge = partial(Judge, detectors, store, self.archive, self.metrics)
        self._adding, self._deleting = judge(changes.adding), judge(changes.deleting)
        self._backfilling = judge(partial(changes.adding, kind="backfill"))
        self._editing = judge(partial(changes.editing, detectors=detectors))
        self._rescoring = judge(changes.rescoring)
        self._classifying = Classifying(classifier, self.metrics) if classifier else None
        self._worker = Worker(self._queue, self.metrics)
        self.metrics.queue_posts.set_function(lambda: self._queue.load.posts)
        self.metrics.queue_bytes.set_function(lambda: self._queue.load.size)
        self.metrics.queue_limit.set(self.limits.max_queue_posts)
        for each in described:
            self.metrics.serving(each)

    def __enter__(self) -> Self:
        self.archive.save()
        self._worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.close()
        self._worker.join()
        self.store.close()

    @property
    def alive(self) -> bool:
        return self._worker.is_alive()

    def submit(
        self, cohort: str, posts: Sequence[tuple[str, Post]], *, backfill: bool = False
    ) -> Future[list[Decision]]:
        """Queue `(user, post)` pairs. The decisions come in their order, after the commit."""
        self._refuse_long(len(post.text) + len(post.title) for _, post in posts)
        handler = self._backfilling if backfill else self._adding
        request = Request(cohort, posts, handler=handler, can_wait=backfill)
        if len(request.jobs) > 1:
            changes.refuse_conflicts(self.store, request.jobs)
        return self._queued(request)

    def edit(self, key: UserKey, post: Post) -> Future[list[Decision]]:
        """Replace the post with this one's id. Follow it with `store.sweep`."""
        self._refuse_long([len(post.text) + len(post.title)])
        return self._queued(Request(key.cohort, [(key.user, post)], handler=self._editing))

    def delete(self, key: UserKey, post_id: str) -> Future[list[Decision]]:
        """Follow it with `store.sweep`."""
        posts = [(key.user, Post("", id=post_id))]
        return self._queued(Request(key.cohort, posts, handler=self._deleting))

    def rescore(self, cohort: str, users: Sequence[str]) -> Future[list[Decision]]:
        """Rebuild these users' stale sets from their whole histories. It decides nothing."""
        posts = [(user, Post("")) for user in users]
        return self._queued(Request(cohort, posts, handler=self._rescoring, can_wait=True))

    def review(self, key: UserKey, alert_id: str, given: NewReview) -> Alert:
        work = partial(reviews.review, alert_id=alert_id, given=given)
        alert, closed = with_user(self.store, key, work)
        self.metrics.reviews.labels(alert.detector, given.outcome).inc(closed)
        if given.amend:
            self.store.sweep()
        return alert

    def classify(self, texts: Sequence[str]) -> Future[list[Classification]]:
        if self._classifying is None:
            raise NotFoundError("This server has no post classifier; start it with --post-model.")
        self._refuse_long(map(len, texts))
        return self._queued(self._classifying.request(texts))

    def explain(
        self, key: UserKey, seq: int | None, detector: str | None = None
    ) -> Future[Attributions]:
        """The decision on a post or, with no `seq`, the present score."""
        work = partial(explaining.attributions, archive=self.archive, seq=seq, name=detector)
        return self.run(partial(with_user, self.store, key, work))

    def run(self, task: Callable[[], Any]) -> Future[Any]:
        """On the thread that owns the models."""
        return self._queued(Request(task=task))

    def erase(self, cohort: str, user: str | None = None) -> None:
        """A user, or a whole cohort."""
        self.store.erase(cohort, user)
        self.store.sweep()

    def check_store(self) -> None:
        """Raise if it is down, and bring its metrics up to date."""
        try:
            used, limit = self.store.usage()
        except UnavailableError:
            self.metrics.store_up.set(0)
            raise
        self.metrics.store_up.set(1)
        self.metrics.store_used.set(used)
        self.metrics.store_limit.set(limit)

    def refuse_if_full(self, lane: Lane) -> None:
        """Before the work of reading a request."""
        self._queue.refuse_if_full(lane)

    def _queued(self, request: Request) -> Future[Any]:
        if request.jobs or request.task:
            self._queue.put(request)
            if is_small(request):
                self.metrics.time_small(request.future, request.arrived)
        else:
            request.resolve()
        return request.future

    def _refuse_long(self, lengths: Iterable[int]) -> None:
        for item, length in enumerate(lengths):
            if length > self.limits.max_post_chars:
                raise InvalidError(
                    f"item {item}, text: {length} characters, and the limit is "
                    f"{self.limits.max_post_chars}. Split the post, or raise --max-post-chars."
                )


def _describe(detector: Detector) -> DetectorInfo:
    model, policy = detector.model, detector.policy
    return DetectorInfo(
        name=detector.name,
        encoder=model.config.encoder,
        k=model.config.k,
        selection=detector.selection.name,
        threshold=policy.threshold(1),
        consecutive=policy.memory,
        model=model.fingerprint,
    )
