"""The routes for operators. They need no key and hold no user data."""

from contextlib import suppress

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.responses import PlainTextResponse, Response

from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.errors import UnavailableError
from earlyrisk.service.http.parameters import TheEngine

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def health(engine: TheEngine) -> dict[str, str]:
    """Fails if only a restart would help."""
    return _status(engine)


@router.get("/readyz")
def readiness(engine: TheEngine) -> dict[str, str]:
    """Fails also while the store does not answer."""
    engine.check_store()
    return _status(engine)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(engine: TheEngine) -> Response:
    """Prometheus metrics."""
    with suppress(UnavailableError):
        engine.check_store()
    return Response(generate_latest(engine.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _status(engine: Engine) -> dict[str, str]:
    if not engine.alive:
        raise UnavailableError("The thread that runs the models has stopped; restart the server.")
    return {"status": "ok"}
