"""What every request passes through: the guard, the last-resort error handler and the metrics."""

from collections.abc import Awaitable, Callable
from time import perf_counter

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earlyrisk.service.http import guard, problems
from earlyrisk.service.metrics import Metrics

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
        api_key: str | None,
        shortcut: Callable[[Scope, Receive], Awaitable[ASGIApp | None]] | None = None,
    ) -> None:
        self._app, self._metrics, self._api_key, self._shortcut = app, metrics, api_key, shortcut

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = perf_counter(), 499  # The usual code for a client that left.

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        # Routes match the path as it was sent, so that %2F in a name is not taken for a slash.
        scope["path"] = scope["raw_path"].decode("latin-1")
        try:
            guard.check(Headers(scope=scope), scope["path"], self._api_key)
            answer = await self._shortcut(scope, receive) if self._shortcut else None
            await (answer or self._app)(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except Exception as error:
            await problems.respond(error)(scope, receive, send_noting_status)
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.request_seconds.labels(route).observe(perf_counter() - start)
