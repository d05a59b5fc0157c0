"""Every error as RFC 9457 problem details."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from earlyrisk.service import logs
from earlyrisk.service.errors import GoneError, InvalidError, ServiceError
from earlyrisk.service.schema import COHORT_PATTERN, Problem

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def install(app: FastAPI) -> None:
    for kind in (ServiceError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _handle)


def respond(error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = invalid(first["loc"][1:], first["msg"])
    headers: Mapping[str, str] | None = None
    if isinstance(error, ServiceError):
        status, detail = error.status, str(error)
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        detail = f"{error.detail}. The routes are listed at /docs."
    else:
        log.error("A request failed", extra=logs.fields(**logs.failure(error)))
        status, detail = (
            500,
            "The server failed; its log has the place. Resending with ids is safe.",
        )
    restart = error.restart if isinstance(error, GoneError) else None
    phrase = HTTPStatus(status).phrase
    problem = Problem("about:blank", phrase, status, detail, logs.request_id.get(), restart)
    given = {name: value for name, value in asdict(problem).items() if value is not None}
    return JSONResponse(given, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def invalid(location: Sequence[Any], message: str) -> InvalidError:
    """Pydantic's complaint, without the value that it was about."""
    parts = [
        f"item {part}" if isinstance(part, int) else part
        for part in location
        if not str(part).startswith("<")  # The tag of a union's branch.
    ]
    if COHORT_PATTERN in message:
        message = "a name has 1 to 64 letters, digits, _ or -"
    return InvalidError(f"{', '.join(parts) or 'body'}: {message.removeprefix('Value error, ')}.")


async def _handle(_: Request, error: Exception) -> JSONResponse:
    return respond(error)
