"""Texts for the post classifier. They share the queue with posts, and nothing of them is stored."""

import secrets
from collections.abc import Sequence

from earlyrisk.model.corpus import Post
from earlyrisk.model.posts.classifier import Classifier
from earlyrisk.service.engine.jobs import Job, Request
from earlyrisk.service.metrics import Metrics


class Classifying:
    def __init__(self, classifier: Classifier, metrics: Metrics) -> None:
        self._classifier, self._metrics = classifier, metrics

    def request(self, texts: Sequence[str]) -> Request:
        """Each text stands as a user of its own in a cohort of its own, so none waits in line."""
        posts = [(str(number), Post(text)) for number, text in enumerate(texts)]
        return Request(secrets.token_hex(12), posts, handler=self)

    def __call__(self, jobs: Sequence[Job]) -> None:
        items = [(job, *item) for job in jobs for item in job.posts.items()]
        with self._metrics.stage("classify"):
            found = self._classifier([post.text for _, _, post in items])
        for (job, item, _), each in zip(items, found, strict=True):
            job.answer({item: [each]})
            self._metrics.classified.labels(each.label).inc()
