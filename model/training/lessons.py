"""The texts on which an encoder is adapted, each labelled for one or more conditions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.training.evidence import Evidence
from earlyrisk.model.training.examples import Example, buried, written

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LONGEST_WORDS = 190  # About one window of the encoder.
_MOST_CONTROLS, _MOST_FROM_A_POOL = 60_000, 2_500
# Among the control posts that look most like evidence, a few really are.
_CONTROL_DOUBT = 0.01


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
    """Draws each round of training: real posts whole and in part, written ones alone and buried."""

    def __init__(self, tasks: Sequence[Task], random: np.random.Generator) -> None:
        own = [written(task.condition) for task in tasks]
        self._random, self._written = random, _merged(own)
        self._guesses = [
            Evidence(task.corpus, [*task.extra, *own[n]]) for n, task in enumerate(tasks)
        ]
        known = [[*task.extra, *self._guesses[n].positives] for n, task in enumerate(tasks)]
        controls = [
            [Example(text, 0, _CONTROL_DOUBT) for text in each.controls] for each in self._guesses
        ]
        self._real = _merged([*these, *those] for these, those in zip(controls, known, strict=True))
        self._pools = [
            [each.text for each in examples if each.label == label]
            for examples in known
            for label in (0, 1)
        ]
        distinct = dict.fromkeys(each.text for examples in controls for each in examples)
        self.controls = self._some(list(distinct), _MOST_CONTROLS)

    def draw(self, suspicion: NDArray[np.floating] | None) -> list[Lesson]:
        """`suspicion` is (tasks, controls): the logits of the encoder so far, if it has any."""
        if suspicion is None:
            suspicion = np.array([guess.scores(self.controls) for guess in self._guesses])
        order = np.argsort(-suspicion)
        hardest = [self.controls[i] for i in order[:, : len(self.controls) // 25].ravel()]
        chosen = [text for pool in self._pools for text in self._some(pool, _MOST_FROM_A_POOL)]
        real = [self._real[text] for text in dict.fromkeys([*chosen, *hardest])]
        planned = _excerpts(real, self._guesses, self._random, 70, _LONGEST_WORDS)
        planned += _excerpts(real, self._guesses, self._random, 8, 45)
        filler = [
            self.controls[i]
            for i in np.argsort(suspicion.max(axis=0))[: 1 + len(self.controls) * 9 // 10]
        ]
        planned += [
            Lesson(text, self._real[text].labels, anchored=True)
            for text in self._some(filler, 64 + len(real) // 4)
        ]
        planned += self._written.values()
        for text in self._some(list(self._written), len(self._written) // 3):
            words = int(np.exp(self._random.uniform(np.log(10), np.log(_LONGEST_WORDS - 20))))
            planned.append(
                Lesson(buried(text, filler, words, self._random), self._written[text].labels)
            )
        return planned

    def _some(self, texts: Sequence[str], most: int) -> list[str]:
        return [texts[i] for i in self._random.permutation(len(texts))[:most]]


def _merged(tasks: Iterable[Sequence[Example]]) -> dict[str, Lesson]:
    merged: dict[str, Lesson] = {}
    for task, examples in enumerate(tasks):
        for example in examples:
            merged.setdefault(example.text, Lesson(example.text)).labels[task] = example
    return merged


def _excerpts(
    posts: Sequence[Lesson],
    guesses: Sequence[Evidence],
    random: np.random.Generator,
    shortest: int,
    longest: int,
) -> list[Lesson]:
    """From each post, the passage most like evidence: the telling part, or a hard negative."""
    lengths = np.exp(random.uniform(np.log(shortest), np.log(longest), len(posts)))
    passages = [
        _passages(post.text, int(words)) for post, words in zip(posts, lengths, strict=True)
    ]
    flat = [passage for own in passages for passage in own]
    scores = np.array([guess.scores(flat) for guess in guesses])  # (tasks, passages)
    ends = np.cumsum([len(own) for own in passages])
    excerpts = []
    for post, own, found in zip(posts, passages, np.split(scores, ends, axis=1), strict=False):
        positive = [task for task, example in post.labels.items() if example.label]
        merit = found[positive or list(post.labels)].max(axis=0)
        if not positive or len(own) == 1 or merit.max() > 1:
            excerpts.append(Lesson(own[merit.argmax()], post.labels))
    return excerpts


def _passages(text: str, words: int) -> list[str]:
    """Runs of whole sentences, each of about `words` words."""
    passages: list[list[str]] = [[]]
    for sentence in map(str.split, _SENTENCE_END.split(text)):
        if passages[-1] and len(passages[-1]) + len(sentence) / 2 > words:
            passages.append([])
        passages[-1] += sentence
    return [" ".join(passage[:_LONGEST_WORDS]) for passage in passages]
