"""What a store does. It keeps three things for each user, all of them opaque bytes.

- Fields: named values, which a commit adds or overwrites.
- Index entries: the user's part of their cohort's one sorted index, replaced by each commit.
- Feed entries: appended to the cohort's feed.

A store that is down or full raises `UnavailableError`.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from earlyrisk.service.errors import GoneError, StoreError

FORMAT_VERSION = 1


class UserKey(NamedTuple):
    cohort: str
    user: str


class Record(NamedTuple):
    version: str
    """Empty for a user who is not in the store."""
    fields: dict[str, bytes]


@dataclass(frozen=True)
class Commit:
    key: UserKey
    expected: str
    """The version that was read. Under any other, nothing is written."""
    fields: Mapping[str, bytes]
    index: Sequence[bytes] = ()
    feed: Sequence[bytes] = ()
    token: str = field(default_factory=lambda: secrets.token_hex(12))
    """Becomes the user's version, so no version is ever used again."""


class Store(Protocol):
    kind: str
    identity: str
    """Made at random when the store is created."""

    def read(self, wanted: Sequence[tuple[UserKey, Sequence[str]]]) -> list[Record]:
        """Those of the named fields that exist, at one instant for each user."""

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        """Whether each was applied, whole and durably. Inner retries never apply one twice."""

    def users(self, cohort: str) -> list[str]: ...

    def scan(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]], limit: int) -> list[bytes]:
        """The first `limit` index entries of each range, bounds excluded, in any order."""

    def count(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]]) -> int:
        """How many index entries lie in the ranges, bounds excluded."""

    def feed(self, cohort: str, after: Sequence[int], limit: int) -> tuple[list[bytes], list[int]]:
        """Entries after a place (empty for the start), and the place after those.

        Where the order of commits is not known, entries come in the order of their bytes.
        """

    def erase(self, cohort: str, users: Sequence[str]) -> None: ...

    def ping(self) -> None: ...

    def close(self) -> None: ...


def check_format(version: int, place: str) -> None:
    if version != FORMAT_VERSION:
        raise StoreError(
            f"{place} has format version {version}, and this release reads {FORMAT_VERSION}. "
            f"Upgrade earlyrisk."
        )


def check_place(after: Sequence[int], ends: Sequence[int]) -> list[int]:
    """A place past the feed's end would skip alerts in silence."""
    place = list(after) or [0] * len(ends)
    if len(place) != len(ends) or not all(
        0 <= at <= end for at, end in zip(place, ends, strict=True)
    ):
        raise GoneError(
            "cursor: the store has lost that part of the feed; start again without one."
        )
    return place
