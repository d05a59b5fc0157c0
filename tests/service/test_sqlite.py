import random
import sqlite3
from contextlib import closing

import pytest

from earlyrisk.service.errors import StoreError, UnavailableError
from earlyrisk.service.stores.contract import Commit, UserKey
from earlyrisk.service.stores.sqlite import SqliteStore
from earlyrisk.service.stores.sqlite_file import FILE_NAME, SqliteFile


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
                    {f"p:{seq}": user.encode() * chance.randint(1, 30), "a": user.encode() * seq},
                    {"r": chance.randbytes(9) + user.encode()},
                    [user.encode()],
                )
                for user in users
            ]
            assert all(store.commit(commits))
            versions = {commit.key.user: commit.token for commit in commits}
        chance.shuffle(users)
        for end in range(50, 600, 50):
            for user in users[end - 50 : end]:
                store.erase("c", user)
            store.sweep()
            held = b"".join(path.read_bytes() for path in tmp_path.iterdir())
            assert [user for user in users[:end] if user.encode() in held] == []
            assert users[end].encode() in held


def test_overwritten_values_leave_nothing_and_their_room_is_given_back(tmp_path):
    chance, key, version = random.Random(0), UserKey("c", "ann"), ""
    present, gone, sizes = {}, [], []
    with closing(SqliteStore(tmp_path)) as store:
        for _ in range(12):
            words = {f"p:{chance.randrange(400)}": chance.randbytes(12) for _ in range(300)}
            gone += [present[name] for name in words if name in present]
            present |= words
            lengths = (1, 5, 40, 200, 900)
            fields = {name: word * chance.choice(lengths) for name, word in words.items()}
            commit = Commit(key, version, fields)
            assert store.commit([commit]) == [True]
            version = commit.token
            store.sweep()
            held = b"".join(path.read_bytes() for path in tmp_path.iterdir())
            assert [word for word in gone[-300:] if word in held] == []
            sizes.append(len(held))
        assert {
            name: data[:12] for name, data in store.read([(key, None)])[0].fields.items()
        } == present
    assert sizes != sorted(sizes)


def test_a_full_disk_takes_no_post_but_serves_reads_and_erasures(serve, monkeypatch):
    client = serve().client
    client.send({"user": user, "text": "rain", "id": id} for user in ("ann", "bob") for id in "ab")
    with monkeypatch.context() as patch:
        patch.setattr(SqliteFile, "_free", lambda _: 1_000_000)
        with pytest.raises(UnavailableError, match="disk is full"):
            client.post("ann", "more")
        client.erase_user("bob")
        client.delete("ann", "a")
        client.delete("ann", "not yet sent")
        assert [each.user for each in client.ranking("tiny")] == ["ann"]
    assert client.post("ann", "more")[0].seq == 5
