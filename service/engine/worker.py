"""The one thread that owns the models."""

import threading
from time import perf_counter

from earlyrisk.model.pacing import pausing
from earlyrisk.service.engine.jobs import Job, Request
from earlyrisk.service.engine.queue import Queue
from earlyrisk.service.errors import UnavailableError
from earlyrisk.service.metrics import Metrics


class Worker(threading.Thread):
    """Between any two passes of a large batch or a task, it settles the small requests waiting."""

    def __init__(self, queue: Queue, metrics: Metrics) -> None:
        super().__init__(name="earlyrisk-worker", daemon=True)
        self._queue, self._metrics = queue, metrics

    def run(self) -> None:
        while self._queue.wait():
            self._run_small()
            with pausing(self._run_small):
                work = self._queue.take_large()
                if isinstance(work, Request):
                    self._run_task(work)
                else:
                    self._run_batch(work)

    def _run_small(self) -> None:
        self._run_batch(self._queue.take_small())

    def _run_batch(self, jobs: list[Job]) -> None:
        for request in {job.request for job in jobs}:
            self._metrics.stage_seconds.labels("queue").observe(perf_counter() - request.arrived)
        wanted = [job for job in jobs if not job.request.error]
        for handler in {job.request.handler for job in wanted}:
            own = [job for job in wanted if job.request.handler is handler]
            self._metrics.batch_posts.observe(sum(len(job.posts) for job in own))
            self._settle(own)
        self._queue.finish(jobs)

    def _settle(self, jobs: list[Job]) -> None:
        assert jobs[0].request.handler
        try:
            jobs[0].request.handler(jobs)
        except Exception as error:
            unsettled = [job for job in jobs if not job.settled]
            if len(unsettled) > 1 and not isinstance(error, UnavailableError):
                # Nothing of these was committed. Halving spares the mates of a bad input.
                self._settle(unsettled[::2])
                self._settle(unsettled[1::2])
            else:
                for job in unsettled:
                    job.fail(error)

    def _run_task(self, request: Request) -> None:
        assert request.task
        try:
            with self._metrics.stage("attribute"):
                request.outcome = request.task()
        except Exception as error:
            request.error = error
        self._queue.answer(request)
