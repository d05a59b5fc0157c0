"""The routes that take posts. Bodies are read here, so that large ones parse off the event loop."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from fastapi import APIRouter, Request
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool

from earlyrisk.model.decision import Decision
from earlyrisk.service import schema
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.erisk import wire
from earlyrisk.service.errors import MalformedError, TooLargeError
from earlyrisk.service.http import problems
from earlyrisk.service.http.parameters import CohortPath, CohortQuery, TheEngine

router = APIRouter(tags=["posts"])

_SHORT_BODY = 8_192
_POSTS = TypeAdapter(list[schema.NewPost])
BODIES: dict[str, TypeAdapter[Any]] = {
    "Posts": TypeAdapter(schema.NewPost | list[schema.NewPost]),
    "Round": wire.ROUND,
}


def _documented(body: str) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{body}"}}}
    return {"requestBody": {"required": True, "content": content}}


@router.post("/v1/posts", openapi_extra=_documented("Posts"))
async def send_posts(
    request: Request, engine: TheEngine, cohort: CohortQuery = schema.DEFAULT_COHORT
) -> schema.Decisions:
    """Judge one post or an array of them: one decision for each post and detector, in order."""
    return schema.Decisions(await _judge(request, engine, cohort, _POSTS))


@router.post("/v1/rounds/{cohort}", openapi_extra=_documented("Round"))
async def send_round(
    request: Request, engine: TheEngine, cohort: CohortPath, detector: str | None = None
) -> list[schema.Answer]:
    """Judge an eRisk round as it came, and answer with the array to submit."""
    name = engine.reader.detector_name(detector)
    decisions = await _judge(request, engine, cohort, wire.ROUND)
    return await run_in_threadpool(engine.reader.answers, cohort, name, decisions)


async def _judge(
    request: Request, engine: Engine, cohort: str, shape: TypeAdapter[Any]
) -> list[Decision]:
    def accept(body: bytearray) -> Future[list[Decision]]:
        items = _parse(body, shape, engine.limits.max_request_posts)
        return engine.submit(cohort, [(item.user, item.post()) for item in items])

    body = await _read(request, engine.limits.max_request_bytes)
    # One short post needs no store before it is queued, and parses quicker than a thread wakes.
    lone = len(body) <= _SHORT_BODY and body.startswith(b"{")
    accepted = accept(body) if lone else await run_in_threadpool(accept, body)
    return await asyncio.wrap_future(accepted)


async def _read(request: Request, limit: int) -> bytearray:
    too_large = TooLargeError(f"body: the limit is {limit} bytes. Send fewer posts at a time.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return body


def _parse(body: bytearray, shape: TypeAdapter[Any], limit: int) -> Sequence[Any]:
    try:
        value = json.loads(body)  # Pydantic's parser would refuse a round for half an emoji.
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"body: {error}. Send JSON, in UTF-8.") from None
    items = value if isinstance(value, list) else [value]
    if len(items) > limit:
        raise TooLargeError(f"body: {len(items)} posts, and the limit is {limit}. Send fewer.")
    try:
        validated: Sequence[Any] = shape.validate_python(items)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise problems.invalid(first["loc"], first["msg"]) from None
    return validated
