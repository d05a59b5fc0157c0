"""The routes that list and review alerts."""

from functools import partial

from fastapi import APIRouter, Request
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool

from earlyrisk.service import schema
from earlyrisk.service.http.bodies import documented, valid
from earlyrisk.service.http.parameters import (
    CohortQuery,
    Cursor,
    Limit,
    NamePath,
    TheEngine,
    TheUser,
)

router = APIRouter(tags=["alerts"])

BODIES = {"NewReview": TypeAdapter(schema.NewReview)}


@router.get("/v1/alerts")
def get_alerts(
    engine: TheEngine,
    cohort: CohortQuery = schema.DEFAULT_COHORT,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> schema.AlertPage:
    """A feed to poll. Following `next` skips no alert and repeats none."""
    return engine.reader.alerts(cohort, limit=limit, cursor=cursor)


@router.get("/v1/users/{user}/alerts")
def get_alerts_of_user(engine: TheEngine, key: TheUser) -> schema.Alerts:
    """All of a user's alerts, oldest first, with their reviews."""
    return schema.Alerts(engine.reader.alerts_of(key))


@router.post("/v1/users/{user}/alerts/{id}/review", openapi_extra=documented("NewReview"))
async def review_alert(
    request: Request, engine: TheEngine, key: TheUser, id: NamePath
) -> schema.Alert:
    """Confirm or dismiss an alert. From then on, only fresh posts can raise another."""
    given = await request.app.state.bodies.accept(request, partial(valid, BODIES["NewReview"]))
    return await run_in_threadpool(engine.review, key, id, given)
