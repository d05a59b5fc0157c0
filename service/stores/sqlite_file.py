"""The SQLite file: opening it, its transactions, its room, and clearing it of what was erased."""

import shutil
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from earlyrisk.model.files import private_folder
from earlyrisk.service.errors import StoreError, UnavailableError
from earlyrisk.service.limits import MIB
from earlyrisk.service.stores.contract import FORMAT_VERSION, Usage, check_format

FILE_NAME = "earlyrisk.sqlite3"
_PATIENCE = 4
"""Seconds to wait for another program's lock."""
_SCHEMA = Path(__file__).with_name("schema.sql")
# Recursive triggers, or a row that REPLACE deletes would not be wiped.
_SETTINGS = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA recursive_triggers = ON"


class SqliteFile:
    def __init__(self, folder: Path) -> None:
        self._path = private_folder(folder) / FILE_NAME
        if not self._path.exists():
            self._path.touch(mode=0o600)  # SQLite gives its journal the same mode.
        self._idle: deque[sqlite3.Connection] = deque()
        self._writer = threading.RLock()
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    database.executescript(
                        f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA.read_text()}"
                        f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                    )
                check_format(version or FORMAT_VERSION, str(self._path))
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} does not open as a store: {error}.") from error

    @contextmanager
    def reading(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self._connection() as database, database:
            database.execute(f"BEGIN {mode}")
            yield database

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._writer, self.reading("IMMEDIATE") as database:
            yield database

    def usage(self) -> Usage:
        """The limit leaves the disk room for the journal of an erasure."""
        size = self._path.stat().st_size
        return Usage(size, size + self._free() - 4 * MIB - min(size // 2, 4_096 * MIB))

    def sweep(self) -> None:
        with self._writer:
            with self.writing() as database:
                dead, stale, moved = database.execute("SELECT * FROM upkeep").fetchone()
                size = self._path.stat().st_size
                if dead > MIB + size / 3 and self._free() > size:
                    database.execute("DELETE FROM cells WHERE id NOT IN (SELECT cell FROM fields)")
                    moved = database.execute("UPDATE upkeep SET dead_bytes = 0, moved_cells = 1")
                elif stale:
                    _rewrite_names(database)
            if moved:
                with self._connection() as database:
                    database.executescript("VACUUM; UPDATE upkeep SET moved_cells = 0")
        # The journal holds older copies of the erased pages until it is emptied. That waits for
        # readers, so it is tried briefly, with posts let through in between.
        for _ in range(16):
            with self._writer, self._connection() as database:
                database.execute("PRAGMA busy_timeout = 25")
                try:
                    if not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return
                finally:
                    database.execute(f"PRAGMA busy_timeout = {1_000 * _PATIENCE}")
            time.sleep(0.25)
        raise UnavailableError("Another program is reading the store; send this again later.")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _free(self) -> int:
        return shutil.disk_usage(self._path.parent).free

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                database = self._idle.pop()
            except IndexError:
                database = sqlite3.connect(
                    self._path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
                )
                database.executescript(_SETTINGS)
            try:
                yield database
            finally:
                self._idle.append(database)
        except sqlite3.OperationalError as error:
            raise UnavailableError(f"The store failed ({error}); try again.") from error


def _rewrite_names(database: sqlite3.Connection) -> None:
    """Emptying a table zeroes its pages whole. The time goes with the users, not their posts."""
    for table in ("users", "entries", "feed"):
        database.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
        database.execute(f"DELETE FROM {table}")
        database.execute(f"INSERT INTO {table} SELECT * FROM kept")
        database.execute("DROP TABLE kept")
    database.execute("UPDATE upkeep SET stale_names = 0")
