"""Running an application under uvicorn."""

import socket

import uvicorn
from starlette.types import ASGIApp

from earlyrisk.model.errors import SettingError


def bind(host: str, port: int) -> socket.socket:
    """Done before the models load, so that a port in use is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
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
            server_header=False,
            timeout_keep_alive=75,
            ws="none",
        )
    )
