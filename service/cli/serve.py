"""`earlyrisk serve`."""

import gc
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from earlyrisk.model.errors import SettingError
from earlyrisk.service import logs
from earlyrisk.service.cli import options
from earlyrisk.service.limits import Limits

log = logging.getLogger(__name__)


def _option(name: str, meaning: str, **more: Any) -> Any:
    return typer.Option(envvar=f"EARLYRISK_{name}", help=meaning, **more)


def _limit(name: str, meaning: str) -> Any:
    return _option(name, meaning, min=1)


def serve(
    host: Annotated[str, _option("HOST", "Beyond loopback, it needs --api-key.")] = "127.0.0.1",
    port: Annotated[int, _option("PORT", "0 takes any free port.", min=0, max=65_535)] = 8000,
    data_dir: options.DataDirOption = None,
    redis_url: options.RedisOption = None,
    detector: options.ServedOption = None,
    post_model: Annotated[
        Path | None, _option("POST_MODEL", "A post classifier's folder, for /v1/classify.")
    ] = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    api_key: Annotated[str | None, _option("API_KEY", "May do everything.")] = None,
    ingest_key: Annotated[
        str | None, _option("INGEST_KEY", "May send, edit and delete posts; gets no scores.")
    ] = None,
    read_key: Annotated[str | None, _option("READ_KEY", "May read scores and posts.")] = None,
    review_key: Annotated[str | None, _option("REVIEW_KEY", "May read, and review alerts.")] = None,
    retention_days: Annotated[
        float | None,
        _option(
            "RETENTION_DAYS",
            "Prune older posts, hourly.",
            min=0.001,
            max=36_500,
            show_default="keep all",
        ),
    ] = None,
    log_format: Annotated[logs.Format, _option("LOG_FORMAT", "Of each line.")] = "text",
    log_level: Annotated[logs.Level, _option("LOG_LEVEL", "debug logs every request.")] = "info",
    max_post_chars: Annotated[
        int, _limit("MAX_POST_CHARS", "In one post.")
    ] = Limits.max_post_chars,
    max_request_posts: Annotated[
        int, _limit("MAX_REQUEST_POSTS", "In one request.")
    ] = Limits.max_request_posts,
    max_request_bytes: Annotated[
        int, _limit("MAX_REQUEST_BYTES", "In one body.")
    ] = Limits.max_request_bytes,
    max_queue_posts: Annotated[
        int, _limit("MAX_QUEUE_POSTS", "Waiting to be judged.")
    ] = Limits.max_queue_posts,
    max_queue_bytes: Annotated[
        int, _limit("MAX_QUEUE_BYTES", "Of text that is waiting.")
    ] = Limits.max_queue_bytes,
) -> None:
    """Serve the HTTP interface and the moderators' console."""
    from earlyrisk.service.http import guard, server
    from earlyrisk.service.stores.opening import data_folder, open_store

    logs.configure(log_format, log_level)
    keys = guard.Keys(api_key, ingest=ingest_key, read=read_key, review=review_key)
    if not keys and not guard.is_loopback(host):
        raise SettingError(f"Listening on {host!r} would show posts to the network: set --api-key.")
    # uvicorn raises the signal again once it has drained. Left to kill the process, it would
    # skip closing the store.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    store = open_store(data_dir, redis_url)
    listener = server.bind(host, port)
    log.info("Loading the models.")
    # Read when torch is imported. By default an idle OpenMP thread spins for milliseconds, on a
    # core that HTTP and Redis need.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")

    from earlyrisk.model.detector import load_detectors
    from earlyrisk.model.device import Device, keep_freed_memory, one_thread
    from earlyrisk.model.posts.classifier import Classifier
    from earlyrisk.service.engine.engine import Engine
    from earlyrisk.service.engine.retention import retaining
    from earlyrisk.service.http.app import create_app

    chosen = Device.choose(device, precision)
    with one_thread():
        detectors = load_detectors(options.served_specs(detector), device=chosen)
        classifier = Classifier.load(post_model, chosen) if post_model else None
    limits = Limits(
        max_post_chars, max_request_posts, max_request_bytes, max_queue_posts, max_queue_bytes
    )
    keep_freed_memory()
    gc.freeze()  # Or each full collection would walk every object of torch and transformers.
    gc.set_threshold(50_000)  # A batch makes thousands of objects, and hardly a cycle.
    with Engine(detectors, store, limits, classifier) as engine, retaining(engine, retention_days):
        log.info("Detectors: %s", ", ".join(each.name for each in detectors))
        log.info("Device: %s", chosen)
        log.info("Store: %s", "Redis" if redis_url else f"SQLite in {data_folder(data_dir)}")
        log.info("Durability: %s", store.durability)
        cohorts = [cohort.name for cohort in engine.reader.cohorts()]
        for name in engine.reader.boards:
            if count := sum(engine.reader.unranked(cohort, name) for cohort in cohorts):
                log.warning("%s ranks %d users only after `earlyrisk rescore`.", name, count)
        log.info("Serving on %s", server.address(listener))
        server.server_for(create_app(engine, keys)).run([listener])
