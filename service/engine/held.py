"""One user's fields at one version, read as they are needed."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from earlyrisk.service.engine import names, ranking, records
from earlyrisk.service.engine.records import Receipt, StoredPost
from earlyrisk.service.errors import NotFoundError, UnavailableError
from earlyrisk.service.schema import Alert
from earlyrisk.service.stores.contract import HEAD, Commit, Record, Store, UserKey

Key = TypeVar("Key")
Outcome = TypeVar("Outcome")

ATTEMPTS = 100
CONTENDED = "Other servers keep writing to this user; try again."


class Overtaken(Exception):
    """The user was written by another in the meantime. Start again from their head."""


class Held:
    def __init__(self, store: Store, key: UserKey, record: Record) -> None:
        self.store, self.key, self.version, self.fields = store, key, record.version, record.fields
        self.head = records.head_of(record)

    @classmethod
    def many(cls, store: Store, keys: Iterable[UserKey]) -> Iterator["Held"]:
        """Those of the users who exist."""
        remaining = iter(keys)
        while chunk := list(islice(remaining, 1_000)):
            for key, record in zip(
                chunk, store.read([(key, [HEAD]) for key in chunk]), strict=True
            ):
                if record.version:
                    yield cls(store, key, record)

    def require(self) -> None:
        if not self.version:
            raise NotFoundError(f"user: cohort {self.key.cohort} has no such user.")

    def fetch(self, fields: Iterable[str]) -> None:
        if missing := [name for name in fields if name not in self.fields]:
            self.add(*self.store.read([(self.key, missing)]))

    def add(self, record: Record) -> None:
        if record.version != self.version:
            raise Overtaken
        self.fields |= record.fields

    def posts(self, seqs: Iterable[int]) -> dict[int, StoredPost]:
        """Those that have not been pruned."""
        return self.decoded(seqs, records.post_field, records.decode_post)

    def verdicts(self, seqs: Iterable[int]) -> dict[int, list[records.Verdict]]:
        return self.decoded(seqs, records.verdicts_field, records.decode_verdicts)

    def alerts(self, ids: Iterable[str]) -> dict[str, Alert]:
        return self.decoded(ids, records.alert_field, records.decode_alert)

    def alerts_raised(self) -> list[Alert]:
        return list(self.alerts(self.head.alerts).values())

    def receipt(self, post_id: str) -> Receipt | None:
        """Its field must have been read."""
        data = self.fields.get(records.receipt_field(post_id))
        return records.decode_receipt(data) if data else None

    def decoded(
        self,
        keys: Iterable[Key],
        field_of: Callable[[Key], str],
        decode: Callable[[bytes], Outcome],
    ) -> dict[Key, Outcome]:
        fields = {key: field_of(key) for key in keys}
        self.fetch(fields.values())
        return {
            key: decode(self.fields[name]) for key, name in fields.items() if name in self.fields
        }

    def commit_of(self, fields: dict[str, bytes], **more: Any) -> Commit:
        """These fields, with the head and the index entries as they now stand."""
        index = ranking.entries_of(self.key.user, self.head.tracks)
        if not self.version:
            index |= names.entries_of(self.key.user)
        fields = fields | {HEAD: records.encode(self.head)}
        return Commit(self.key, self.version, fields, index, **more)

    def write(self, commit: Commit) -> None:
        if not self.store.commit([commit])[0]:
            raise Overtaken


def with_user(store: Store, key: UserKey, work: Callable[[Held], Outcome]) -> Outcome:
    """Do work on a user who must exist, again if another writes to them in the meantime."""
    for _ in range(ATTEMPTS):
        held = Held(store, key, *store.read([(key, [HEAD])]))
        held.require()
        try:
            return work(held)
        except Overtaken:
            continue
    raise UnavailableError(CONTENDED)
