"""The embedded store: one SQLite file, private to its owner."""

import json
import time
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from sqlite3 import Connection

from earlyrisk.service.errors import UnavailableError
from earlyrisk.service.stores.contract import (
    HEAD,
    MARK_SECONDS,
    Commit,
    Record,
    Usage,
    UserKey,
    mark_of,
)
from earlyrisk.service.stores.sqlite_file import SqliteFile

_IN_RANGE = "FROM entries WHERE cohort = ? AND entry > ? AND entry < ?"
_ALL_FIELDS = "SELECT name, value FROM fields JOIN cells ON id = cell WHERE user = ?"
_NAMED_FIELDS = (
    "SELECT name, cells.value FROM json_each(?) AS wanted "
    "CROSS JOIN fields ON user = ? AND name = wanted.value CROSS JOIN cells ON cells.id = cell"
)


class SqliteStore:
    kind = "sqlite"
    durability = "an answered post survives a crash or a power cut"

    def __init__(self, folder: Path) -> None:
        self._file = SqliteFile(folder)

    def read(self, wanted: Sequence[tuple[UserKey, Sequence[str] | None]]) -> list[Record]:
        with self._file.reading() as database:
            return [_record(database, key, names) for key, names in wanted]

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        used, limit = self._file.usage()
        if used > limit and not all(commit.frees for commit in commits):
            raise UnavailableError("The store's disk is full. Make room, or erase or prune.")
        with self._file.writing() as database:
            [last] = database.execute("SELECT coalesce(max(id), 0) FROM cells").fetchone()
            cells, marks = count(last + 1), _marks(database, commits)
            return [_erased(commit, marks) or _apply(database, commit, cells) for commit in commits]

    def cohorts(self) -> dict[str, int]:
        with self._file.reading() as database:
            return dict(database.execute("SELECT cohort, count(*) FROM users GROUP BY cohort"))

    def users(self, cohort: str) -> list[str]:
        with self._file.reading() as database:
            rows = database.execute("SELECT name FROM users WHERE cohort = ?", (cohort,))
            return [name for (name,) in rows]

    def scan(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]], limit: int) -> list[bytes]:
        query = f"SELECT entry {_IN_RANGE} ORDER BY entry LIMIT ?"
        with self._file.reading() as database:
            return [
                entry
                for bounds in ranges
                for (entry,) in database.execute(query, (cohort, *bounds, limit))
            ]

    def count(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]]) -> int:
        query = f"SELECT count(*) {_IN_RANGE}"
        with self._file.reading() as database:
            return sum(database.execute(query, (cohort, *each)).fetchone()[0] for each in ranges)

    def feed(
        self, cohort: str, after: Sequence[int], limit: int
    ) -> tuple[list[bytes], list[int]] | None:
        start, *others = after or [0]
        with self._file.reading() as database:
            known = database.execute("SELECT * FROM positions WHERE position = ?", (start,))
            if (not known.fetchall() and start) or others:
                return None
            rows = database.execute(
                "SELECT position, entry FROM feed WHERE cohort = ? AND position > ? "
                "ORDER BY position LIMIT ?",
                (cohort, start, limit),
            ).fetchall()
        return [entry for _, entry in rows], [rows[-1][0] if rows else start]

    def erase(self, cohort: str, user: str | None = None) -> None:
        with self._file.writing() as database:
            now = time.time()
            database.execute("DELETE FROM marks WHERE time < ?", (now - MARK_SECONDS,))
            database.execute("REPLACE INTO marks VALUES (?, ?)", (mark_of(cohort, user), now))
        users = [user] if user else self.users(cohort)
        for start in range(0, len(users), 100):  # Other writers get a turn in between.
            with self._file.writing() as database:
                for each in users[start : start + 100]:
                    _delete(database, UserKey(cohort, each))

    def discard(self, key: UserKey, version: str) -> bool:
        with self._file.writing() as database:
            if unchanged := _find(database, key)[1] in (version, ""):
                _delete(database, key)
            return unchanged

    def sweep(self) -> None:
        self._file.sweep()

    def usage(self) -> Usage:
        with self._file.reading() as database:
            database.execute("SELECT * FROM upkeep").fetchall()
        return self._file.usage()

    def close(self) -> None:
        self._file.close()


def _find(database: Connection, key: UserKey) -> tuple[int | None, str, bytes | None]:
    """A user's number, version and head."""
    query = "SELECT id, version, value FROM users JOIN heads ON user = id"
    found = database.execute(f"{query} WHERE cohort = ? AND name = ?", key).fetchone()
    return found or (None, "", None)


def _record(database: Connection, key: UserKey, names: Sequence[str] | None) -> Record:
    user, version, head = _find(database, key)
    fields = {HEAD: head} if head is not None and (names is None or HEAD in names) else {}
    if names is None:
        fields.update(database.execute(_ALL_FIELDS, (user,)))
    elif user and len(names) > len(fields):
        fields.update(database.execute(_NAMED_FIELDS, (json.dumps(list(names)), user)))
    return Record(version, fields)


def _marks(database: Connection, commits: Sequence[Commit]) -> dict[str, float]:
    """The erasures since the oldest commit's request came, each with its time by `perf_counter`."""
    now, offset = time.perf_counter(), time.time() - time.perf_counter()
    oldest = min([now, *(commit.arrived for commit in commits)])
    query = "SELECT mark, time - ? FROM marks WHERE time > ?"
    return dict(database.execute(query, (offset, oldest + offset)))


def _erased(commit: Commit, marks: dict[str, float]) -> bool:
    own = (mark_of(*commit.key), mark_of(commit.key.cohort)) if marks else ()
    return any(marks[mark] > commit.arrived for mark in own if mark in marks)


def _apply(database: Connection, commit: Commit, cells: Iterator[int]) -> bool:
    user, version, head = _find(database, commit.key)
    if version != commit.expected:
        return False
    fields, cohort = dict(commit.fields), commit.key.cohort
    row = user, commit.token, fields.pop(HEAD, head)
    written = database.execute("REPLACE INTO heads VALUES (?, ?, ?)", row)
    if user is None:
        user = written.lastrowid
        database.execute("INSERT INTO users VALUES (?, ?, ?)", (*commit.key, user))
    for name in commit.removed:
        database.execute("DELETE FROM fields WHERE user = ? AND name = ?", (user, name))
    places = [(user, name, next(cells)) for name in fields]
    database.executemany("INSERT INTO cells VALUES (?, ?)", [(n, fields[f]) for _, f, n in places])
    database.executemany("REPLACE INTO fields VALUES (?, ?, ?)", places)
    database.executemany(
        "REPLACE INTO entries VALUES (?, ?, ?, ?)",
        [(cohort, entry, user, slot) for slot, entry in commit.index.items()],
    )
    for entry in commit.feed:
        position = database.execute(
            "INSERT INTO positions SELECT coalesce(max(position), 0) + ? FROM positions",
            (commit.stride,),
        ).lastrowid
        database.execute("INSERT INTO feed VALUES (?, ?, ?, ?)", (cohort, position, user, entry))
    return True


def _delete(database: Connection, key: UserKey) -> None:
    if (user := _find(database, key)[0]) is not None:
        database.execute("DELETE FROM users WHERE cohort = ? AND name = ?", key)
        for table in ("heads", "fields", "entries", "feed"):
            database.execute(f"DELETE FROM {table} WHERE user = ?", (user,))
        database.execute("UPDATE upkeep SET stale_names = 1")
