"""Selections: which posts stand for a user."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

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
        return _without_lowest(model, candidates, partial(attribute, model, steps=self.steps))


class Single:
    """The new post alone: the paper's Run 2."""

    name = "single"

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> list[list[int]]:
        return [[len(posts) - 1] for posts in candidates]


class Riskiest:
    """Once K posts are kept, each new one pushes out the one that the gate scores lowest."""

    name = "riskiest"

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> list[list[int]]:
        def risks(sets: list[PostSet]) -> NDArray[np.float32]:
            return model.risks([post for posts in sets for post in posts]).reshape(len(sets), -1)

        return _without_lowest(model, candidates, risks)


class Screened(Riskiest):
    """`riskiest`, among the posts that pass the model's screen. The others are never encoded."""

    name = "screened"


def _without_lowest(
    model: Model,
    candidates: Sequence[PostSet],
    measure: Callable[[list[PostSet]], Iterable[NDArray[Any]]],
) -> list[list[int]]:
    kept = [list(range(len(posts))) for posts in candidates]
    if full := [user for user, posts in enumerate(candidates) if len(posts) > model.config.k]:
        for user, values in zip(full, measure([candidates[user] for user in full]), strict=True):
            del kept[user][int(values.argmin())]
    return kept


def selections_for(model: Model) -> dict[str, Selection]:
    """The built-in selections that a model can use, by name."""
    usable: list[Selection] = [Screened(), Riskiest()] if model.screen else []
    return {each.name: each for each in (*usable, Recent(), MostAttributed(), Single())}
