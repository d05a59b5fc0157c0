"""The routes that read or erase what was decided."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path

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


@router.get("/v1/rankings/{detector}")
def get_ranking(
    engine: TheEngine,
    detector: NamePath,
    cohort: CohortQuery = schema.DEFAULT_COHORT,
    limit: Limit = 100,
    cursor: Cursor = None,
    alerted: bool | None = None,
) -> schema.RankingPage:
    """Users by their present score, highest first. Ties are in the order of the names."""
    return engine.reader.ranking(cohort, detector, limit=limit, cursor=cursor, alerted=alerted)


@router.get("/v1/users/{user}")
def get_user(engine: TheEngine, key: TheUser) -> schema.User:
    """A user's post count and, for each detector, their score, rank and alert."""
    return engine.reader.user(key)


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


@router.get("/v1/alerts")
def get_alerts(
    engine: TheEngine,
    cohort: CohortQuery = schema.DEFAULT_COHORT,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> schema.AlertPage:
    """A feed to poll. Following `next` skips no alert and repeats none."""
    return engine.reader.alerts(cohort, limit=limit, cursor=cursor)


@router.delete("/v1/users/{user}", status_code=204)
def erase_user(engine: TheEngine, key: TheUser) -> None:
    """Erase all that is held on a user, if anything is."""
    engine.erase_user(key)


@router.delete("/v1/cohorts/{cohort}", status_code=204)
def erase_cohort(engine: TheEngine, cohort: CohortPath) -> None:
    """Erase every user of a cohort."""
    engine.erase_cohort(cohort)


@router.get("/v1/info")
async def get_info(engine: TheEngine) -> schema.Info:
    """The version, device, store, limits and detectors."""
    return engine.info
