"""The texts on which an encoder is adapted, each labelled for one or more conditions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.training.evidence import Evidence
from earlyrisk.model.training.examples import DOUBT, Example, buried, written

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LONGEST_WORDS = 190  # About one window of the encoder.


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


def lessons(tasks: Sequence[Task], random: np.random.Generator) -> list[Lesson]:
    """One pass of training: real posts whole and in part, and written ones alone and buried."""
    own = [written(task.condition) for task in tasks]
    guesses = [Evidence(task.corpus, [*task.extra, *own[n]]) for n, task in enumerate(tasks)]
    real = _merged(
        [
            *(Example(text, 0, DOUBT[0]) for text in guess.controls[: len(guess.controls) // 25]),
            *task.extra,
            *guess.positives,
        ]
        for task, guess in zip(tasks, guesses, strict=True)
    )
    everyday = _merged(
        [Example(text, 0, DOUBT[0]) for text in guess.controls[len(guess.controls) // 25 :]]
        for guess in guesses
    )
    filler = [lesson.text for lesson in everyday]
    some = random.permutation(len(everyday))[: max(len(real) // 2, 64)]
    planned = [Lesson(everyday[i].text, everyday[i].labels, anchored=True) for i in some]
    planned += _excerpts(real, guesses, random, 60, _LONGEST_WORDS)
    planned += _excerpts(real, guesses, random, 8, 45)
    for lesson in _merged(own):
        words = int(np.exp(random.uniform(np.log(15), np.log(_LONGEST_WORDS - 30))))
        planned += [
            Lesson(buried(lesson.text, filler, words, random), lesson.labels),
            *[lesson] * 4,
        ]
    return planned


def _merged(tasks: Iterable[Sequence[Example]]) -> list[Lesson]:
    merged: dict[str, Lesson] = {}
    for task, examples in enumerate(tasks):
        for example in examples:
            merged.setdefault(example.text, Lesson(example.text)).labels[task] = example
    return list(merged.values())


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
