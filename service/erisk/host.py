"""A local eRisk server for rehearsal. It imports no torch."""

import logging
from collections.abc import Callable, Mapping
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, FastAPI, Request
from starlette.responses import JSONResponse

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.evaluation import Measures
from earlyrisk.service.erisk.stream import Stream
from earlyrisk.service.errors import NotFoundError
from earlyrisk.service.http import guard, problems
from earlyrisk.service.http.gate import Gate
from earlyrisk.service.http.telemetry import NO_TELEMETRY
from earlyrisk.service.metrics import Metrics

log = logging.getLogger(__name__)


def create_host(
    corpus: Corpus, runs: int, on_end: Callable[[Mapping[str, Measures]], None] = lambda _: None
) -> FastAPI:
    """Every token gets a stream of its own. `on_end` is given the measures of each that ends."""
    streams: dict[str, Stream] = {}

    # Everything here is `async` and does not await once it has the body, so requests take turns.
    async def stream_of(request: Request, token: str) -> Stream:
        guard.check_origin(request.headers, private=True)  # As the service's /v1 routes are.
        if (token := unquote(token)) not in streams:
            streams[token] = Stream(corpus, runs)
            log.info("Stream %d began.", len(streams))
        return streams[token]

    TheStream = Annotated[Stream, Depends(stream_of)]
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        telemetry=NO_TELEMETRY,
    )

    @app.get("/getwritings/{token}")
    async def get_writings(stream: TheStream) -> JSONResponse:
        return JSONResponse(stream.round("writings"))

    @app.get("/getdiscussions/{token}")
    async def get_discussions(stream: TheStream) -> JSONResponse:
        return JSONResponse(stream.round("discussions"))

    @app.post("/submit/{token}/{run}")
    async def submit(request: Request, stream: TheStream, run: str) -> JSONResponse:
        echo = stream.submit(run, await request.body())
        if stream.ended:
            place = list(streams.values()).index(stream) + 1
            log.info("Stream %d ended after %d rounds.", place, stream.rounds)
            if measures := stream.measures():
                on_end(measures)
        return JSONResponse(echo)

    @app.get("/status/{token}")
    async def get_status(stream: TheStream) -> dict[str, int]:
        return {"number": stream.number, "rounds": stream.rounds, "runs": runs}

    @app.get("/results/{token}")
    async def get_results(stream: TheStream) -> dict[str, Any]:
        return {name: each.as_json() for name, each in stream.measures().items()}

    @app.api_route("/{path:path}", methods=["GET", "POST"])
    async def elsewhere() -> None:
        raise NotFoundError(
            "The routes are GET /getwritings/TOKEN, GET /getdiscussions/TOKEN, "
            "POST /submit/TOKEN/RUN, GET /status/TOKEN and GET /results/TOKEN."
        )

    problems.install(app)
    app.add_middleware(Gate, metrics=Metrics(), keys=guard.Keys())
    return app
