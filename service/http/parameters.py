"""The parameters that routes share."""

from typing import Annotated
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Path, Query, Request
from pydantic import BeforeValidator

from earlyrisk.service import schema
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.stores.contract import UserKey


def _unquoted(segment: str) -> str:
    try:
        return unquote_to_bytes(segment.encode("latin-1")).decode()
    except UnicodeError:
        raise ValueError("percent-encode it as UTF-8") from None


CohortQuery = Annotated[str, Query(pattern=schema.COHORT_PATTERN)]
CohortPath = Annotated[str, Path(pattern=schema.COHORT_PATTERN)]
NamePath = Annotated[str, Path(max_length=256), BeforeValidator(_unquoted)]
Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=10_000)]


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


async def _user_key(user: NamePath, cohort: CohortQuery = schema.DEFAULT_COHORT) -> UserKey:
    return UserKey(cohort, user)


TheEngine = Annotated[Engine, Depends(_engine)]
TheUser = Annotated[UserKey, Depends(_user_key)]
