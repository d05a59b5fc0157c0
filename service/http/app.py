"""The ASGI application over an engine."""

from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic import TypeAdapter

from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.http import alerts, console, intake, probes, problems, results
from earlyrisk.service.http.bodies import SCHEMAS, Bodies
from earlyrisk.service.http.gate import Gate
from earlyrisk.service.http.guard import Keys
from earlyrisk.service.http.telemetry import NO_TELEMETRY
from earlyrisk.service.schema import Problem


def create_app(engine: Engine, api_key: str | Keys | None = None) -> FastAPI:
    keys = api_key if isinstance(api_key, Keys) else Keys(api_key)
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": f"{SCHEMAS}Problem"}}}
    # The docs page is served from the package: no other site's script runs on this origin.
    app = FastAPIOffline(
        title="earlyrisk",
        summary="Early risk detection: a screening aid for human review, never a diagnosis.",
        version=engine.info.version,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        responses={"default": {"description": "What went wrong.", "content": problem}},
        generate_unique_id_function=lambda route: route.name,
        telemetry=NO_TELEMETRY,
    )
    app.state.engine, app.state.bodies = engine, Bodies(engine.limits)
    for routes in (intake, results, alerts, probes, console):
        app.include_router(routes.router)
    problems.install(app)
    app.add_middleware(Gate, metrics=engine.metrics, keys=keys, shortcut=intake.posts_unrouted)
    generate = app.openapi
    app.openapi = lambda: _completed(generate(), keyed=bool(keys))  # type: ignore[method-assign]
    return app


def _completed(document: dict[str, Any], *, keyed: bool) -> dict[str, Any]:
    """Add what FastAPI cannot see: the bodies that routes parse themselves, and the key."""
    components = document["components"]
    shapes = {**intake.BODIES, **alerts.BODIES, "Problem": TypeAdapter(Problem)}
    for name, shape in shapes.items():
        schema = shape.json_schema(ref_template=f"{SCHEMAS}{{model}}")
        components["schemas"] |= schema.pop("$defs", {}) | {name: schema}
    if keyed:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"key": []}] if path.startswith("/v1/") else []
    return document
