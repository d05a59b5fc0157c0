import random
import sqlite3
from contextlib import closing

import pytest

from earlyrisk.service.errors import StoreError
from earlyrisk.service.stores.contract import Commit, UserKey
from earlyrisk.service.stores.sqlite import FILE_NAME, SqliteStore


def test_every_file_is_private_to_its_owner(tmp_path):
    with closing(SqliteStore(tmp_path / "data")) as store:
        store.commit([Commit(UserKey("c", "ann"), "", {"a": b"1"})])
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    assert modes == {"data": 0o700} | {f"{FILE_NAME}{end}": 0o600 for end in ("", "-wal", "-shm")}


def test_a_newer_format_is_refused_untouched(tmp_path):
    SqliteStore(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        database.execute("PRAGMA user_version = 2")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(StoreError, match="format version 2, and this release reads 1"):
        SqliteStore(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_file_that_is_no_store_is_refused_untouched(tmp_path):
    (tmp_path / FILE_NAME).write_text("my notes " * 100)
    with pytest.raises(StoreError, match="does not open as a store"):
        SqliteStore(tmp_path)
    assert (tmp_path / FILE_NAME).read_text() == "my notes " * 100


def test_erasure_leaves_nothing_in_pages_that_rows_have_moved_through(tmp_path):
    chance = random.Random(0)
    users = [f"user-{chance.getrandbits(48):012x}" for _ in range(600)]
    versions = dict.fromkeys(users, "")
    with closing(SqliteStore(tmp_path)) as store:
        for seq in range(4):
            commits = [
                Commit(
                    UserKey("c", user),
                    versions[user],
                    {name: user.encode() * chance.randint(1, 30) for name in ("head", f"p:{seq}")},
                    [chance.randbytes(9) + user.encode()],
                    [user.encode()],
                )
                for user in users
            ]
            assert all(store.commit(commits))
            versions = {commit.key.user: commit.token for commit in commits}
        chance.shuffle(users)
        for end in range(50, 600, 50):
            store.erase("c", users[end - 50 : end])
            held = b"".join(path.read_bytes() for path in tmp_path.iterdir())
            assert [user for user in users[:end] if user.encode() in held] == []
            assert users[end].encode() in held
