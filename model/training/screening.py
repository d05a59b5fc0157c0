"""Training a screen from subjects' labels, which also finds the posts that are their evidence."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.errors import InputError
from earlyrisk.model.passages import Passages
from earlyrisk.model.progress import progress
from earlyrisk.model.screen import DAMPING, Screen, excerpt, glances
from earlyrisk.model.training.examples import DOUBT, Example
from earlyrisk.model.training.subjects import texts_of

_FOLDS = 4
# Of the posts labelled positive. Most of those that look so dull are mislabelled.
_TURNED_AWAY = 0.03
_MOST_PER_SUBJECT = 6
_MOST_CONTROL_POSTS = 200_000
# Among the control posts that look most like evidence, a few really are.
_CONTROL_DOUBT = 0.01


class Screening:
    """A screen, and its glance at each text as it would be had it not been trained on that text."""

    def __init__(
        self, corpus: Corpus, known: Sequence[Example], sources: Mapping[str, str] = {}
    ) -> None:
        """`sources` gives each paraphrase's, so that the two are held out together."""
        histories = list(zip(texts_of(corpus), map(corpus.labels.get, corpus.posts), strict=True))
        bags = [list(dict.fromkeys(texts)) for texts, label in histories if label]
        controls = list(dict.fromkeys(t for texts, label in histories if not label for t in texts))
        controls = controls[:: 1 + len(controls) // _MOST_CONTROL_POSTS]
        self.examples = {text: Example(text, 0, _CONTROL_DOUBT) for text in controls}
        """Every text that has a label: known, a control's, or found to be evidence."""
        self.examples |= {each.text: each for each in known}
        texts = list(dict.fromkeys(chain(self.examples, *bags)))
        self._rows = {text: row for row, text in enumerate(texts)}
        self._passages = passages = Passages(texts)
        if not passages.features.nnz:
            raise InputError("No post has a letter or a digit; check the text column.")
        counts = passages.post_features.sum(axis=0)
        self._rarity = ((np.log(len(texts) / (1 + counts)) + 1) * (counts > 1)).astype(np.float32)
        self._posts, self._parts = map(self._scaled, (passages.post_features, passages.features))
        self._owners = np.repeat(np.arange(len(texts)), np.diff(passages.starts))
        with progress("Training the screen", 2 + _FOLDS) as advance:
            self.examples |= {text: Example(text, 1, DOUBT[1]) for text in self._evidence(bags)}
            labels = self._labels(self.examples)
            advance(1)
            self.screen = self._fitted(labels)
            advance(1)
            of_posts = self.screen.logits(passages.post_features)
            self._of_passages = self.screen.logits(passages.features)
            folds = np.array([zlib.crc32(sources.get(t, t).encode()) % _FOLDS for t in texts])
            for held in (folds == fold for fold in range(_FOLDS)):
                if {0, 1} <= set(rest := np.where(held, -1, labels)):
                    screen, parts = self._fitted(rest), held[self._owners]
                    of_posts[held] = screen.logits(passages.post_features[held])
                    self._of_passages[parts] = screen.logits(passages.features[parts])
                advance(1)
        self.glances = dict(zip(texts, glances(passages, of_posts, self._of_passages), strict=True))
        telling = [self.glances[text].logit for text, each in self.examples.items() if each.label]
        # The margin is for a corpus too small to show the rare telling post that looks dull.
        self.level = float(np.quantile(telling, _TURNED_AWAY)) - 10 / len(telling) ** 0.5
        """The lowest logit with which a post is to pass."""

    def passages(self, text: str) -> tuple[list[str], NDArray[np.float32]]:
        own = self._passages.of(self._rows[text])
        return self._passages.texts[own], self._of_passages[own]

    def excerpt(self, text: str, room: int) -> str:
        return text if len(text) <= room else excerpt(*self.passages(text), room)

    def _evidence(self, bags: Sequence[Sequence[str]]) -> list[str]:
        """Each round takes each positive subject's highest-scored posts as the next's positives."""
        found = [] if any(each.label for each in self.examples.values()) else [*chain(*bags)]
        for _ in range(3):
            labels = self._labels(self.examples | {text: Example(text, 1) for text in found})
            fitted = _regression(self._posts, labels, C=2, class_weight="balanced")
            scores, found = fitted.decision_function(self._posts), []
            for bag in bags:
                own = scores[[self._rows[text] for text in bag]]
                best, *rest = np.argsort(-own)[:_MOST_PER_SUBJECT]
                found += [bag[best], *(bag[i] for i in rest if own[i] > 1.5)]
        return found

    def _fitted(self, labels: NDArray[np.int64]) -> Screen:
        """On whole posts, every passage of a negative, and the best passage of a positive."""
        scores = _regression(self._posts, labels, C=10).decision_function(self._parts)
        best = np.maximum.reduceat(scores, self._passages.starts[:-1])[self._owners]
        of_parts = labels[self._owners]
        of_parts[(of_parts == 1) & (scores < best)] = -1
        both = vstack([self._posts, self._parts], format="csr")
        fitted = _regression(both, np.r_[labels, of_parts], C=5)
        weights, bias = (each.astype(np.float32) for each in (fitted.coef_[0], fitted.intercept_))
        return Screen(weights, self._rarity, bias)

    def _labels(self, examples: dict[str, Example]) -> NDArray[np.int64]:
        """For each text, or -1 where it has none."""
        return np.array([examples[text].label if text in examples else -1 for text in self._rows])

    def _scaled(self, features: csr_array) -> csr_array:
        scaled = features.copy()
        scaled.data = self._rarity[scaled.indices]
        scaled.data /= np.repeat(
            np.sqrt(features @ self._rarity**2 + DAMPING), np.diff(scaled.indptr)
        )
        return scaled


def _regression(
    features: csr_array, labels: NDArray[np.int64], **settings: object
) -> LogisticRegression:
    regression = LogisticRegression(
        solver="liblinear", dual=True, tol=0.1, max_iter=1_000, random_state=0, **settings
    )
    return regression.fit(features[labels >= 0], labels[labels >= 0])
