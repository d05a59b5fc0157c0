"""Following the feed, and handing each alert to a webhook at least once, in order."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import msgspec
import tenacity

from earlyrisk.model.errors import SettingError
from earlyrisk.model.files import check_format, private_folder, replacing
from earlyrisk.service.client import Client
from earlyrisk.service.community.webhook import Webhook
from earlyrisk.service.errors import GoneError, NotFoundError, may_pass
from earlyrisk.service.schema import Alert

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_POSTS_SENT = 3


class _Place(msgspec.Struct):
    version: int = FORMAT_VERSION
    cursor: str | None = None
    delivered: list[str] = []
    """The latest ids, so that a restart of the feed seldom repeats one."""


class Forwarder:
    def __init__(self, client: Client, webhook: Webhook, state: Path, *, with_text: bool) -> None:
        self._client, self._webhook = client, webhook
        self._state, self._with_text = state, with_text
        self._place = _Place()
        self.delivered = 0

    def run(self, *, once: bool, interval: float, from_now: bool) -> None:
        """A failure that may pass is tried again, for ever or, with `once`, for a minute."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(may_pass),
            wait=tenacity.wait_exponential(multiplier=0.25, max=15 if once else 60),
            stop=tenacity.stop_before_delay(60 if once else math.inf),
            before_sleep=lambda state: log.warning(
                "%s Trying again.", state.outcome and state.outcome.exception()
            ),
            reraise=True,
        )
        with self._resumed():
            held = [cohort.name for cohort in retrying(self._client.cohorts)]
            if held and self._client.cohort not in held:
                names = self._client.cohort, ", ".join(held)
                log.warning("Cohort %s has no users yet; the server has %s.", *names)
            if from_now and self._place.cursor is None:
                retrying(self._pass_over_all)
            while (more := retrying(self._advance)) or not once:
                if not more:
                    time.sleep(interval)

    def _pass_over_all(self) -> None:
        [last] = deque(self._client.alert_pages(), maxlen=1)
        self._save(last.next)

    def _save(self, cursor: str) -> None:
        self._place.cursor = cursor
        with replacing(self._state) as file:
            file.write(msgspec.json.encode(self._place))

    def _advance(self) -> bool:
        """By one alert, read afresh at each attempt, so that none of an erased user's is sent."""
        place = self._place
        try:
            page = self._client.alerts(place.cursor, limit=1)
        except GoneError as error:
            log.warning("The store has lost this place in the feed. Going on from before it.")
            place.cursor = error.restart
            return True
        for alert in page.alerts:
            if alert.id not in place.delivered:
                self._webhook.deliver(alert.id, self._body(alert))
                place.delivered = [*place.delivered[-499:], alert.id]
                self.delivered += 1
        if page.next != place.cursor:
            self._save(page.next)
        return bool(page.alerts)

    def _body(self, alert: Alert) -> bytes:
        # A review's note may quote a post.
        data = msgspec.to_builtins(alert) | {"cohort": self._client.cohort}
        data["review"] = alert.review and alert.review.outcome
        if self._with_text:
            try:
                posts = self._client.attributions(alert.user, alert.seq, alert.detector).posts
            except NotFoundError:  # It has been pruned, or its user erased.
                posts = []
            fresh = [post for post in posts if not (post.spent or post.erased)]
            data["posts"] = fresh[:_POSTS_SENT]
        return msgspec.json.encode({"type": "alert.raised", "timestamp": alert.time, "data": data})

    @contextmanager
    def _resumed(self) -> Iterator[None]:
        lock = filelock.FileLock(private_folder(self._state.parent) / f"{self._state.name}.lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise SettingError(f"Another `alerts forward` is using {self._state}.") from None
        try:
            if self._state.exists():
                self._place = _read(self._state)
            yield
        finally:
            lock.release()


def _read(state: Path) -> _Place:
    try:
        place = msgspec.json.decode(state.read_bytes(), type=_Place)
    except msgspec.DecodeError:
        place = _Place()
    if place.cursor is None:
        raise SettingError(f"{state} is not the --state file of `alerts forward`.")
    check_format(state, place.version, FORMAT_VERSION)
    return place
