"""Guessing, from subjects' labels alone, which posts are evidence. It is TF-IDF, so it is quick."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.errors import InputError
from earlyrisk.model.training.examples import DOUBT, Example
from earlyrisk.model.training.subjects import texts_of

_MOST_PER_SUBJECT = 6


class Evidence:
    """Each round takes each positive subject's highest-scored posts as the next one's positives."""

    def __init__(self, corpus: Corpus, known: Sequence[Example]) -> None:
        histories = list(zip(texts_of(corpus), map(corpus.labels.get, corpus.posts), strict=True))
        bags = [texts for texts, label in histories if label]
        controls = list(dict.fromkeys(t for texts, label in histories if not label for t in texts))
        settled = [*controls, *(example.text for example in known)]
        labels = [0] * len(controls) + [example.label for example in known]
        self._words = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True, dtype=np.float32)
        try:
            self._words.fit([*settled, *(text for bag in bags for text in bag)])
        except ValueError:
            raise InputError("No post has a letter or a digit; check the text column.") from None
        self._weights = LogisticRegression(C=2, class_weight="balanced", solver="liblinear")
        found = [] if any(labels) else [text for bag in bags for text in bag]
        for _ in range(3):
            self._weights.fit(self._words.transform(settled + found), labels + [1] * len(found))
            found = [text for bag in bags for text in self._likeliest(bag)]
        self.positives = [Example(text, 1, DOUBT[1]) for text in found]
        self.controls = [controls[i] for i in np.argsort(-self.scores(controls), kind="stable")]
        """Control subjects' posts, those most like evidence first."""

    def scores(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Logits."""
        return np.asarray(self._weights.decision_function(self._words.transform(texts)), np.float64)

    def _likeliest(self, bag: Sequence[str]) -> list[str]:
        scores = self.scores(bag)
        best, *rest = np.argsort(-scores)[:_MOST_PER_SUBJECT]
        return [bag[best], *(bag[i] for i in rest if scores[i] > 1.5)]
