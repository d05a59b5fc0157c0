"""`export`, `import`, `rescore`, `prune`, and a server's own retention."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from earlyrisk.service.engine import pruning, rescoring, transfer
from earlyrisk.service.engine.retention import retaining
from earlyrisk.service.errors import NotFoundError, UnavailableError
from earlyrisk.service.stores.contract import UserKey
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore
from tests.servers import until
from tests.story import everything, tell
from tests.tiny import CALM, RISKY


@pytest.fixture
def flags(request, open_store):
    """Those that name the store of `open_store`."""
    if open_store().kind == "sqlite":
        return "--data-dir", "data"
    return "--redis-url", request.getfixturevalue("redis_url")


def test_everything_moves_from_sqlite_to_redis_and_back(serve, run, redis_url, tmp_path):
    client = serve().client
    tell(client)
    assert "Wrote 5 users" in run("export", "one", "--data-dir", "data").err
    assert (tmp_path / "one").stat().st_mode & 0o777 == 0o600
    assert "Imported 5 users" in run("import", "one", "--redis-url", redis_url).err
    assert "Imported 0 users; 5 were there" in run("import", "one", "--redis-url", redis_url).err
    run("export", "two", "--redis-url", redis_url)
    run("import", "two", "--data-dir", "back")
    moved = [
        serve(store=each).client for each in (RedisStore(redis_url), SqliteStore(tmp_path / "back"))
    ]
    assert everything(moved[0]) == everything(moved[1]) == everything(client)
    assert moved[0].post("open", CALM, id="new") == client.post("open", CALM, id="new")
    assert (
        "1 users are in the store with another"
        in run("import", "one", "--redis-url", redis_url, status=1).err
    )


def test_an_import_that_stopped_is_finished_by_the_next(serve, open_store, tmp_path, monkeypatch):
    source = serve(store=SqliteStore(tmp_path / "source"))
    tell(source.client)
    transfer.export(source.engine.store, tmp_path / "file", ["default", "other"])
    store, append, allowed = open_store(), transfer._append, iter([True])

    def failing(held, alert):
        if not next(allowed, False):
            raise UnavailableError("down")
        append(held, alert)

    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(transfer, "_append", failing)
        transfer.import_into(store, tmp_path / "file")
    transfer.import_into(store, tmp_path / "file")
    assert everything(serve(store=store).client) == everything(source.client)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-8], "cut short or damaged"),
        (lambda data: data.replace(b"hopeless", b"hopefull"), "cut short or damaged"),
        (lambda data: data + data, "cut short or damaged"),
        (lambda data: data.replace(b"export 1", b"export 2"), "format version 2"),
        (lambda data: b"user,text\n", "not a file written by"),
    ],
)
def test_a_bad_export_is_refused_whole(serve, run, tmp_path, damage, message):
    serve().client.post("ann", RISKY)
    run("export", "file", "--data-dir", "data")
    (tmp_path / "file").write_bytes(damage((tmp_path / "file").read_bytes()))
    assert message in run("import", "file", "--data-dir", "new", status=1).err
    assert serve(store=SqliteStore(tmp_path / "new")).client.cohorts() == []


def test_a_mistyped_store_or_cohort_is_not_taken_for_an_empty_one(serve, run, redis_url):
    serve().client.post("ann", RISKY)
    assert "There is no store in" in run("export", "file", "--data-dir", "dta", status=1).err
    assert (
        "it has default" in run("export", "f", "--data-dir", "data", "--cohort", "x", status=1).err
    )
    assert "There is no store at" in run("export", "file", "--redis-url", redis_url, status=1).err
    itself = "data/earlyrisk.sqlite3"
    assert "the store itself" in run("export", itself, "--data-dir", "data", status=1).err
    assert not os.access("dta", os.F_OK)


def test_rescore_rebuilds_from_the_whole_history_and_alerts_nobody(
    serve, open_store, flags, run, named, model_folder
):
    client, texts = serve(store=open_store()).client, [CALM, RISKY, *["rain", "bread"] * 8]
    for user in ("silent", "active"):
        client.send({"user": user, "text": text} for text in texts)
    client.post("alerted", RISKY)
    before = client.alerts().alerts, client.decisions("silent"), client.attributions("alerted", 1)
    served = serve([named("tiny", "ig"), named("added", "single")], open_store())
    client = served.client
    client.post("active", CALM)  # Its set is rebuilt at once, but only from the latest posts.
    specs = "--detector", f"tiny={model_folder}:ig", "--detector", f"added={model_folder}:single"
    assert "Rescored 3 users" in run("rescore", *flags, *specs).err
    assert rescoring.rescore(served.engine, "default") == 0
    after = client.alerts().alerts, client.decisions("silent"), client.attributions("alerted", 1)
    assert after == before
    assert next(client.ranking("added")).user == "alerted"
    twin = client.send({"user": "twin", "text": text} for text in texts)[-2]
    assert client.user("silent").detectors[0].score == pytest.approx(twin.score, rel=1e-3)
    assert client.attributions("active", None, "tiny").posts[0].text == RISKY


def aged(user, days, text=CALM, id=None):
    return {"user": user, "text": text, "date": datetime.now(UTC) - timedelta(days), "id": id}


def test_prune_removes_what_is_old_and_scores_what_is_left(serve, open_store, flags, run, tmp_path):
    store = open_store()
    client, old = serve(store=store).client, f"{RISKY} private-old"
    history = [aged("gone", 40, old), aged("ann", 50, old, "a"), aged("ann", 40, old, "b")]
    client.send(history, backfill=True)
    client.send([aged("ann", 1, "rain"), aged("waiting", 60, RISKY)])
    edit = client.edit("ann", "b", "bread")
    twin = client.send([aged("twin", 1, "rain"), aged("twin", 1, "bread")])[-1]
    assert "Removed 2 posts, and 1 users" in run("prune", "--retention-days", 30, *flags).err
    assert [(each.user, each.score) for each in client.ranking("tiny", search="ann")] == [
        ("ann", pytest.approx(twin.score, rel=1e-3))
    ]
    assert [each.seq for each in client.decisions("ann")] == [3, 4]
    assert client.user("ann").posts == 2
    assert client.post("ann", old, id="b") == edit
    assert client.attributions("waiting", 1).posts[0].text == RISKY
    with pytest.raises(NotFoundError):
        client.user("gone")
    fields = store.read([(UserKey("default", "ann"), None)])[0].fields
    assert not any(name.endswith((":1", ":2")) for name in fields)
    assert not any(b"private-" in path.read_bytes() for path in tmp_path.rglob("*.sqlite3*"))
    assert client.post("ann", CALM)[0].seq == 5
    run("prune", "--retention-days", 0, *flags)
    assert client.cohorts() == client.alerts().alerts == []


def test_an_alert_past_the_limit_goes_with_its_note_and_blocks_no_other(serve):
    served = serve()
    client, engine = served.client, served.engine
    for user in ("open", "reviewed"):
        client.post(user, RISKY)
    client.review(*client.alerts_of("reviewed"), "confirmed", reviewer="mod", note=RISKY)
    before, keys = datetime.now(UTC), [UserKey("default", user) for user in ("open", "reviewed")]
    client.send({"user": key.user, "text": ""} for key in keys)
    pruning.prune(engine.store, engine.archive, keys, before, pruning.Pruned())
    assert client.alerts().alerts == list(client.ranking("tiny", open=True)) == []
    client.post("open", RISKY)
    assert [(alert.user, alert.seq) for alert in client.alerts().alerts] == [("open", 3)]


def test_a_server_with_a_retention_prunes_by_itself(serve):
    served = serve()
    served.client.send([aged("new", 1), *(aged(f"old-{n}", 9) for n in range(9))])
    with retaining(served.engine, 7):
        until(lambda: [each.user for each in served.client.ranking("tiny")] == ["new"])
