"""Several servers on one Redis or on a cluster, through races, failovers and a resharding."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from datetime import UTC, datetime

from redis.crc import REDIS_CLUSTER_HASH_SLOTS

from benchmarks.drills.audit import audit, require
from benchmarks.drills.crashes import paused
from benchmarks.drills.load import Load, perform, posting, racing
from benchmarks.drills.stage import DETECTOR, Counts, Stage, metric, status
from benchmarks.servers import DEADLINE, DURABLE, Redis, Server, redis_cluster, until, whole
from earlyrisk.service.client import Client
from earlyrisk.service.stores.contract import UserKey
from earlyrisk.service.stores.redis_keys import BUCKETS, Keys


@contextmanager
def _servers(stage: Stage, node: Redis) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        yield [stack.enter_context(stage.server("--redis-url", node.url)) for _ in range(3)]


def races(stage: Stage, posts: int, *, cluster: bool) -> Counts:
    with ExitStack() as stack:
        if cluster:
            node = stack.enter_context(redis_cluster(stage.new_folder(), replicas=True))[0]
        else:
            node = stack.enter_context(Redis(stage.new_folder(), *DURABLE))
        servers = stack.enter_context(_servers(stage, node))
        with Load(servers, racing(), stage.seed) as load:
            for _ in range(10):
                load.advance(posts // 10)
        return _races_lost(servers) | audit(stage, servers[0], load)


def resharding(stage: Stage, slots: int) -> Counts:
    """While posts race, slots go from every primary to an empty one, and half on to the first."""
    with (
        redis_cluster(stage.new_folder(), replicas=True, spares=1) as nodes,
        _servers(stage, nodes[0]) as servers,
    ):
        first, empty = (node.client.cluster("MYID") for node in (nodes[0], nodes[-1]))
        keys = Keys(BUCKETS)
        in_each_bucket = {keys.marks(UserKey("", f"r{n}")): f"r{n}" for n in range(1_000)}
        with Load(servers, racing([*in_each_bucket.values()]), stage.seed) as load:
            load.advance(200)
            _reshard(nodes[0], "all", empty, slots)
            load.advance(100)
            moved = nodes[-1].client.dbsize()
            _reshard(nodes[0], empty, first, slots // 2)
            load.advance(100)
        require(moved, "No key was moved.")
        counts: Counts = {"slots moved": slots + slots // 2}
        return counts | _races_lost(servers) | audit(stage, servers[0], load)


def _reshard(node: Redis, source: bytes | str, target: bytes, slots: int) -> None:
    command: list[bytes | str] = ["redis-cli", "--cluster", "reshard", f"127.0.0.1:{node.port}"]
    command += ["--cluster-from", source, "--cluster-to", target, "--cluster-slots", str(slots)]
    patience = DEADLINE * (1 + 8 * slots / REDIS_CLUSTER_HASH_SLOTS)
    done = subprocess.run([*command, "--cluster-yes"], capture_output=True, timeout=patience)
    require(not done.returncode, f"redis-cli failed: {done.stdout[-500:]!r} {done.stderr!r}")


def _races_lost(servers: Sequence[Server]) -> Counts:
    lost = sum(metric(each.url, "earlyrisk_commit_conflicts_total") for each in servers)
    return {"commits that lost a race": int(lost)}


def failovers(stage: Stage, times: int, *, behind: bool) -> Counts:
    """A primary is killed, and comes back as a replica. Then every post is sent again.

    With `behind`, its replica had stopped hearing from it, so answered posts are lost.
    """
    with (
        redis_cluster(stage.new_folder(), replicas=True) as nodes,
        _servers(stage, nodes[0]) as servers,
    ):
        pairs = [[nodes[n], nodes[n + 3]] for n in range(3)]
        with Load(servers, posting, stage.seed) as load:
            for turn in range(times):
                load.advance(200)
                _fail_over(nodes, load, *pairs[turn % 3], behind=behind)
                pairs[turn % 3].reverse()
                load.until(lambda: all(status(each, "readyz") == 200 for each in servers))
            load.advance(100)
        lost = _resend(servers[0], load)
        counts = audit(stage, servers[0], load)
        require(not behind or (lost and load.lost_cursors), "A loss went unnoticed.")
        return {
            "failovers": times,
            "answered posts lost": lost,
            "410s from the feed": load.lost_cursors,
            "most seconds to a 503": max((seconds for _, seconds in load.failures), default=0),
        } | counts


def _fail_over(
    nodes: Sequence[Redis], load: Load, primary: Redis, replica: Redis, *, behind: bool
) -> None:
    load.until(lambda: replica.client.info("replication")["master_repl_offset"])
    with paused(replica) if behind else nullcontext():
        if behind:
            primary.client.client_kill_filter(_type="replica")
            cut = datetime.now(UTC)
            # So many that some are surely this primary's.
            load.until(lambda: sum(alert.time > cut for alert in load.feed) >= 40)
        primary.kill()
    others = [node for node in nodes if node is not primary]
    # Only for now: on a busy machine, so short a time would fail nodes that are well.
    _node_timeout(others, 1_000)
    until(lambda: replica.client.info("replication")["role"] == "master")
    _node_timeout(others, 15_000)
    load.advance(100)
    primary.start()
    until(lambda: primary.client.info("replication")["role"] == "slave" and whole(nodes))


def _node_timeout(nodes: Sequence[Redis], milliseconds: int) -> None:
    for node in nodes:
        node.client.config_set("cluster-node-timeout", milliseconds)


def _resend(server: Server, load: Load) -> int:
    """Every post, with its id. How many the store had lost."""
    with Client(server.url, patience=0) as client:
        users = [each.user for each in client.ranking(DETECTOR)]
        held = {(user, post.id) for user in users for post in client.posts(user)}
        lost = [act for act in load.answers if (act.user, act.id) not in held]
        for act in lost:
            load.answers[act].clear()
        acts = list(load.answers)
        for start in range(0, len(acts), 500):
            load.record(part := acts[start : start + 500], perform(client, part))
    return len(lost)
