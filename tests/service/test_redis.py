"""What only Redis can do wrong: lose replies, fill up, go away, and be a cluster."""

from contextlib import closing

import pytest
import redis

from earlyrisk.service.errors import StoreError, UnavailableError
from earlyrisk.service.stores.contract import Commit, Record, UserKey
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.redis_keys import BUCKETS, Keys
from tests import servers
from tests.tiny import CALM, RISKY

ANN = UserKey("c", "ann")


@pytest.mark.parametrize("erased_meanwhile", [False, True])
def test_a_commit_retried_after_a_lost_reply_applies_once(
    redis_server, redis_url, erased_meanwhile
):
    with (
        servers.Relay(redis_server.port) as relay,
        closing(RedisStore(redis_url)) as direct,
        closing(RedisStore(redis_url.replace(f":{redis_server.port}", f":{relay.port}"))) as store,
    ):
        relay.lose(b"EVAL", b":1\r\n", lambda: erased_meanwhile and direct.erase("c", "ann"))
        commit = Commit(ANN, "", {"a": b"1"}, feed=[b"alert"])
        assert store.commit([commit]) == [True]
        assert relay.lost == 1
        held = direct.read([(ANN, ["a"])]), direct.feed("c", [], 9)[0]
    if erased_meanwhile:
        assert held == ([Record("", {})], [])
    else:
        assert held == ([Record(commit.token, {"a": b"1"})], [b"alert"])


def test_a_full_redis_takes_no_post_but_serves_reads_and_erasures(serve, tmp_path):
    with servers.Redis(tmp_path / "redis") as node:
        served = serve(store=RedisStore(node.url))
        for user in ("ann", "bob"):
            served.client.post(user, RISKY)
        node.client.config_set("maxmemory", 1)
        refused = served.http.post("/v1/posts", json={"user": "ann", "text": CALM, "id": "2"})
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert "ann" not in refused.text
        served.client.erase_user("bob")
        assert [(each.user, each.seq) for each in served.client.ranking("tiny")] == [("ann", 1)]
        node.client.config_set("maxmemory", 0)
        assert served.client.post("ann", CALM, id="2")[0].seq == 2


