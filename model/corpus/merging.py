"""One corpus from many files, in which a name may recur for the same person or for another."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count, takewhile

from earlyrisk.model.corpus.columns import LONGEST_USER
from earlyrisk.model.corpus.histories import Contents, History, Label
from earlyrisk.model.corpus.layout import Folders, Layout, chunk_number
from earlyrisk.model.corpus.sources import Place, Source
from earlyrisk.model.corpus.types import Corpus, Post
from earlyrisk.model.errors import InputError

logger = logging.getLogger(__name__)

_DAWN = datetime.min.replace(tzinfo=UTC)


@dataclass
class _Person:
    history: History
    collections: set[Folders]
    chunks: dict[Folders, set[str]] = field(default_factory=dict)


class Merger:
    """Takes what each file says, then tells who is who."""

    def __init__(self) -> None:
        self.found: dict[str, list[_Person]] = defaultdict(list)
        self.labels: list[tuple[str, Label, Folders]] = []
        self.collections: set[Folders] = set()  # Those that hold posts.

    def add(self, contents: Contents, source: Source, layout: Layout) -> None:
        for user, label in contents.labels.items():
            self.labels.append((user, label, layout.collection))
        for user, history in contents.histories.items():
            self.collections.add(layout.collection)
            if layout.label is not None:
                label = Label(layout.label, Place(source.name, 1))
                self.labels.append((user, label, layout.collection))
            chunk, copies = chunk_number(source, user), self.found[user]
            for copy in copies:
                chunks = copy.chunks.get(layout.series)
                if chunk and chunks and chunk not in chunks:
                    copy.history.posts += history.posts
                    chunks.add(chunk)
                    break
            else:
                series = {layout.series: {chunk}} if chunk else {}
                copies.append(_Person(history, {layout.collection}, series))

    def corpus(self) -> Corpus:
        people = {user: _tell_apart(copies) for user, copies in self.found.items()}
        names = {user: self._names(user, len(group)) for user, group in people.items()}
        posts = {
            name: _oldest_first(person.history.posts)
            for user, group in people.items()
            for name, person in zip(names[user], group, strict=True)
            if person.history.posts
        }
        known = Contents()
        for user, label, collection in self.labels:
            at = _nearest(people[user], collection, label) if user in people else None
            known.label(user if at is None else names[user][at], label)
        if joined := sum(len(group) < len(self.found[user]) for user, group in people.items()):
            logger.warning(
                "Subjects that repeat in several files: %d. Each one's posts were joined, "
                "and those that repeat are counted once.",
                joined,
            )
        if parted := sum(len(group) > 1 for group in people.values()):
            logger.warning(
                "Names that repeat across corpora with no post in common: %d. They are kept apart "
                "as NAME, NAME~2 and so on; to join them, put their files in one folder.",
                parted,
            )
        return Corpus(posts, {name: label.value for name, label in known.labels.items()})

    def _names(self, user: str, people: int) -> list[str]:
        others = (f"{user[: LONGEST_USER - len(tag)]}{tag}" for tag in map("~{}".format, count(2)))
        free = (name for name in others if name not in self.found)
        return [user, *(next(free) for _ in range(people - 1))]


def _tell_apart(copies: list[_Person]) -> list[_Person]:
    """Copies under one name are one person if they share a collection or a post."""
    people: list[_Person] = []
    for copy in copies:
        same = [person for person in people if _is_same(person, copy)]
        if not same:
            people.append(copy)
            continue
        for other in (copy, *same[1:]):
            _join(same[0], other)
            same[0].collections |= other.collections
        people = [person for person in people if not any(person is gone for gone in same[1:])]
    return people


def _is_same(one: _Person, other: _Person) -> bool:
    if one.collections & other.collections or _start_alike(one.history, other.history):
        return True
    dated = {_key(post) for post in one.history.posts if post.date and post.content}
    return any(_key(post) in dated for post in other.history.posts)


def _join(person: _Person, copy: _Person) -> None:
    history, other = person.history, copy.history
    is_copy, held = _start_alike(history, other), Counter(map(_key, history.posts))
    if person.collections & copy.collections and all(p.id for p in history.posts + other.posts):
        held.clear()  # Within a collection, ids tell apart posts that read alike.
    for post in other.posts:
        # With no date, equal words are the same post only if the whole history is a copy.
        if (post.date or is_copy) and held[key := _key(post)]:
            held[key] -= 1
        elif post.id is None:
            history.posts.append(post)
        else:
            history.add(*other.ids[post.id])


def _start_alike(one: History, other: History) -> bool:
    pairs = zip(one.posts, other.posts, strict=False)
    return bool(one.posts) == bool(other.posts) and all(_key(a) == _key(b) for a, b in pairs)


def _key(post: Post) -> tuple[datetime | None, str]:
    return post.date, " ".join(post.content.split())


def _nearest(people: list[_Person], collection: Folders, label: Label) -> int:
    """Which of the people with one name a label is for: the one whose files lie nearest to it."""

    def nearness(other: Folders) -> tuple[int, bool]:
        pairs = zip(collection, other, strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))), other == collection

    scores = [max(map(nearness, person.collections)) for person in people]
    if scores.count(max(scores)) > 1:
        raise InputError(
            f"{label.place}: this name belongs to subjects of several corpora who have no post in "
            "common; keep each corpus's labels in its own folder, or put one person's files in one."
        )
    return scores.index(max(scores))


def _oldest_first(posts: list[Post]) -> list[Post]:
    """A stable sort, in which a post with no date stays behind the post that it followed."""
    last = _DAWN
    dates = [last := post.date or last for post in posts]
    return [posts[at] for at in sorted(range(len(posts)), key=dates.__getitem__)]
