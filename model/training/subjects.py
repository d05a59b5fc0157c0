"""The labelled subjects of a corpus: checking them, splitting them and embedding them."""

import hashlib
import logging
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import resample

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.embedding import embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import InputError
from earlyrisk.model.training.merging import stratified, validation_parts
from earlyrisk.model.vectors import Vector, post_vector

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subjects:
    """Each subject's posts that have text, oldest first, and their label."""

    posts: list[list[Vector]]
    labels: NDArray[np.int64]

    @classmethod
    def embedded(cls, corpus: Corpus, encoder: Encoder, cache: Path | None) -> "Subjects":
        texts = texts_of(corpus)
        windows = embed(encoder, [text for own in texts for text in own], cache=cache)
        vectors = map(post_vector, windows)
        labels = np.array([corpus.labels[user] for user in corpus.posts])
        return cls([list(islice(vectors, len(own))) for own in texts], labels)

    def sample(self) -> NDArray[np.float32]:
        """Up to 100,000 posts, evenly spread: (posts, dimension)."""
        posts = [post for own in self.posts for post in own]
        return np.array(posts[:: 1 + len(posts) // 100_000], np.float32)


def texts_of(corpus: Corpus) -> list[list[str]]:
    return [[text for post in posts if (text := post.content)] for posts in corpus.posts.values()]


def usable(corpus: Corpus, role: str) -> Corpus:
    """The subjects who have a label and some text, in an order that no file's order affects."""
    if not corpus.labels:
        raise InputError(
            f"The {role} corpus has no labels. Put a truth file in it, or give --labels."
        )
    users = sorted(
        user
        for user, posts in corpus.posts.items()
        if user in corpus.labels and any(post.content for post in posts)
    )
    if left_out := len(corpus.posts.keys() | corpus.labels.keys()) - len(users):
        log.warning("%d %s subjects have no label or no text, and are left out.", left_out, role)
    kept = corpus.subset(users)
    require(kept, 1, f"the {role} corpus")
    return kept


def split(corpus: Corpus, parts: int, seed: int) -> list[tuple[Corpus, Corpus]]:
    """Seeded, stratified folds of subjects: the rest, and the part held out."""
    require(corpus, parts, f"a split into {parts} parts")
    users = list(corpus.posts)
    return [
        (corpus.subset(users[i] for i in rest), corpus.subset(users[i] for i in held))
        for rest, held in stratified([corpus.labels[user] for user in users], parts, seed)
    ]


def for_training(corpus: Corpus, valid: Corpus | None, seed: int) -> tuple[Corpus, Corpus]:
    """The usable training and validation subjects. With no `valid`, some are held out."""
    corpus = usable(corpus, "training")
    if valid is None:
        return split(corpus, validation_parts(list(corpus.labels.values())), seed)[0]
    valid = usable(valid, "validation")
    if shared := len(set(map(tuple, texts_of(corpus))).intersection(map(tuple, texts_of(valid)))):
        log.warning("%d validation subjects are also trained on: figures will flatter.", shared)
    return corpus, valid


def controls_in(corpus: Corpus) -> Corpus:
    """Everyone who has posts and is not labelled positive."""
    users = sorted(
        user for user, posts in corpus.posts.items() if posts and not corpus.labels.get(user)
    )
    if not users:
        raise InputError("The ordinary corpus has only positive subjects; give one of controls.")
    return corpus.subset(users)


def digest(*corpora: Corpus) -> str:
    hashed = hashlib.sha256()
    for corpus in corpora:
        for user, texts in zip(corpus.posts, texts_of(corpus), strict=True):
            hashed.update(repr((corpus.labels.get(user), texts)).encode())
        hashed.update(b"|")
    return hashed.hexdigest()[:16]


def require(corpus: Corpus, each: int, purpose: str) -> None:
    positives = sum(corpus.labels.values())
    negatives = len(corpus.labels) - positives
    if min(positives, negatives) < each:
        raise InputError(
            f"There are {positives} positive and {negatives} negative subjects with text, "
            f"and {purpose} needs at least {each} of each."
        )


def sample(corpus: Corpus, subjects: int, seed: int) -> Corpus:
    """At most so many subjects, with the classes in the same proportion."""
    users = list(corpus.posts)
    if subjects >= len(users):
        return corpus
    labels = [corpus.labels[user] for user in users]
    chosen = resample(users, replace=False, n_samples=subjects, random_state=seed, stratify=labels)
    return usable(corpus.subset(chosen), "sampled")
