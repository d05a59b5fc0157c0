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
from earlyrisk.service.cli.options import DETECTOR_HELP, ApiKeyOption, DeviceOption, PrecisionOption
from earlyrisk.service.limits import Limits

log = logging.getLogger(__name__)


def _option(name: str, meaning: str, **more: Any) -> Any:
    return typer.Option(envvar=f"EARLYRISK_{name}", help=meaning, **more)


def _limit(name: str, meaning: str) -> Any:
    return _option(name, meaning, min=1)


def serve(
    host: Annotated[str, _option("HOST", "Beyond loopback, it needs --api-key.")] = "127.0.0.1",
    port: Annotated[int, _option("PORT", "0 takes any free port.", min=0, max=65_535)] = 8000,
    data_dir: Annotated[
        Path | None,
        _option("DATA_DIR", "Folder of the SQLite store.", show_default="your data folder"),
    ] = None,
    redis_url: Annotated[str | None, _option("REDIS_URL", "Use this Redis, not SQLite.")] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="D",
            help=f"{DETECTOR_HELP} In EARLYRISK_DETECTOR, separate them with semicolons.",
            show_default="depression, gambling",
        ),
    ] = None,
    post_model: Annotated[
        Path | None, _option("POST_MODEL", "A post classifier's folder, for /v1/classify.")
    ] = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
    api_key: ApiKeyOption = None,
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
    """Run the service."""
    import platformdirs

    from earlyrisk.model.names import SHIPPED_NAMES
    from earlyrisk.service.http import guard, server
    from earlyrisk.service.stores.contract import Store
    from earlyrisk.service.stores.redis import RedisStore
    from earlyrisk.service.stores.sqlite import SqliteStore

    if api_key is not None and not (
        api_key.isascii() and api_key.isprintable() and api_key == api_key.strip() != ""
    ):
        raise SettingError("--api-key must be printable ASCII, with no space at either end.")
    if api_key is None and not guard.is_loopback(host):
        raise SettingError(f"Listening on {host!r} would show posts to the network: set --api-key.")
    if data_dir and redis_url:
        raise SettingError("Give --data-dir or --redis-url, not both.")
    # uvicorn raises the signal again once it has drained. Left to kill the process, it would
    # skip closing the store.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listener = server.bind(host, port)
    data_dir = data_dir or platformdirs.user_data_path("earlyrisk")
    store: Store = RedisStore(redis_url) if redis_url else SqliteStore(data_dir)
    # Read when torch is imported. By default an idle OpenMP thread spins for milliseconds, on a
    # core that HTTP and Redis need.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")

    from earlyrisk.model.detector import load_detectors
    from earlyrisk.model.device import Device, keep_freed_memory, one_thread
    from earlyrisk.model.posts.classifier import Classifier
    from earlyrisk.service.engine.engine import Engine
    from earlyrisk.service.http.app import create_app

    # Not read by Typer, which would split it at spaces, and so inside a folder's name.
    twins = [text for text in os.environ.get("EARLYRISK_DETECTOR", "").split(";") if text.strip()]
    chosen = Device.choose(device, precision)
    with one_thread():
        detectors = load_detectors(detector or twins or SHIPPED_NAMES, device=chosen)
        classifier = Classifier.load(post_model, chosen) if post_model else None
    limits = Limits(
        max_post_chars, max_request_posts, max_request_bytes, max_queue_posts, max_queue_bytes
    )
    keep_freed_memory()
    gc.freeze()  # Or each full collection would walk every object of torch and transformers.
    with Engine(detectors, store, limits, classifier) as engine:
        log.info("Detectors: %s", ", ".join(each.name for each in detectors))
        log.info("Device: %s", chosen)
        log.info("Store: %s", "Redis" if redis_url else f"SQLite in {data_dir}")
        log.info("Serving on %s", server.address(listener))
        server.server_for(create_app(engine, api_key)).run([listener])
