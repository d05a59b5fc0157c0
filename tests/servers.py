"""Real servers for tests, each on a free port of this machine."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
import redis

DEADLINE = 120
"""Seconds. It only turns a hang into a failure: no test passes by being quick."""


def free_ports(count: int = 1) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def until(condition: Callable[[], object]) -> None:
    end = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < end, "It never happened."
        time.sleep(0.01)


class Redis:
    """A redis-server that keeps its files in `folder`. Use it in a `with` block."""

    def __init__(self, folder: Path, *options: str) -> None:
        if not shutil.which("redis-server") and not os.environ.get("CI"):
            pytest.skip("redis-server is missing; `make redis` installs it")
        folder.mkdir(exist_ok=True)
        self.port, self.bus_port = free_ports(2)
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2)
        self._command = [
            *("redis-server", "--bind", "127.0.0.1", "--dir", str(folder), "--save", ""),
            *("--port", str(self.port), "--cluster-port", str(self.bus_port), *options),
        ]

    def __enter__(self) -> "Redis":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        until(self._answers)

    def kill(self) -> None:
        self.client.close()
        self._process.kill()
        self._process.wait()

    def _answers(self) -> bool:
        assert self._process.poll() is None, "redis-server did not start."
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False


DURABLE = ("--appendonly", "yes", "--appendfsync", "always")


@contextmanager
def redis_cluster(folder: Path) -> Iterator[list[Redis]]:
    """Three durable primaries."""
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(Redis(folder / f"node-{n}", "--cluster-enabled", "yes", *DURABLE))
            for n in range(3)
        ]
        for n, node in enumerate(nodes):
            run = node.client.execute_command
            run("CLUSTER", "ADDSLOTSRANGE", 16_384 * n // 3, 16_384 * (n + 1) // 3 - 1)
            run("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
        for node in nodes[1:]:
            nodes[0].client.execute_command(
                "CLUSTER", "MEET", "127.0.0.1", node.port, node.bus_port
            )
        until(lambda: whole(nodes))
        yield nodes


def whole(nodes: list[Redis]) -> bool:
    return all(node.client.cluster("INFO")["cluster_state"] == "ok" for node in nodes)


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to a local port, and on demand loses a reply after the request has arrived."""

    daemon_threads = True

    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.lost = self.server_address[1], 0
        self._target = target
        self._plan: tuple[bytes, bytes, Callable[[], object]] | None = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def lose(self, request: bytes, reply: bytes, then: Callable[[], object] = lambda: None) -> None:
        """Once: when `request` has been answered with `reply`, run `then` and hang up."""
        self._plan = request, reply, then

    def finish_request(self, near, _) -> None:
        sent = b""
        with socket.create_connection(("127.0.0.1", self._target)) as far, suppress(OSError):
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if source is near:
                    sent += data
                elif (plan := self._plan) and plan[0] in sent and plan[1] in data:
                    self._plan = None
                    self.lost += 1
                    plan[2]()
                    return
                (far if source is near else near).sendall(data)
