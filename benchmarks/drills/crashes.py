"""The server is killed, and its store is killed, paused, cut off or full."""

import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.drills.audit import audit, require
from benchmarks.drills.load import Load, changing
from benchmarks.drills.stage import DETECTOR, Counts, Stage, status
from benchmarks.servers import DURABLE, Redis, Relay, Server, redis_cluster, store_options, until
from earlyrisk.service.client import Client
from earlyrisk.service.errors import UnavailableError
from earlyrisk.service.limits import MIB

Outage = Callable[[], AbstractContextManager[None]]
_COMMITTED = b"EVAL", b":1\r\n"


def kills(stage: Stage, times: int, *, store: str) -> Counts:
    chance = random.Random(stage.seed)
    with store_options(store, stage.new_folder()) as options, stage.server(*options) as server:
        with Load([server], changing, stage.seed) as load:
            for _ in range(times):
                load.advance(chance.randint(1, 120))
                time.sleep(chance.random() / 100)
                server.kill()
                server.start()
        return {"kills": times} | audit(stage, server, load)


def outages(stage: Stage, times: int) -> Counts:
    """Of each kind, on one Redis. A kill or a cut comes between a commit and its reply."""
    with (
        Redis(stage.new_folder(), *DURABLE) as node,
        Relay(node.port) as relay,
        stage.server("--redis-url", f"redis://127.0.0.1:{relay.port}") as server,
    ):

        def lose_reply(then: Callable[[], object] = lambda: None) -> None:
            lost = relay.lost
            relay.lose(*_COMMITTED, then)
            load.until(lambda: relay.lost > lost)

        @contextmanager
        def killed() -> Iterator[None]:
            lose_reply(node.kill)
            yield
            node.start()

        @contextmanager
        def cut_off() -> Iterator[None]:
            lose_reply(lambda: setattr(relay, "cut", True))
            yield
            relay.cut = False

        kinds: dict[str, Outage] = {
            "killed": killed,
            "paused": partial(paused, node),
            "cut off": cut_off,
        }
        with Load([server], changing, stage.seed) as load:
            counts = _suffer(server, load, kinds, times)
            for _ in range(10 * times):
                lose_reply()
                load.advance(10)
        return counts | {"replies lost": relay.lost} | audit(stage, server, load)


def cluster_outages(stage: Stage, times: int) -> Counts:
    """Of one primary in three, with no replica to take its place."""
    with (
        redis_cluster(stage.new_folder()) as nodes,
        stage.server("--redis-url", nodes[0].url) as server,
    ):

        @contextmanager
        def killed() -> Iterator[None]:
            nodes[0].kill()
            yield
            nodes[0].start()

        kinds: dict[str, Outage] = {"killed": killed, "paused": partial(paused, nodes[1])}
        with Load([server], changing, stage.seed) as load:
            counts = _suffer(server, load, kinds, times)
        return counts | audit(stage, server, load)


@contextmanager
def paused(node: Redis) -> Iterator[None]:
    node.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.process.send_signal(signal.SIGCONT)


def _suffer(server: Server, load: Load, kinds: dict[str, Outage], times: int) -> Counts:
    counts: Counts = {"outages": times * len(kinds)}

    def note(name: str, seconds: float) -> None:
        counts[name] = max(counts.get(name, 0), seconds)

    for kind, outage in [*kinds.items()] * times:
        load.advance(50)
        with outage():
            start = time.monotonic()
            require(status(server, "readyz") == 503, f"It is ready while Redis is {kind}.")
            note(f"most seconds to a 503, {kind}", time.monotonic() - start)
            require(status(server, "healthz") == 200, f"It is unhealthy while Redis is {kind}.")
            note(f"most seconds to a 503, {kind}", load.until_all_fail())
        start = time.monotonic()
        load.until(lambda: status(server, "readyz") == 200)
        note("most seconds to recover", time.monotonic() - start)
    return counts


def small_disk(folder: Path, size: int) -> list[str]:
    """What runs a command with a disk of its own at `folder`. It needs no special rights."""
    mount = f'mount -t tmpfs -o size={size} tmpfs "$0" && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]


def can_make_a_disk(folder: Path) -> bool:
    """Not every system lets a user have a namespace."""
    command = [*small_disk(folder, MIB), "true"]
    return bool(shutil.which("unshare")) and not subprocess.call(command, stderr=subprocess.DEVNULL)


def full_disk(stage: Stage, mebibytes: int) -> Counts:
    """First the store grows until it is full. Then another program takes the disk's last byte."""
    folder = stage.new_folder()
    under = small_disk(folder, 64 * mebibytes * MIB)
    with (
        Server(*stage.serving, "--data-dir", str(folder / "data"), under=under) as server,
        Client(server.url, cohort="other", patience=0) as client,
    ):
        until(lambda: status(server, "readyz") == 200)
        client.send({"user": user, "text": "rain"} for user in "abc")
        ballast = Path(f"/proc/{server.process.pid}/root{folder}/ballast")
        with Load([server], changing, stage.seed) as load:
            load.advance(100)
            _fill(ballast, leaving=(4 + mebibytes) * MIB)
            slowest = load.until_all_fail()
            client.erase_user("a")
            _fill(ballast, leaving=0)
            load.until_all_fail()
            ranked = {each.user for each in client.ranking(DETECTOR)}
            require(ranked == {"b", "c"}, f"On a full disk the ranking is {ranked}.")
            erased = 0
            with suppress(UnavailableError):
                client.erase_user("b")
                erased = 1
            ballast.unlink()
            load.advance(100)
        counts = {"most seconds to a 503": slowest, "erasures with no byte free": erased}
        return counts | audit(stage, server, load)


def _fill(ballast: Path, leaving: int) -> None:
    with ballast.open("ab", buffering=0) as file, suppress(OSError):
        while (spare := shutil.disk_usage(ballast).free - leaving) > 0:
            file.write(bytes(min(spare, MIB)))
