"""The ASGI application over an engine."""

from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic import TypeAdapter

from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.http import intake, probes, problems, results
from earlyrisk.service.http.gate import Gate
from earlyrisk.service.http.telemetry import NO_TELEMETRY
from earlyrisk.service.schema import Problem

_SCHEMAS = "#/components/schemas/"


def create_app(engine: Engine, api_key: str | None = None) -> FastAPI:
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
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
    app.state.engine = engine
    for routes in (intake, results, probes):
        app.include_router(routes.router)
    problems.install(app)
    app.add_middleware(
        Gate, metrics=engine.metrics, api_key=api_key, shortcut=intake.posts_unrouted
    )
    generate = app.openapi
    app.openapi = lambda: _completed(generate(), keyed=bool(api_key))  # type: ignore[method-assign]
    return app


def _completed(document: dict[str, Any], *, keyed: bool) -> dict[str, Any]:
    """Add what FastAPI cannot see: the bodies that routes parse themselves, and the key."""
    components = document["components"]
    for name, shape in (intake.BODIES | {"Problem": TypeAdapter(Problem)}).items():
        schema = shape.json_schema(ref_template=f"{_SCHEMAS}{{model}}")
        components["schemas"] |= schema.pop("$defs", {}) | {name: schema}
    if keyed:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"key": []}] if path.startswith("/v1/") else []
    return document
