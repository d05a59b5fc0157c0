"""The whole service with no HTTP: detectors over a store. Any thread may call it."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from importlib.metadata import version
from typing import Any, Self

from earlyrisk.model.corpus import Post
from earlyrisk.model.decision import Classification, Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.posts.classifier import Classifier
from earlyrisk.model.spec import refuse_duplicates
from earlyrisk.service.engine import explaining, repeats
from earlyrisk.service.engine.classifying import Classifying
from earlyrisk.service.engine.jobs import Request
from earlyrisk.service.engine.judge import Judge
from earlyrisk.service.engine.queue import Queue
from earlyrisk.service.engine.reader import Reader
from earlyrisk.service.engine.worker import Worker
from earlyrisk.service.errors import InvalidError, NotFoundError
from earlyrisk.service.limits import Limits
from earlyrisk.service.metrics import Metrics
from earlyrisk.service.schema import Attributions, DetectorInfo, Info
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
        )
        self._models = {detector.model.fingerprint: detector.model for detector in detectors}
        self._queue = Queue(self.limits)
        self._judge = Judge(detectors, store, self.metrics)
        self._classifying = Classifying(classifier, self.metrics) if classifier else None
        self._worker = Worker(self._queue, self.metrics)
        self.metrics.queue_posts.set_function(lambda: self._queue.load.posts)
        self.metrics.queue_bytes.set_function(lambda: self._queue.load.size)
        for each in described:
            self.metrics.model_info.labels(each.name, each.model, each.encoder, each.selection).set(
                1
            )
            self.metrics.alerts.labels(each.name)

    def __enter__(self) -> Self:
        self._worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.close()
        self._worker.join()
        self.store.close()

    @property
    def alive(self) -> bool:
        return self._worker.is_alive()

    def submit(self, cohort: str, posts: Sequence[tuple[str, Post]]) -> Future[list[Decision]]:
        """Queue `(user, post)` pairs. The decisions come in their order, after the commit."""
        self._refuse_long(len(post.text) + len(post.title) for _, post in posts)
        request = Request(cohort, posts, handler=self._judge)
        if len(request.jobs) > 1:
            self._refuse_conflicts(request)
        return self._queued(request)

    def classify(self, texts: Sequence[str]) -> Future[list[Classification]]:
        if self._classifying is None:
            raise NotFoundError("This server has no post classifier; start it with --post-model.")
        self._refuse_long(map(len, texts))
        return self._queued(self._classifying.request(texts))

    def explain(self, key: UserKey, seq: int, detector: str | None = None) -> Future[Attributions]:
        task = partial(explaining.attributions, self.reader, self._models, key, seq, detector)
        return self._queued(Request(task=task))

    def erase_user(self, key: UserKey) -> None:
        self.store.erase(key.cohort, [key.user])

    def erase_cohort(self, cohort: str) -> None:
        self.store.erase(cohort, self.store.users(cohort))

    def _queued(self, request: Request) -> Future[Any]:
        if request.jobs or request.task:
            self._queue.put(request)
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

    def _refuse_conflicts(self, request: Request) -> None:
        """Before any user is committed, so that a reused id stores nothing."""
        wanted = [(job.key, repeats.receipt_fields(job.posts.values())) for job in request.jobs]
        for job, record in zip(request.jobs, self.store.read(wanted), strict=True):
            repeats.number(job, record, held=0)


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
