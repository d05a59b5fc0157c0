"""The contract of a store, held against both."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from earlyrisk.service.stores.contract import Commit, Record, UserKey

ANN, BOB = UserKey("c", "ann"), UserKey("c", "bob")
EVERYTHING = [(b"", b"\xff")]


@pytest.fixture
def store(open_store):
    return open_store()


def write(store, key, fields=None, index=(), feed=(), **more):
    [record] = store.read([(key, [])])
    commit = Commit(
        key, record.version, fields or {}, dict(zip("ab", index, strict=False)), feed, **more
    )
    assert store.commit([commit]) == [True]
    return commit.token


def whole_feed(store, place=(), limit=3):
    found = []
    while True:
        entries, place = store.feed("c", place, limit)
        if not entries:
            return found, place
        assert len(entries) <= limit
        found += entries


def test_an_unknown_user_has_no_version_and_no_fields(store):
    assert store.read([(ANN, ["a"])]) == [Record("", {})]
    assert store.read([]) == store.commit([]) == store.users("c") == []


def test_a_commit_adds_and_overwrites_fields_byte_for_byte(store):
    write(store, ANN, {"a": b"old", "b": bytes(range(256)), "empty": b""})
    version = write(store, ANN, {"a": b"new"})
    assert store.read([(ANN, ["a", "b", "empty", "absent", "a"]), (BOB, ["a"])]) == [
        Record(version, {"a": b"new", "b": bytes(range(256)), "empty": b""}),
        Record("", {}),
    ]


def test_a_commit_may_hold_very_many_fields(store):
    fields = {f"p:{n}": b"%d" % n for n in range(40_000)}
    write(store, ANN, fields)
    assert store.read([(ANN, list(fields))])[0].fields == fields


def test_a_stale_commit_writes_nothing_and_spares_its_mates(store):
    version = write(store, ANN, {"a": b"1"}, [b"i1"], [b"f1"])
    stale, good = Commit(ANN, "", {"a": b"2"}, {"a": b"i2"}, [b"f2"]), Commit(BOB, "", {"a": b"3"})
    assert store.commit([stale, good]) == [False, True]
    assert store.read([(ANN, ["a"])]) == [Record(version, {"a": b"1"})]
    assert store.scan("c", EVERYTHING, 9) == [b"i1"]
    assert whole_feed(store)[0] == [b"f1"]


def test_one_of_many_racing_commits_wins(open_store):
    stores = [open_store() for _ in range(4)]
    commits = [Commit(ANN, "", {"a": b"%d" % n}, feed=[b"%d" % n]) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        won = list(pool.map(lambda n: stores[n % 4].commit([commits[n]])[0], range(12)))
    assert won.count(True) == 1
    assert whole_feed(stores[0])[0] == [b"%d" % won.index(True)]


def test_a_commit_read_before_an_erasure_cannot_undo_it(store):
    late = Commit(ANN, write(store, ANN, {"a": b"1"}), {"a": b"late"})
    store.erase("c", "ann")
    assert store.commit([late]) == [False]
    write(store, ANN, {"a": b"1"})
    assert store.commit([late]) == [False]


@pytest.mark.parametrize("user", ["ann", None])
def test_a_first_commit_accepted_before_an_erasure_is_erased_with_it(store, user):
    before = time.perf_counter() - 60
    store.erase("c", user)
    elsewhere = UserKey("other", "ann")
    late = [
        Commit(key, "", {"a": b"1"}, feed=[b"1"], arrived=before) for key in (ANN, BOB, elsewhere)
    ]
    assert store.commit(late) == [True] * 3
    assert store.cohorts() == ({"c": 1, "other": 1} if user else {"other": 1})
    assert store.read([(ANN, None)]) == [Record("", {})]
    write(store, ANN, {"a": b"after"})
    assert store.read([(ANN, None)])[0].fields == {"a": b"after"}


def test_fields_are_removed_and_read_whole(store):
    write(store, ANN, {"head": b"1", "a": b"2", "b": b"3"})
    write(store, ANN, {"c": b"4"}, removed=["a", "absent"])
    assert store.read([(ANN, None)])[0].fields == {"head": b"1", "b": b"3", "c": b"4"}


def test_a_user_is_discarded_only_at_the_version_that_was_read(store):
    old, new = write(store, ANN), write(store, ANN, index=[b"a"])
    assert (store.discard(ANN, old), store.cohorts()) == (False, {"c": 1})
    assert (store.discard(ANN, new), store.cohorts()) == (True, {})
    assert store.count("c", EVERYTHING) == 0


def test_index_entries_are_replaced_and_read_between_bounds(store):
    write(store, ANN, index=[b"a0", b"b9"])
    write(store, ANN, index=[b"a1", b"b1"])
    for n in range(2, 8):
        write(store, UserKey("c", f"u{n}"), index=[b"a%d" % n])
    assert store.count("c", [(b"a1", b"a7")]) == 5
    assert store.count("c", [(b"a", b"b"), (b"b", b"c")]) == 8
    assert sorted(store.scan("c", [(b"a1", b"a7")], 2))[:2] == [b"a2", b"a3"]
    assert sorted(store.scan("c", [(b"a6", b"b"), (b"b", b"c")], 9)) == [b"a7", b"b1"]


def test_the_feed_skips_and_repeats_nothing_even_if_entries_go_back_in_time(store):
    for n in range(10, 30):
        write(store, UserKey("c", f"u{n % 7}"), feed=[b"%d" % n])
    found, place = whole_feed(store)
    assert found == [b"%d" % n for n in range(10, 30)]
    write(store, ANN, feed=[b"01", b"00"])
    assert whole_feed(store, place)[0] == [b"01", b"00"]


def test_a_place_in_the_feed_survives_the_erasure_of_everything(store):
    write(store, ANN, feed=[b"1", b"2"])
    _, place = whole_feed(store)
    store.erase("c", "ann")
    write(store, ANN, feed=[b"3"])
    assert whole_feed(store, place)[0] == whole_feed(store)[0] == [b"3"]


def test_a_place_that_the_feed_never_had_is_gone(store):
    write(store, ANN, feed=[b"1"])
    _, place = whole_feed(store)
    for wrong in ([at + 1 for at in place], [*place, 0]):
        assert store.feed("c", wrong, 9) is None


def test_erasure_takes_one_user_of_one_cohort(store):
    elsewhere = UserKey("other", "ann")
    for key in (ANN, BOB, elsewhere):
        write(store, key, {"a": b"1"}, [key.user.encode()], [key.user.encode()])
    store.erase("c", "ann")
    store.erase("c", "never-seen")
    assert [bool(each.fields) for each in store.read([(ANN, ["a"]), (elsewhere, ["a"])])] == [0, 1]
    assert (store.users("c"), store.users("other")) == (["bob"], ["ann"])
    assert store.scan("c", EVERYTHING, 9) == whole_feed(store)[0] == [b"bob"]
    assert store.scan("other", EVERYTHING, 9) == store.feed("other", [], 9)[0] == [b"ann"]


def test_names_that_look_alike_are_different_users(store):
    names = ["a", "A", "a ", "a\0", "a\0b", "}x", "{0}", "1", "01", "1.0", "名前", "a:user:b"]
    for name in names:
        write(store, UserKey("c", name), {"name": name.encode()})
    assert sorted(store.users("c")) == sorted(names)
    records = store.read([(UserKey("c", name), ["name"]) for name in names])
    assert [record.fields["name"].decode() for record in records] == names


def test_a_store_opened_again_is_the_same_store(open_store):
    first = open_store()
    version = write(first, ANN, {"a": b"1"})
    first.close()
    second = open_store()
    assert 0 < second.usage().used < second.usage().limit
    assert second.read([(ANN, ["a"])]) == [Record(version, {"a": b"1"})]
