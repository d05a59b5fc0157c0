"""Running an application under uvicorn."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from earlyrisk.model.errors import SettingError


def bind(host: str, port: int) -> socket.socket:
    """Done before the models load, so that a port in use is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0]
        raise SettingError(
            f"Cannot listen on {host}:{port} ({reason}). Choose another --host or --port."
        ) from error


def address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    """Its `run([listener])` serves until SIGINT or SIGTERM, and answers the requests in hand."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            access_log=False,  # Paths hold user names and tokens.
            log_level="warning",
            log_config=None,
            server_header=False,
            timeout_keep_alive=75,
            proxy_headers=False,  # Nothing reads the client's address.
            ws="none",
        )
    )


@contextmanager
def in_background(app: ASGIApp) -> Iterator[str]:
    """Serve from a thread, on a free port of this machine, and yield the address."""
    with bind("127.0.0.1", 0) as listener:
        server, url = server_for(app), address(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
