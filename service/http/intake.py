"""The routes that take posts, edits and deletions."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import Future
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Query, Request, Response
from pydantic import FailFast, TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope

from earlyrisk.model.corpus.erisk_text import without_surrogates
from earlyrisk.model.decision import Classification, Decision
from earlyrisk.service import schema
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.erisk import wire
from earlyrisk.service.errors import TooLargeError
from earlyrisk.service.http.bodies import LARGE_BODY, Bodies, documented, valid
from earlyrisk.service.http.parameters import (
    CohortPath,
    CohortQuery,
    NamePath,
    TheEngine,
    TheUser,
)

router = APIRouter(tags=["posts"])

_Answer = TypeVar("_Answer")
_EDIT, _TEXTS = TypeAdapter(schema.Edit), TypeAdapter(schema.Texts)
_POSTS: TypeAdapter[list[schema.NewPost]] = TypeAdapter(Annotated[list[schema.NewPost], FailFast()])
_JUDGED: Any = schema.Decisions | schema.Receipts
BODIES: dict[str, TypeAdapter[Any]] = {
    "Posts": TypeAdapter(schema.NewPost | list[schema.NewPost]),
    "Edit": _EDIT,
    "Round": wire.ROUND,
    "Texts": _TEXTS,
}


@router.post("/v1/posts", response_model=_JUDGED, openapi_extra=documented("Posts"))
async def send_posts(
    request: Request,
    cohort: CohortQuery = schema.DEFAULT_COHORT,
    backfill: Annotated[bool, Query(description="History: low priority, and no alerts.")] = False,
) -> Response:
    """Judge one post or an array of them: one decision for each post and detector, in order."""
    return _answer(request, await _judge(request, cohort, _POSTS, backfill=backfill))


_SEND_POSTS = router.routes[-1]
_PLAIN_QUERY = re.compile(f"(?:cohort=({schema.COHORT_PATTERN.strip('^$')}))?")


async def posts_unrouted(scope: Scope, receive: Receive) -> Response | None:
    """The answer to a plain `POST /v1/posts`. FastAPI's routing costs a tenth of a lone post."""
    query = _PLAIN_QUERY.fullmatch(scope["query_string"].decode("latin-1"))
    if not query or (scope["method"], scope["path"]) != ("POST", "/v1/posts"):
        return None
    scope["route"] = _SEND_POSTS
    return await send_posts(Request(scope, receive), query[1] or schema.DEFAULT_COHORT)


@router.put("/v1/users/{user}/posts/{id}", response_model=_JUDGED, openapi_extra=documented("Edit"))
async def edit_post(request: Request, engine: TheEngine, key: TheUser, id: NamePath) -> Response:
    """Replace a post's text and vectors, and judge the user again. It takes the next `seq`."""
    decisions = await _accepted(request, lambda body: engine.edit(key, valid(_EDIT, body).post(id)))
    await run_in_threadpool(engine.store.sweep)
    return _answer(request, decisions)


@router.delete("/v1/users/{user}/posts/{id}", status_code=204)
async def delete_post(engine: TheEngine, key: TheUser, id: NamePath) -> None:
    """Erase a post's text and vectors for good, and judge the user again."""
    await asyncio.wrap_future(engine.delete(key, id))
    await run_in_threadpool(engine.store.sweep)


@router.post("/v1/rounds/{cohort}", openapi_extra=documented("Round"))
async def send_round(
    request: Request, engine: TheEngine, cohort: CohortPath, detector: str | None = None
) -> list[schema.Answer]:
    """Judge an eRisk round as it came, and answer with the array to submit."""
    name = engine.reader.detector_name(detector)
    decisions = await _judge(request, cohort, wire.ROUND)
    return await run_in_threadpool(engine.reader.answers, cohort, name, decisions)


@router.post("/v1/classify", openapi_extra=documented("Texts"))
async def classify(request: Request, engine: TheEngine) -> schema.Classifications:
    """Label each text by itself, with the post classifier. Nothing is stored."""

    def accept(body: Any) -> Future[list[Classification]]:
        if isinstance(body, dict) and isinstance(body.get("texts"), list):
            _refuse_many(body["texts"], engine)
        return engine.classify(list(map(without_surrogates, valid(_TEXTS, body).texts)))

    return schema.Classifications(await _accepted(request, accept), engine.info.post_model or "")


def _answer(request: Request, decisions: list[Decision]) -> Response:
    answer: object = schema.Decisions(decisions)
    if "read" not in request.scope["rights"]:
        receipts = (schema.Receipt(each.user, each.seq, each.post_id) for each in decisions)
        answer = schema.Receipts(list(dict.fromkeys(receipts)))
    return Response(msgspec.json.encode(answer), media_type="application/json")


async def _judge(
    request: Request, cohort: str, shape: TypeAdapter[Any], *, backfill: bool = False
) -> list[Decision]:
    engine: Engine = request.app.state.engine

    def accept(body: Any) -> Future[list[Decision]]:
        _refuse_many(items := body if isinstance(body, list) else [body], engine)
        posts = [(item.user, item.post()) for item in valid(shape, items)]
        return engine.submit(cohort, posts, backfill=backfill)

    large = int(request.headers.get("content-length", 0)) > LARGE_BODY
    engine.refuse_if_full("later" if backfill else "large" if large else "small")
    return await _accepted(request, accept)


async def _accepted(request: Request, accept: Callable[[Any], Future[_Answer]]) -> _Answer:
    bodies: Bodies = request.app.state.bodies
    return await asyncio.wrap_future(await bodies.accept(request, accept))


def _refuse_many(items: list[Any], engine: Engine) -> None:
    if len(items) > (limit := engine.limits.max_request_posts):
        raise TooLargeError(f"body: {len(items)} posts, and the limit is {limit}. Send fewer.")
