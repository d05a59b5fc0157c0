"""Real servers for benchmarks, on free ports of this machine."""

import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from earlyrisk.service.client import Client

EARLYRISK = str(Path(sys.executable).with_name("earlyrisk"))


@contextmanager
def earlyrisk(store: Sequence[str], detectors: Sequence[str]) -> Iterator[str]:
    """Yields the server's address once it listens. Its first answer waits for the models."""
    options = [part for detector in detectors for part in ("--detector", detector)]
    with _running([EARLYRISK, "serve", *store, *options]) as port:
        yield f"http://127.0.0.1:{port}"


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
    durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
    with _running(["redis-server", "--bind", "127.0.0.1", "--dir", str(folder), *durable]) as port:
        yield ["--redis-url", f"redis://127.0.0.1:{port}"]


@contextmanager
def _running(command: list[str]) -> Iterator[int]:
    """The process ends by SIGKILL, so that nothing can depend on an orderly stop."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*command, "--port", str(port)], stdout=quiet, stderr=quiet) as process:
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise SystemExit(f"This did not start: {' '.join(command)}")
                time.sleep(0.05)
            yield port
        finally:
            process.send_signal(signal.SIGKILL)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
