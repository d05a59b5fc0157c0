"""Reading and parsing request bodies, in bounded memory and off the event loop."""

import asyncio
import json
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from fastapi import Request
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool

from earlyrisk.service.engine.queue import FULL
from earlyrisk.service.errors import BusyError, MalformedError, TooLargeError, TooSlowError
from earlyrisk.service.http import problems
from earlyrisk.service.limits import Limits

Accepted = TypeVar("Accepted")

SCHEMAS = "#/components/schemas/"
LARGE_BODY = 65_536
_SHORT_BODY = 8_192
_STALLED_SECONDS = 30
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'",[{'))


class Bodies:
    """Large ones share as many bytes as the queue has, and are parsed one at a time."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._held, self._parsing = limits, 0, threading.Lock()

    async def accept(self, request: Request, accept: Callable[[Any], Accepted]) -> Accepted:
        """Give `accept` the body's JSON."""
        body, limits, due = bytearray(), self._limits, LARGE_BODY
        too_large = f"body: the limit is {limits.max_request_bytes} bytes. Send less at a time."
        if int(request.headers.get("content-length", 0)) > limits.max_request_bytes:
            raise TooLargeError(too_large)
        try:
            async with asyncio.timeout(_STALLED_SECONDS) as patience:
                async for chunk in request.stream():
                    body += chunk
                    self._held += len(chunk)
                    if len(body) > limits.max_request_bytes:
                        raise TooLargeError(too_large)
                    # Only a whole stretch earns more time, or a drip could hold its bytes for ever.
                    if len(body) > due:
                        if self._held > limits.max_queue_bytes + limits.max_request_bytes:
                            raise BusyError(FULL)
                        due = len(body) + LARGE_BODY
                        patience.reschedule(asyncio.get_running_loop().time() + _STALLED_SECONDS)
            # One short post needs no store before it is queued, and parses before a thread wakes.
            if len(body) <= _SHORT_BODY and body.startswith(b"{"):
                return accept(_parse(body))
            return await run_in_threadpool(self._in_thread, body, accept)
        except TimeoutError:
            raise TooSlowError(
                f"body: under {LARGE_BODY} bytes came in {_STALLED_SECONDS} seconds. Send it again."
            ) from None
        finally:
            self._held -= len(body)

    def _in_thread(self, body: bytearray, accept: Callable[[Any], Accepted]) -> Accepted:
        if len(body) <= LARGE_BODY:
            return accept(_parse(body))
        with self._parsing:
            return accept(_parse(body, max(LARGE_BODY, self._limits.max_request_bytes // 24)))


def documented(body: str) -> dict[str, Any]:
    """A route's `openapi_extra`, since FastAPI does not see the body."""
    content = {"application/json": {"schema": {"$ref": f"{SCHEMAS}{body}"}}}
    return {"requestBody": {"required": True, "content": content}}


def valid(shape: TypeAdapter[Accepted], value: object) -> Accepted:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise problems.invalid(first["loc"], first["msg"]) from None


def _parse(body: bytearray, most_values: int = LARGE_BODY) -> Any:
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        # Parsed, a value as short as `{}` takes thirty times its bytes.
        if len(text) > most_values and _count_values(text) > most_values:
            raise TooLargeError(f"body: the limit is {most_values} JSON values. Send fewer.")
        return json.loads(text)  # Pydantic's parser would refuse a round for half an emoji.
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"body: {error}. Send JSON, in UTF-8.") from None


def _count_values(text: str) -> int:
    """The commas and opening brackets outside strings."""
    body = text.encode("ascii", "replace")
    marks = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    quotes = np.frombuffer(marks, np.uint8) == ord('"')
    return len(marks) - int(np.count_nonzero(np.logical_xor.accumulate(quotes) | quotes))
