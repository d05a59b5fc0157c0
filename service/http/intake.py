"""The routes that take posts. Bodies are read here, so that large ones parse off the event loop."""

import asyncio
import json
import re
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import msgspec
from fastapi import APIRouter, Request, Response
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope

from earlyrisk.model.corpus.erisk_text import without_surrogates
from earlyrisk.model.decision import Classification, Decision
from earlyrisk.service import schema
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.erisk import wire
from earlyrisk.service.errors import MalformedError, TooLargeError
from earlyrisk.service.http import problems
from earlyrisk.service.http.parameters import CohortPath, CohortQuery, TheEngine

router = APIRouter(tags=["posts"])

_Answer = TypeVar("_Answer")
_SHORT_BODY = 8_192
_POSTS = TypeAdapter(list[schema.NewPost])
_TEXTS = TypeAdapter(schema.Texts)
BODIES: dict[str, TypeAdapter[Any]] = {
    "Posts": TypeAdapter(schema.NewPost | list[schema.NewPost]),
    "Round": wire.ROUND,
    "Texts": _TEXTS,
}


def _documented(body: str) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{body}"}}}
    return {"requestBody": {"required": True, "content": content}}


@router.post("/v1/posts", response_model=schema.Decisions, openapi_extra=_documented("Posts"))
async def send_posts(request: Request, cohort: CohortQuery = schema.DEFAULT_COHORT) -> Response:
    """Judge one post or an array of them: one decision for each post and detector, in order."""
    decisions = await _judge(request, request.app.state.engine, cohort, _POSTS)
    return Response(msgspec.json.encode(schema.Decisions(decisions)), media_type="application/json")


async def posts_unrouted(scope: Scope, receive: Receive) -> Response | None:
    """The answer to a plain `POST /v1/posts`. FastAPI's routing costs a tenth of a lone post."""
    if (scope["method"], scope["path"]) != ("POST", "/v1/posts"):
        return None
    request = Request(scope, receive)
    cohort = request.query_params.get("cohort", schema.DEFAULT_COHORT)
    if not re.fullmatch(schema.COHORT_PATTERN, cohort):
        return None
    scope["route"] = router.routes[0]
    return await send_posts(request, cohort)


@router.post("/v1/rounds/{cohort}", openapi_extra=_documented("Round"))
async def send_round(
    request: Request, engine: TheEngine, cohort: CohortPath, detector: str | None = None
) -> list[schema.Answer]:
    """Judge an eRisk round as it came, and answer with the array to submit."""
    name = engine.reader.detector_name(detector)
    decisions = await _judge(request, engine, cohort, wire.ROUND)
    return await run_in_threadpool(engine.reader.answers, cohort, name, decisions)


@router.post("/v1/classify", openapi_extra=_documented("Texts"))
async def classify(request: Request, engine: TheEngine) -> schema.Classifications:
    """Label each text by itself, with the post classifier. Nothing is stored."""

    def accept(body: bytearray) -> Future[list[Classification]]:
        value = _parse(body)
        if isinstance(value, dict) and isinstance(value.get("texts"), list):
            _refuse_many(value["texts"], engine)
        return engine.classify(list(map(without_surrogates, _valid(_TEXTS, value).texts)))

    results = await _accepted(request, engine, accept)
    return schema.Classifications(results, engine.info.post_model or "")


async def _judge(
    request: Request, engine: Engine, cohort: str, shape: TypeAdapter[Any]
) -> list[Decision]:
    def accept(body: bytearray) -> Future[list[Decision]]:
        value = _parse(body)
        _refuse_many(items := value if isinstance(value, list) else [value], engine)
        return engine.submit(cohort, [(item.user, item.post()) for item in _valid(shape, items)])

    return await _accepted(request, engine, accept)


async def _accepted(
    request: Request, engine: Engine, accept: Callable[[bytearray], Future[_Answer]]
) -> _Answer:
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


def _parse(body: bytearray) -> Any:
    try:
        return json.loads(body)  # Pydantic's parser would refuse a round for half an emoji.
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"body: {error}. Send JSON, in UTF-8.") from None


def _refuse_many(items: list[Any], engine: Engine) -> None:
    if len(items) > (limit := engine.limits.max_request_posts):
        raise TooLargeError(f"body: {len(items)} posts, and the limit is {limit}. Send fewer.")


def _valid(shape: TypeAdapter[Any], value: object) -> Any:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise problems.invalid(first["loc"], first["msg"]) from None
