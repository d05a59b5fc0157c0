"""A server's hourly pruning."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

from earlyrisk.service import logs
from earlyrisk.service.engine import pruning
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.errors import BusyError

log = logging.getLogger(__name__)

_HOUR = 3_600
_USERS_A_TURN = 4


@contextmanager
def retaining(engine: Engine, days: float | None) -> Iterator[None]:
    if days is None:
        yield
        return
    stop = threading.Event()

    def hourly() -> None:
        while not stop.is_set():
            try:
                count = _prune(engine, datetime.now(UTC) - timedelta(days), stop)
                log.info("Pruned", extra=logs.fields(posts=count.posts, users=count.users))
            except Exception as error:
                log.warning("Pruning failed", extra=logs.fields(**logs.failure(error)))
            stop.wait(_HOUR)

    thread = threading.Thread(target=hourly, name="earlyrisk-retention")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _prune(engine: Engine, before: datetime, stop: threading.Event) -> pruning.Pruned:
    """A few users at a time, on the models' thread, so that posts go in between."""
    count, store = pruning.Pruned(), engine.store
    for cohort in engine.reader.cohorts():
        keys = pruning.due(store, cohort.name, before)
        while keys and not stop.is_set():
            turn = keys[-_USERS_A_TURN:]
            try:
                engine.run(
                    partial(pruning.prune, store, engine.archive, turn, before, count)
                ).result()
                del keys[-_USERS_A_TURN:]
            except BusyError:
                stop.wait(1)
    store.sweep()
    return count
