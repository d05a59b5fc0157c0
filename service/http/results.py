"""The routes that read or erase what was decided."""

import asyncio
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from earlyrisk.service import schema
from earlyrisk.service.http.parameters import (
    CohortPath,
    CohortQuery,
    Cursor,
    Limit,
    NamePath,
    TheEngine,
    TheUser,
)

router = APIRouter(tags=["results"])


@router.get("/v1/cohorts")
def get_cohorts(engine: TheEngine) -> schema.Cohorts:
    """The cohorts that hold users, by name."""
    return schema.Cohorts(engine.reader.cohorts())


@router.get("/v1/rankings/{detector}")
def get_ranking(
    engine: TheEngine,
    detector: NamePath,
    cohort: CohortQuery = schema.DEFAULT_COHORT,
    limit: Limit = 100,
    cursor: Cursor = None,
    alerted: bool | None = None,
    open: Annotated[bool | None, Query(description="Has an alert that waits for review.")] = None,
    search: Annotated[str, Query(max_length=256, description="Starts a word of the name.")] = "",
) -> schema.RankingPage:
    """Users by their present score, highest first. Ties are in the order of the names."""
    return engine.reader.ranking(
        cohort, detector, limit=limit, cursor=cursor, alerted=alerted, is_open=open, search=search
    )


@router.get("/v1/users/{user}")
def get_user(engine: TheEngine, key: TheUser) -> schema.User:
    """A user's post count and, for each detector, their score, rank and alert."""
    return engine.reader.user(key)


@router.get("/v1/users/{user}/attributions")
async def get_present_attributions(
    engine: TheEngine, key: TheUser, detector: str | None = None
) -> schema.Attributions:
    """The posts behind the present score, which a rescore or a prune may have moved."""
    return await asyncio.wrap_future(engine.explain(key, None, detector))


@router.get("/v1/users/{user}/posts")
def get_posts(
    engine: TheEngine,
    key: TheUser,
    start: Annotated[int, Query(ge=1, description="The first `seq`.")] = 1,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
    cursor: Cursor = None,
) -> schema.PostPage:
    """A user's posts, edits and deletions, in the order that they came."""
    return engine.reader.posts(key, limit=limit, cursor=cursor, start=start)


@router.get("/v1/users/{user}/decisions")
def get_decisions(
    engine: TheEngine,
    key: TheUser,
    detector: str | None = None,
    limit: Limit = 1_000,
    cursor: Cursor = None,
) -> schema.DecisionPage:
    """A user's decisions, oldest first. `limit` counts posts."""
    return engine.reader.decisions(key, detector, limit=limit, cursor=cursor)


@router.get("/v1/users/{user}/decisions/{seq}/attributions")
async def get_attributions(
    engine: TheEngine, key: TheUser, seq: Annotated[int, Path(ge=1)], detector: str | None = None
) -> schema.Attributions:
    """The posts behind a decision, largest attribution first, by the model that made it."""
    return await asyncio.wrap_future(engine.explain(key, seq, detector))


@router.delete("/v1/users/{user}", status_code=204)
def erase_user(engine: TheEngine, key: TheUser) -> None:
    """Erase all that is held on a user, if anything is."""
    engine.erase(*key)


@router.delete("/v1/cohorts/{cohort}", status_code=204)
def erase_cohort(engine: TheEngine, cohort: CohortPath) -> None:
    """Erase every user of a cohort."""
    engine.erase(cohort)


@router.get("/v1/info")
async def get_info(request: Request, engine: TheEngine) -> schema.Info:
    """The version, device, store, limits and detectors, and the rights of the key."""
    return replace(engine.info, rights=tuple(sorted(request.scope["rights"])))
