"""Real servers for benchmarks, drills and tests, on free ports of this machine."""

import select
import shlex
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS

from earlyrisk.service.client import Client

EARLYRISK = str(Path(sys.executable).with_name("earlyrisk"))
DEADLINE = 120
"""Seconds. It only turns a hang into a failure: no test passes by being quick."""

_COMPOSE = Path(__file__).parents[1] / "docker-compose.yml"
DURABLE = shlex.split(_COMPOSE.read_text().partition("redis-server ")[2].partition("\n")[0])
"""The settings of the Compose file's Redis."""


def free_ports(count: int = 1) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def until(condition: Callable[[], object]) -> None:
    end = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < end, "It never happened."
        time.sleep(0.01)


class Process:
    """It listens within a `with` block, and ends by SIGKILL: nothing may need an orderly stop."""

    def __init__(self, command: Sequence[str], port: int) -> None:
        self.command, self.port = command, port

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self.process = self._launch()
        try:
            until(self._started)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _launch(self) -> Any:
        return subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def _started(self) -> bool:
        assert self.process.poll() is None, f"This did not start: {shlex.join(self.command)}"
        return self._answers()

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Server(Process):
    """`earlyrisk serve`. It listens at once, and its first answer waits for the models."""

    def __init__(self, *options: str, under: Sequence[str] = ()) -> None:
        [port] = free_ports()
        super().__init__([*under, EARLYRISK, "serve", "--port", str(port), *options], port)
        self.url = f"http://127.0.0.1:{port}"


class Redis(Process):
    """A redis-server that keeps its files in `folder`.

    With `tls`, a folder of `ca.crt`, `redis.crt` and `redis.key`, it speaks nothing else.
    """

    def __init__(
        self, folder: Path, *options: str, password: str = "", tls: Path | None = None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        port, self.bus_port = free_ports(2)
        command = ["redis-server", "--bind", "127.0.0.1", "--dir", str(folder), "--save", ""]
        command += ["--cluster-port", str(self.bus_port), "--port", "0" if tls else str(port)]
        place = f"127.0.0.1:{port}"
        if password:
            command += ["--requirepass", password, "--masterauth", password]
            place = f":{password}@{place}"
        if tls:
            command += ["--tls-port", str(port), "--tls-auth-clients", "no"]
            command += ["--tls-cluster", "yes", "--tls-replication", "yes"]
            command += ["--tls-cert-file", f"{tls}/redis.crt", "--tls-key-file", f"{tls}/redis.key"]
            command += ["--tls-ca-cert-file", f"{tls}/ca.crt"]
        super().__init__([*command, *options], port)
        self.url = f"rediss://{place}?ssl_ca_certs={tls}/ca.crt" if tls else f"redis://{place}"
        self.client: Any = redis.Redis.from_url(self.url, protocol=2)

    def kill(self) -> None:
        self.client.close()
        super().kill()

    def _answers(self) -> bool:
        with suppress(redis.ConnectionError):
            return bool(self.client.ping())
        return False


@contextmanager
def earlyrisk(store: Sequence[str], detectors: Sequence[str]) -> Iterator[str]:
    """Yields the server's address."""
    with Server(*store, *(part for each in detectors for part in ("--detector", each))) as server:
        yield server.url


@contextmanager
def serving(kind: str, detectors: Sequence[str], *more: str) -> Iterator[tuple[str, Client]]:
    """A warm server on a new store of that kind: its address, and a client."""
    with (
        tempfile.TemporaryDirectory() as folder,
        store_options(kind, Path(folder)) as options,
        earlyrisk([*options, *more], detectors) as url,
        Client(url) as client,
    ):
        client.post("warm-up", "The first pass is slower.")
        yield url, client


@contextmanager
def store_options(kind: str, folder: Path) -> Iterator[list[str]]:
    """The `serve` options for `sqlite`, or for a `redis` that syncs every write, in a folder."""
    if kind == "sqlite":
        yield ["--data-dir", str(folder)]
        return
    with Redis(folder, *DURABLE) as node:
        yield ["--redis-url", node.url]


@contextmanager
def redis_cluster(
    folder: Path, *, replicas: bool = False, spares: int = 0, **access: Any
) -> Iterator[list[Redis]]:
    """Three durable primaries, then their replicas, then primaries with no slots."""
    settings = ("--cluster-enabled", "yes", "--repl-diskless-sync-delay", "0", *DURABLE)
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(Redis(folder / f"node-{n}", *settings, **access))
            for n in range(3 + 3 * replicas + spares)
        ]
        for n, node in enumerate(nodes):
            node.client.cluster("SET-CONFIG-EPOCH", n + 1)
            if n < 3:
                first, end = (REDIS_CLUSTER_HASH_SLOTS * each // 3 for each in (n, n + 1))
                node.client.cluster("ADDSLOTSRANGE", first, end - 1)
            for other in nodes[:n]:
                node.client.cluster("MEET", "127.0.0.1", other.port, other.bus_port)
        until(lambda: whole(nodes))
        if replicas:
            for primary, replica in zip(nodes[:3], nodes[3:6], strict=True):
                replica.client.cluster("REPLICATE", primary.client.cluster("MYID"))
                # Or the others hear of it only at their next ping, seconds later.
                for other in nodes:
                    if other is not replica:
                        replica.client.cluster("MEET", "127.0.0.1", other.port, other.bus_port)
            until(lambda: whole(nodes))
        yield nodes


def whole(nodes: Sequence[Redis]) -> bool:
    """Whether every node serves, agrees on the roles, and is linked to any primary of its own."""
    views = set()
    for node in nodes:
        try:
            known, state = node.client.cluster("NODES").values(), node.client.cluster("INFO")
        except redis.BusyLoadingError:
            return False
        views.add(frozenset((each["node_id"], each["master_id"]) for each in known))
        linked = node.client.info("replication").get("master_link_status", "up") == "up"
        if not linked or state["cluster_state"] != "ok":
            return False
    return len(views) == 1


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to a local port, and on demand loses a reply after the request has arrived.

    While `cut` is set it passes nothing, and tells neither side.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.lost, self.cut = self.server_address[1], 0, False
        self._target = target
        self._plan: tuple[bytes, bytes, Callable[[], object]] | None = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.cut = False
        self.shutdown()
        self.server_close()

    def lose(self, request: bytes, reply: bytes, then: Callable[[], object] = lambda: None) -> None:
        """Once: when `request` has been answered with `reply`, run `then` and hang up."""
        self._plan = request, reply, then

    def finish_request(self, near: Any, _: object) -> None:
        sent, answered = b"", False
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as far:
            while True:
                source = select.select([near, far], [], [])[0][0]
                while self.cut:
                    time.sleep(0.01)
                if not (data := source.recv(1 << 16)):
                    return
                if source is near:
                    sent = data if answered else sent + data
                elif (plan := self._plan) and plan[0] in sent and plan[1] in data:
                    self._plan = None
                    plan[2]()
                    self.lost += 1
                    return
                answered = source is far
                (far if source is near else near).sendall(data)