def test_the_service_is_unready_while_redis_is_down_and_then_carries_on(serve, tmp_path):
    with servers.Redis(tmp_path / "redis", *servers.DURABLE) as node:
        served = serve(store=RedisStore(node.url))
        first = served.client.post("ann", RISKY)
        node.kill()
        assert [served.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        with pytest.raises(UnavailableError):
            served.client.post("ann", CALM)
        node.start()
        assert served.http.get("/readyz").status_code == 200
        assert first + served.client.post("ann", CALM) == served.client.decisions("ann")


def test_a_redis_that_would_evict_users_is_refused(tmp_path):
    with servers.Redis(tmp_path, "--maxmemory-policy", "allkeys-lru") as node:
        with pytest.raises(StoreError, match="Set it to noeviction"):
            RedisStore(node.url)
        assert node.client.keys() == []


def test_a_newer_format_is_refused_untouched(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        client.set("earlyrisk:store", '{"format": 2}')
        with pytest.raises(StoreError, match="format version 2, and this release reads 1"):
            RedisStore(redis_url)
        assert client.mget(client.keys()) == [b'{"format": 2}']


@pytest.mark.parametrize("url", ["127.0.0.1:{port}", "redis://:s3cret@127.0.0.1:{port}"])
def test_a_wrong_address_is_reported_without_its_password(url, redis_server):
    with pytest.raises(StoreError, match="--redis-url") as refusal:
        RedisStore(url.format(port=redis_server.port))
    assert "s3cret" not in str(refusal.value)


def test_a_three_node_cluster_serves_everything_and_survives_a_restart(serve, tmp_path):
    users = ["}x", "{a}", *(f"u{n}" for n in range(150))]
    risky = users[::4]
    with servers.redis_cluster(tmp_path) as nodes:
        client = serve(store=RedisStore(nodes[0].url)).client
        client.send({"user": user, "text": RISKY if user in risky else CALM} for user in users)
        buckets = [
            {key.split(b":")[1] for key in node.client.keys("earlyrisk:{*")} for node in nodes
        ]
        assert sorted(map(len, buckets)) == [10, 10, 12]
        ranking, feed = list(client.ranking("tiny")), client.alerts()
        assert {each.user for each in ranking[: len(risky)]} == set(risky)
        assert sorted(each.user for each in ranking) == sorted(users)
        assert sorted(alert.user for alert in feed.alerts) == sorted(risky)

        nodes[1].kill()
        with pytest.raises(UnavailableError):
            client.alerts()
        nodes[1].start()
        servers.until(lambda: servers.whole(nodes))
        assert (list(client.ranking("tiny")), client.alerts()) == (ranking, feed)
        assert {each.seq for each in client.send({"user": u, "text": CALM} for u in users)} == {2}

        client.erase_user("}x")
        assert client.alerts().alerts == [alert for alert in feed.alerts if alert.user != "}x"]
        client.erase_cohort()
        left = {
            key.rsplit(b":", 1)[1]
            for node in nodes
            for key in node.client.scan_iter()
            if b".models" not in key
        } - {b"cohorts"}
        assert left == {b"store", b"positions", b"tokens", b"marks"}


def test_a_bucket_half_moved_to_a_new_node_is_read_and_takes_commits_once_it_has_moved(tmp_path):
    with (
        servers.redis_cluster(tmp_path, spares=1) as nodes,
        closing(RedisStore(nodes[0].url)) as store,
    ):
        first = Commit(ANN, "", {"a": b"1"}, feed=[b"alert"])
        second = Commit(ANN, first.token, {"a": b"2"})
        store.commit([first])
        [source], target = [node for node in nodes if node.client.keys("*:user:ann")], nodes[3]
        record = Keys(BUCKETS).record(ANN)
        slot, to = source.client.cluster("KEYSLOT", record), target.client.cluster("MYID")
        target.client.cluster("SETSLOT", slot, "IMPORTING", source.client.cluster("MYID"))
        source.client.cluster("SETSLOT", slot, "MIGRATING", to)

        source.client.migrate("127.0.0.1", target.port, [record], 0, 60_000)
        assert store.read([(ANN, ["a"])]) == [Record(first.token, {"a": b"1"})]
        assert store.feed("c", [], 9)[0] == [b"alert"]
        assert store.usage().used
        with pytest.raises(UnavailableError):
            store.commit([second])

        rest = source.client.cluster("GETKEYSINSLOT", slot, 99)
        source.client.migrate("127.0.0.1", target.port, rest, 0, 60_000)
        for node in (target, source):
            node.client.cluster("SETSLOT", slot, "NODE", to)
        assert store.commit([second]) == [True]
        assert store.feed("c", [], 9)[0] == [b"alert"]


def test_a_node_that_has_left_the_cluster_is_not_missed(tmp_path):
    with servers.redis_cluster(tmp_path, spares=1) as nodes:
        *staying, leaving = nodes

        def first_port(node):
            return min(node.client.execute_command("CLUSTER", "SLOTS"))[2][1]

        def hand_over_a_slot(holder, owner):
            owner.client.cluster("SETSLOT", 0, "IMPORTING", holder.client.cluster("MYID"))
            owner.client.cluster("SETSLOT", 0, "NODE", owner.client.cluster("MYID"))
            servers.until(lambda: all(first_port(node) == owner.port for node in nodes))

        hand_over_a_slot(nodes[0], leaving)
        with closing(RedisStore(leaving.url)) as store:
            hand_over_a_slot(leaving, nodes[0])
            for node in staying:
                node.client.cluster("FORGET", leaving.client.cluster("MYID"))
            leaving.client.cluster("RESET")
            assert store.usage().used
            leaving.kill()
            assert store.usage().used
