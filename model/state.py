"""What a detector remembers of a user, and what a step is given."""

import math
from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from earlyrisk.model.vectors import Vector


class Kept(NamedTuple):
    """A set, and its spent part."""

    posts: tuple[int, ...]
    spent: tuple[int, ...]

    @property
    def fresh(self) -> tuple[int, ...]:
        """Empty also if nothing is spent: there is then no second set to score."""
        return tuple(seq for seq in self.posts if seq not in self.spent) if self.spent else ()


class State(msgspec.Struct, frozen=True, omit_defaults=True):
    """Its size does not grow with the user's history. This is part of the stored format.

    A post is *spent* if it is history, or was reviewed. It counts in the score, but an alert needs
    the set's other, *fresh* posts to reach the threshold by themselves as well.
    """

    kept: tuple[int, ...] = ()
    """The `seq` of each post in the set, oldest first."""
    logit: float | None = None
    scores: tuple[float, ...] = ()
    """The latest scores, for the alert policy."""
    alert_seq: int | None = None
    """The first alert's."""
    open_seq: int | None = None
    """The alert's that has not been reviewed. No other is raised while there is one."""
    spent: tuple[int, ...] = ()
    fresh_logit: float | None = None
    """Of the fresh posts alone, if the set has both kinds."""
    uncounted: int = 0
    """How many posts the policy leaves out of `seq`, because they could not alert."""

    @property
    def set(self) -> Kept:
        return Kept(self.kept, self.spent)

    @property
    def score(self) -> float:
        return _score(self.logit)

    @property
    def evidence(self) -> float:
        """The score that the alert policy sees."""
        return min(self.score, _score(self.fresh_logit)) if self.spent else self.score

    @property
    def decision(self) -> Literal[0, 1]:
        return 0 if self.alert_seq is None else 1

    def counted(self, seq: int) -> int:
        return max(1, seq - self.uncounted)

    def reviewed(self, seq: int) -> "State":
        """With its alert closed and its posts spent, for a user whose latest post is `seq`."""
        return State(self.kept, self.logit, (), self.alert_seq, spent=self.kept, uncounted=seq)


class Stream(msgspec.Struct, frozen=True):
    """One user's input to a step."""

    state: State
    new: Sequence[int]
    """The `seq` of each new post."""
    vectors: Mapping[int, Vector]
    """Kept and new posts by `seq`. A post with no text has no entry."""
    skipped: Container[int] = ()
    """New posts that the screen turned away. They have no vector, but count for the policy."""
    spent: Container[int] = ()
    """New posts that are spent from the start."""
    dates: Mapping[int, float] = {}
    """When each kept and new post was written. Needed only if a new post is spent."""


def _score(logit: float | None) -> float:
    return 0.0 if logit is None else 1 / (1 + math.exp(min(-logit, 700)))
