"""What a store does. It keeps three things for each user, all of them opaque bytes.

- Fields: named values. `HEAD` is rewritten by every commit; the others seldom are.
- Index entries: the user's part of their cohort's one sorted index, each in a named slot.
- Feed entries: appended to the cohort's feed.

A store that is down or full raises `UnavailableError`.
"""

import hashlib
import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple, Protocol

from earlyrisk.model import files
from earlyrisk.service.errors import StoreError

FORMAT_VERSION = 1
HEAD = "head"
MARK_SECONDS = 3_600
"""How long an erasure's mark is kept: longer than any post waits."""


class UserKey(NamedTuple):
    cohort: str
    user: str


class Record(NamedTuple):
    version: str
    """Empty for a user who is not in the store."""
    fields: dict[str, bytes]


class Usage(NamedTuple):
    """In bytes, of the fullest node."""

    used: int
    limit: int


@dataclass(frozen=True)
class Commit:
    key: UserKey
    expected: str
    """The version that was read. Under any other, nothing is written."""
    fields: Mapping[str, bytes]
    index: Mapping[str, bytes] = field(default_factory=dict)
    feed: Sequence[bytes] = ()
    removed: Sequence[str] = ()
    """Fields to remove."""
    frees: bool = False
    """It erases something, so a full store takes it."""
    arrived: float = math.inf
    """When its request came, by `perf_counter`. An erasure since then takes this commit too."""
    token: str = field(default_factory=lambda: secrets.token_hex(12))
    """Becomes the user's version, so no version is ever used again."""

    @property
    def age(self) -> float:
        return max(0.0, perf_counter() - self.arrived)

    @property
    def stride(self) -> int:
        """How far its feed entries lie apart.

        At random, so that a position which a failover or a restore lost is not used again.
        """
        return 1 + int(self.token[:6], 16)


class Store(Protocol):
    kind: str
    durability: str
    """What an answered post survives, in words."""

    def read(self, wanted: Sequence[tuple[UserKey, Sequence[str] | None]]) -> list[Record]:
        """Those of the named fields that exist, or all of them, at one instant for each user."""

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        """Whether each was applied, whole and durably. Inner retries never apply one twice."""

    def cohorts(self) -> dict[str, int]:
        """How many users each has."""

    def users(self, cohort: str) -> list[str]: ...

    def scan(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]], limit: int) -> list[bytes]:
        """At least the first `limit` index entries of each range, bounds excluded, in any order."""

    def count(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]]) -> int:
        """How many index entries lie in the ranges, bounds excluded."""

    def feed(
        self, cohort: str, after: Sequence[int], limit: int
    ) -> tuple[list[bytes], list[int]] | None:
        """Entries after a place (empty for the start), and the place after those.

        Where the order of commits is not known, entries come in the order of their bytes.
        None if this store has never been at that place.
        """

    def erase(self, cohort: str, user: str | None = None) -> None:
        """A user or the whole cohort, with their commits that are on the way."""

    def discard(self, key: UserKey, version: str) -> bool:
        """Erase a user only if they are still at that version."""

    def sweep(self) -> None:
        """Clear the store's files of what was erased or overwritten, as far as it can."""

    def usage(self) -> Usage:
        """It fails if any part of the store is down."""

    def close(self) -> None: ...


def check_format(version: int, place: str) -> None:
    files.check_format(place, version, FORMAT_VERSION, StoreError)


def mark_of(cohort: str, user: str | None = None) -> str:
    """What an erasure leaves for a while, to turn away posts that were accepted before it."""
    return hashlib.blake2b(f"{cohort}:{user or ''}".encode(), digest_size=5).hexdigest()
