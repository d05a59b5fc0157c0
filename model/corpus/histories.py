"""What one file says: some subjects' posts, in the file's order, and some labels."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from earlyrisk.model.corpus.sources import Place
from earlyrisk.model.corpus.types import Post
from earlyrisk.model.errors import InputError


class UnrecognisedError(InputError):
    """A file holds neither posts nor labels. In a folder or a zip, it is passed over."""


class Label(NamedTuple):
    value: int
    place: Place


@dataclass
class History:
    """One subject's posts, with no id twice."""

    posts: list[Post] = field(default_factory=list)
    ids: dict[str, tuple[Post, Place]] = field(default_factory=dict)

    def add(self, post: Post, place: Place) -> None:
        if post.id is not None:
            earlier, there = self.ids.setdefault(post.id, (post, place))
            if earlier.content != post.content:
                raise InputError(
                    f"{place}: this user has another post with the same id at {there}; "
                    "give each post its own id, or remove the ids."
                )
            if earlier is not post:
                return
        self.posts.append(post)


@dataclass
class Contents:
    histories: dict[str, History] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)

    def history(self, user: str) -> History:
        return self.histories.get(user) or self.histories.setdefault(user, History())

    def label(self, user: str, label: Label) -> None:
        earlier = self.labels.setdefault(user, label)
        if earlier.value != label.value:
            raise InputError(
                f"{label.place}: this subject is labelled {label.value} here but {earlier.value} "
                f"at {earlier.place}; correct one of the two."
            )


class blaming(AbstractContextManager[None]):
    """Report a bad value as an error at a place. A class, being entered once for every post."""

    def __init__(self, place: Place) -> None:
        self.place = place

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise InputError(f"{self.place}: {error}.") from None
