"""The texts on which an encoder is adapted, each labelled for one or more conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.screen import EXCERPT_CHARS
from earlyrisk.model.training.examples import Example, buried, written
from earlyrisk.model.training.screening import Screening

_Item = TypeVar("_Item")
# In each round, for each task.
_MOST_POSITIVES, _MOST_NEGATIVES, _MOST_PASSAGES = 3_500, 4_500, 5_000
_HARD_SHARE = 0.15


@dataclass(frozen=True)
class Task:
    condition: str | None
    corpus: Corpus
    extra: Sequence[Example] = ()


@dataclass(frozen=True)
class Lesson:
    text: str
    labels: dict[int, Example] = field(default_factory=dict)
    """By the task's number. A task that is missing has no opinion on this text."""
    anchored: bool = False
    """An everyday post, whose vector should stay where the encoder first put it."""


class Lessons:
    """The encoder is taught on what it will be given: the posts that a screen cannot rule out."""

    def __init__(self, tasks: Sequence[Task], random: np.random.Generator) -> None:
        own = [written(task.condition) for task in tasks]
        self._random = random
        self._written = dict.fromkeys(each.text for examples in own for each in examples)
        self._screenings = [
            Screening(task.corpus, [*task.extra, *own[n]]) for n, task in enumerate(tasks)
        ]

    def draw(self) -> list[Lesson]:
        """One round: real posts whole and in part, and written ones alone and buried."""
        planned = [self._lesson(text, text) for text in self._written]
        for screening in self._screenings:
            planned += self._real(screening)
        filler = [lesson.text for lesson in planned if lesson.anchored]
        for text in self._some(list(self._written), len(self._written) // 5):
            words = int(np.exp(self._random.uniform(np.log(8), np.log(110))))
            planned.append(self._lesson(buried(text, filler, words, self._random), text))
        return planned

    def _real(self, screening: Screening) -> Iterator[Lesson]:
        real = [text for text in screening.examples if text not in self._written]
        real.sort(key=lambda text: -screening.glances[text].logit)
        positives = [text for text in real if screening.examples[text].label]
        negatives = [text for text in real if not screening.examples[text].label]
        hard, easy = np.split(np.array(negatives, object), [int(_HARD_SHARE * len(negatives))])
        # The positives that look least like it are mostly mislabelled.
        positives = positives[: 1 + len(positives) * 97 // 100]
        hardest = hard[: _MOST_NEGATIVES // 3]
        for text in (
            *self._some(positives, _MOST_POSITIVES),
            *hardest,
            *self._some(list(hard[len(hardest) :]), _MOST_NEGATIVES - len(hardest)),
        ):
            room = int(self._random.uniform(0.5, 1) * EXCERPT_CHARS)
            yield self._lesson(screening.excerpt(text, room), text, screening)
        # Alone, a passage keeps its post's label only where the screen agrees.
        passages = [
            (passage, text)
            for text in (*positives, *hard)
            for passage, logit in zip(*screening.passages(text), strict=True)
            if passage != text and (logit > 2 if screening.examples[text].label else -4 < logit < 0)
        ]
        for passage, text in self._some(passages, _MOST_PASSAGES):
            yield self._lesson(passage, text, screening)
        for text in self._some(list(easy), 1_500):
            lesson = self._lesson(screening.excerpt(text, EXCERPT_CHARS // 2), text)
            yield Lesson(lesson.text, lesson.labels, anchored=True)

    def _lesson(self, text: str, source: str, chooser: Screening | None = None) -> Lesson:
        """A part that one task's screen chose may lack another task's evidence."""
        labels = {
            task: example
            for task, screening in enumerate(self._screenings)
            if (example := screening.examples.get(source))
            and (chooser in (None, screening) or not example.label)
        }
        return Lesson(text, labels)

    def _some(self, items: Sequence[_Item], most: int) -> list[_Item]:
        return [items[i] for i in self._random.permutation(len(items))[:most]]
