"""The embedded store: one SQLite file, private to its owner."""

import json
import sqlite3
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from earlyrisk.model.files import private_folder
from earlyrisk.service.errors import StoreError, UnavailableError
from earlyrisk.service.stores.contract import (
    FORMAT_VERSION,
    Commit,
    Record,
    UserKey,
    check_format,
    check_place,
)

FILE_NAME = "earlyrisk.sqlite3"
_SCHEMA = Path(__file__).with_name("schema.sql")
_FIND_USER = "SELECT id, version FROM users WHERE cohort = ? AND name = ?"
_IN_RANGE = "FROM entries WHERE cohort = ? AND entry > ? AND entry < ?"


class SqliteStore:
    kind = "sqlite"

    def __init__(self, folder: Path) -> None:
        self._path = private_folder(folder) / FILE_NAME
        if not self._path.exists():
            self._path.touch(mode=0o600)  # SQLite gives its journal the same mode.
        self._idle: deque[sqlite3.Connection] = deque()
        self._writer = threading.Lock()
        self._swept = False  # The last process may have died halfway through an erasure.
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    database.executescript(
                        f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA.read_text()}"
                        f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                    )
                check_format(version or FORMAT_VERSION, str(self._path))
                [self.identity] = database.execute("SELECT identity FROM store").fetchone()
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} does not open as a store: {error}.") from error

    def read(self, wanted: Sequence[tuple[UserKey, Sequence[str]]]) -> list[Record]:
        records = []
        with self._transaction() as database:
            for key, names in wanted:
                user, version = database.execute(_FIND_USER, key).fetchone() or (None, "")
                rows = database.execute(
                    "SELECT name, fields.value FROM json_each(?) AS wanted "
                    "CROSS JOIN fields ON user = ? AND name = wanted.value",
                    (json.dumps(list(names)), user),
                )
                records.append(Record(version, dict(rows)))
        return records

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        with self._writer, self._transaction("IMMEDIATE") as database:
            return [_apply(database, commit) for commit in commits]

    def users(self, cohort: str) -> list[str]:
        with self._transaction() as database:
            rows = database.execute("SELECT name FROM users WHERE cohort = ?", (cohort,))
            return [name for (name,) in rows]

    def scan(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]], limit: int) -> list[bytes]:
        query = f"SELECT entry {_IN_RANGE} ORDER BY entry LIMIT ?"
        with self._transaction() as database:
            return [
                entry
                for bounds in ranges
                for (entry,) in database.execute(query, (cohort, *bounds, limit))
            ]

    def count(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]]) -> int:
        query = f"SELECT count(*) {_IN_RANGE}"
        with self._transaction() as database:
            return sum(database.execute(query, (cohort, *each)).fetchone()[0] for each in ranges)

    def feed(self, cohort: str, after: Sequence[int], limit: int) -> tuple[list[bytes], list[int]]:
        with self._transaction() as database:
            end = database.execute("SELECT seq FROM sqlite_sequence WHERE name = 'feed'").fetchone()
            [start] = check_place(after, end or [0])
            rows = database.execute(
                "SELECT position, entry FROM feed WHERE cohort = ? AND position > ? "
                "ORDER BY position LIMIT ?",
                (cohort, start, limit),
            ).fetchall()
        return [entry for _, entry in rows], [rows[-1][0] if rows else start]

    def erase(self, cohort: str, users: Sequence[str]) -> None:
        for start in range(0, len(users), 100):  # Other writers get a turn in between.
            with self._writer, self._transaction("IMMEDIATE") as database:
                deleted = database.executemany(
                    "DELETE FROM users WHERE cohort = ? AND name = ?",
                    [(cohort, user) for user in users[start : start + 100]],
                )
                self._swept &= not deleted.rowcount
        with self._writer, self._connection() as database:
            if not self._swept:
                # secure_delete misses the copies that rows leave as they move between pages.
                database.execute("VACUUM")
                self._swept = True
            # The journal holds older copies of the erased pages until it is emptied.
            if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise UnavailableError("Another program is reading the store; erase again later.")

    def ping(self) -> None:
        with self._transaction() as database:
            database.execute("SELECT * FROM store").fetchall()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self._connection() as database, database:
            database.execute(f"BEGIN {mode}")
            yield database

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                database = self._idle.pop()
            except IndexError:
                database = sqlite3.connect(
                    self._path, timeout=10, isolation_level=None, check_same_thread=False
                )
                database.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
                )
            try:
                yield database
            finally:
                self._idle.append(database)
        except sqlite3.OperationalError as error:
            raise UnavailableError(f"The store failed ({error}); try again.") from error


def _apply(database: sqlite3.Connection, commit: Commit) -> bool:
    _, version = database.execute(_FIND_USER, commit.key).fetchone() or (None, "")
    if version != commit.expected:
        return False
    [user] = database.execute(
        "INSERT INTO users (cohort, name, version) VALUES (?, ?, ?) "
        "ON CONFLICT (cohort, name) DO UPDATE SET version = excluded.version RETURNING id",
        (*commit.key, commit.token),
    ).fetchone()
    cohort = commit.key.cohort
    database.executemany(
        "INSERT INTO fields VALUES (?, ?, ?) "
        "ON CONFLICT (user, name) DO UPDATE SET value = excluded.value",
        [(user, name, value) for name, value in commit.fields.items()],
    )
    database.execute("DELETE FROM entries WHERE user = ?", (user,))
    database.executemany(
        "INSERT INTO entries VALUES (?, ?, ?)", [(cohort, entry, user) for entry in commit.index]
    )
    database.executemany(
        "INSERT INTO feed (cohort, user, entry) VALUES (?, ?, ?)",
        [(cohort, user, entry) for entry in commit.feed],
    )
    return True
