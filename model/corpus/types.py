"""Posts and corpora, whatever file they came from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Post:
    """One writing of one user."""

    text: str = field(repr=False)
    title: str = field(default="", repr=False)
    date: datetime | None = None
    id: str | None = None

    @property
    def content(self) -> str:
        """What the encoder reads: the title, then the text. Empty for a post with no text."""
        return f"{self.title.strip()}\n{self.text.strip()}".strip()


@dataclass(frozen=True)
class Corpus:
    """Each subject's posts, oldest first, and the labels that are known.

    A labelled subject may have no posts, and a subject with posts may have no label.
    """

    posts: dict[str, list[Post]] = field(repr=False)
    labels: dict[str, int] = field(default_factory=dict, repr=False)

    def subset(self, users: Iterable[str]) -> "Corpus":
        chosen = list(users)
        return Corpus(
            {user: self.posts[user] for user in chosen if user in self.posts},
            {user: self.labels[user] for user in chosen if user in self.labels},
        )

    def rounds(self) -> Iterator[list[tuple[str, Post]]]:
        """Every subject's first post, then every second post, and so on, as eRisk sends them."""
        active, number = list(self.posts.items()), 0
        while active := [(user, posts) for user, posts in active if number < len(posts)]:
            yield [(user, posts[number]) for user, posts in active]
            number += 1

    @property
    def post_count(self) -> int:
        return sum(map(len, self.posts.values()))
