"""Exporting a store to one file, and importing it into any store.

The file is a line that names the format and its version, and then frames: a length and a CRC-32
of four bytes each, and a user's fields as MessagePack. An empty frame ends it. Rankings and the
feed are made again from the fields.
"""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from earlyrisk.model.errors import InputError
from earlyrisk.model.files import replacing
from earlyrisk.model.progress import progress
from earlyrisk.service.engine import feed, records
from earlyrisk.service.engine.held import Held, with_user
from earlyrisk.service.errors import NotFoundError
from earlyrisk.service.schema import Alert
from earlyrisk.service.stores.contract import (
    FORMAT_VERSION,
    Commit,
    Record,
    Store,
    UserKey,
    check_format,
)

_START = b"earlyrisk export "
_FRAME = struct.Struct(">II")
_USERS_A_READ, _BYTES_A_COMMIT = 32, 2_000_000


class _User(msgspec.Struct, array_like=True):
    key: UserKey
    fields: dict[str, bytes]

    def held(self, store: Store) -> Held:
        return Held(store, self.key, Record("exported", self.fields))


@dataclass
class Imported:
    users: int = 0
    same: int = 0
    """Already in the store, just as in the file."""
    different: int = 0
    """Already in the store with another history, and left so."""


def export(store: Store, path: Path, cohorts: Sequence[str]) -> int:
    """How many users were written. Each is read at one instant."""
    count, sizes = 0, store.cohorts()
    with (
        replacing(path) as file,
        progress("Exporting", sum(sizes.get(c, 0) for c in cohorts)) as advance,
    ):
        file.write(b"%s%d\n" % (_START, FORMAT_VERSION))
        # The models come last, so that none which wrote to a user meanwhile is missed.
        for cohort in [*cohorts, records.MODELS]:
            users = sorted(store.users(cohort))
            for start in range(0, len(users), _USERS_A_READ):
                keys = [UserKey(cohort, user) for user in users[start : start + _USERS_A_READ]]
                for key, record in zip(
                    keys, store.read([(key, None) for key in keys]), strict=True
                ):
                    if record.version:
                        data = records.encode(_User(key, record.fields))
                        file.write(_FRAME.pack(len(data), zlib.crc32(data)) + data)
                        count += cohort != records.MODELS
                advance(len(keys))
        file.write(_FRAME.pack(0, 0))
    return count


def import_into(store: Store, path: Path) -> Imported:
    """The whole file is checked first. Running it again finishes an import that was stopped."""
    count = Imported()
    alerts: dict[str, list[Alert]] = defaultdict(list)
    with progress("Importing", sum(1 for _ in _frames(path))) as advance:
        for users in _batches(path):
            applied = store.commit([_commit_of(store, user) for user in users])
            for user, done in zip(users, applied, strict=True):
                if user.key.cohort != records.MODELS:
                    same = not done and store.read([(user.key, None)])[0].fields == user.fields
                    count.users += done
                    count.same += same
                    count.different += not (done or same)
                    alerts[user.key.cohort] += user.held(store).alerts_raised()
            advance(len(users))
    for cohort, own in alerts.items():
        _feed(store, cohort, own)
    return count


def _frames(path: Path) -> Iterator[bytes]:
    size = path.stat().st_size
    with path.open("rb") as file:
        version = file.readline(len(_START) + 10).removeprefix(_START).strip()
        if not (path.is_file() and file.tell() > len(_START) and version.isdigit()):
            raise InputError(f"{path} is not a file written by `earlyrisk export`.")
        check_format(int(version), str(path))
        while len(start := file.read(_FRAME.size)) == _FRAME.size:
            length, check = _FRAME.unpack(start)
            if not length and file.tell() == size:
                return
            if not 0 < length < size or zlib.crc32(data := file.read(length)) != check:
                break
            yield data
    raise InputError(f"{path} is cut short or damaged. Nothing was imported.")


def _batches(path: Path) -> Iterator[list[_User]]:
    users, size = [], 0
    for data in _frames(path):
        users.append(msgspec.msgpack.decode(data, type=_User))
        if (size := size + len(data)) > _BYTES_A_COMMIT:
            yield users
            users, size = [], 0
    yield users


def _commit_of(store: Store, user: _User) -> Commit:
    if user.key.cohort == records.MODELS:
        return Commit(user.key, "", user.fields)
    held = user.held(store)
    held.version = ""
    return held.commit_of(user.fields)


def _feed(store: Store, cohort: str, alerts: Sequence[Alert]) -> None:
    """Append those that it lacks, oldest first."""
    present: set[bytes] = set()
    place: list[int] = []
    while (found := store.feed(cohort, place, 1_000)) and found[0]:
        present.update(found[0])
        place = found[1]
    for entry, alert in sorted(((feed.entry_of(a), a) for a in alerts), key=lambda each: each[0]):
        if entry not in present:
            with suppress(NotFoundError):
                with_user(store, UserKey(cohort, alert.user), partial(_append, alert=alert))


def _append(held: Held, alert: Alert) -> None:
    if alert.id in held.head.alerts:
        held.write(Commit(held.key, held.version, {}, feed=[feed.entry_of(alert)]))
