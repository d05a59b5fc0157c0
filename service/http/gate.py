"""What every request passes through: the guard, the last error handler, metrics and log."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from functools import cache
from time import perf_counter

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earlyrisk.service import logs
from earlyrisk.service.http import guard, problems
from earlyrisk.service.metrics import Metrics

log = logging.getLogger(__name__)

_REFUSAL_SECONDS = 0.1
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


class Gate:
    """`shortcut` may answer a request that has passed the guard, in place of the application."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        metrics: Metrics,
        keys: guard.Keys,
        shortcut: Callable[[Scope, Receive], Awaitable[ASGIApp | None]] | None = None,
    ) -> None:
        self._app, self._keys, self._shortcut = app, keys, shortcut
        self._counted, self._timed = (
            cache(metrics.requests.labels),
            cache(metrics.request_seconds.labels),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = perf_counter(), 499  # The usual code for a client that left.
        headers, name = Headers(scope=scope), secrets.token_hex(8)
        logs.request_id.set(name)

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                if (status := message["status"]) == 429:
                    # Or senders who retry at once would take the processor from the models.
                    await asyncio.sleep(_REFUSAL_SECONDS)
                message["headers"] = [
                    *message["headers"],
                    *_HEADERS,
                    (b"x-request-id", name.encode()),
                ]
                if status == 408 or (status == 413 and "content-length" not in headers):
                    message["headers"].append((b"connection", b"close"))  # It may never end.
            await send(message)

        # Routes match the path as it was sent, so that %2F in a name is not taken for a slash.
        scope["path"] = scope["raw_path"].decode("latin-1")
        try:
            scope["rights"] = guard.check(headers, scope["method"], scope["path"], self._keys)
            answer = await self._shortcut(scope, receive) if self._shortcut else None
            await (answer or self._app)(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except Exception as error:
            await problems.respond(error)(scope, receive, send_noting_status)
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        seconds = perf_counter() - start
        self._counted(method, route, status).inc()
        self._timed(route).observe(seconds)
        if log.isEnabledFor(level := _level(method, route, status)):
            about = logs.fields(
                method=method, route=route, status=status, ms=round(seconds * 1e3, 1)
            )
            log.log(level, "Request", extra=about)


def _level(method: str, route: str, status: int) -> int:
    """Failures, erasures and reviews are logged by default. A flood of 429s is not."""
    if status >= 500:
        return logging.WARNING
    noted = method == "DELETE" or route.endswith("/review")
    return logging.INFO if status != 429 and (noted or status >= 400) else logging.DEBUG
