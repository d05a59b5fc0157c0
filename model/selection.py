"""Selections: which posts stand for a user."""

from collections.abc import Sequence
from typing import Protocol

from earlyrisk.model.attribution import attribute
from earlyrisk.model.model import Model
from earlyrisk.model.vectors import PostSet


class Selection(Protocol):
    name: str

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> Sequence[Sequence[int]]:
        """For each user, the positions to keep of their candidates: at least one, at most K.

        A user's candidates are the posts kept so far, oldest first, and then the new post.
        """


class Recent:
    """The last K posts: the paper's Run 0."""

    name = "recent"

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> list[range]:
        return [range(len(posts))[-model.config.k :] for posts in candidates]


class MostAttributed:
    """Once K posts are kept, each new one pushes out the least attributed: the paper's Run 1."""

    name = "ig"
    steps = 4

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> list[list[int]]:
        kept = [list(range(len(posts))) for posts in candidates]
        full = [user for user, posts in enumerate(candidates) if len(posts) > model.config.k]
        attributions = attribute(model, [candidates[user] for user in full], steps=self.steps)
        for user, shares in zip(full, attributions, strict=True):
            del kept[user][int(shares.argmin())]
        return kept


class Single:
    """The new post alone: the paper's Run 2."""

    name = "single"

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> list[list[int]]:
        return [[len(posts) - 1] for posts in candidates]


SELECTIONS: dict[str, Selection] = {
    selection.name: selection for selection in (Recent(), MostAttributed(), Single())
}
