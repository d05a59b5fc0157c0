"""A typed client for the HTTP interface. It imports no torch."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
import tenacity
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from earlyrisk.model.decision import Classification, Decision
from earlyrisk.model.errors import SettingError
from earlyrisk.service import schema
from earlyrisk.service.errors import (
    GoneError,
    InvalidError,
    ServiceError,
    UnavailableError,
    error_for,
)
from earlyrisk.service.http.guard import is_loopback
from earlyrisk.service.schema import NewPost

__all__ = ["Client", "NewPost"]

Reply = TypeVar("Reply")
_PASSING = {429, 502, 503, 504}
_JUDGED: Any = schema.Decisions | schema.Receipts
_adapter = cache(TypeAdapter)


class Client:
    """One cohort of one server.

    Every post is sent with an id, so a request that fails in passing (no connection, a lost
    reply, 429, 502, 503, 504) is safely repeated, for up to `patience` seconds. Any other
    failure raises the `ServiceError` of its status.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        cohort: str = schema.DEFAULT_COHORT,
        timeout: float = 600,
        patience: float = 60,
    ) -> None:
        self.cohort, self._patience = cohort, patience
        self._http = http_client(url, timeout)
        if api_key:
            self._http.headers["Authorization"] = f"Bearer {api_key.strip()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def post(
        self,
        user: str,
        text: str,
        *,
        title: str | None = None,
        date: datetime | None = None,
        id: str | None = None,
    ) -> list[Decision]:
        """Judge one post: a decision for each detector."""
        return self.send([{"user": user, "text": text, "title": title, "date": date, "id": id}])

    def send(
        self, posts: Iterable[NewPost | Mapping[str, Any]], *, backfill: bool = False
    ) -> list[Decision]:
        """Judge posts in one request. Those with no id get a random one.

        A key that may only ingest gets no decisions.
        """
        body = [dict(post) for post in posts]
        for post in body:
            if post.get("id") is None:
                post["id"] = uuid.uuid4().hex
        return self._judged("POST", "posts", body=body, backfill=backfill or None)

    def edit(
        self,
        user: str,
        id: str,
        text: str,
        *,
        title: str | None = None,
        date: datetime | None = None,
    ) -> list[Decision]:
        """Replace a post, and judge the user again."""
        body = {"text": text, "title": title, "date": date}
        return self._judged("PUT", _post_path(user, id), body=body)

    def delete(self, user: str, id: str) -> None:
        """Erase a post for good, and judge the user again."""
        self._request("DELETE", _post_path(user, id))

    def round(self, items: Sequence[Any], detector: str | None = None) -> list[schema.Answer]:
        """Judge an eRisk round as it came: the array to submit."""
        path = f"rounds/{_segment(self.cohort)}"
        return self._ask(list[schema.Answer], "POST", path, body=items, detector=detector)

    def classify(self, texts: Iterable[str]) -> list[Classification]:
        """Label each text by itself, with the server's post classifier."""
        return self._ask(
            schema.Classifications, "POST", "classify", body={"texts": [*texts]}
        ).results

    def cohorts(self) -> list[schema.Cohort]:
        return self._ask(schema.Cohorts, "GET", "cohorts").cohorts

    def ranking(
        self,
        detector: str,
        *,
        alerted: bool | None = None,
        open: bool | None = None,
        search: str | None = None,
    ) -> Iterator[schema.RankedUser]:
        """Users from the highest score down. Pages are fetched as they are needed."""
        path, filters = f"rankings/{_segment(detector)}", {"open": open, "search": search}
        for page in self._pages(schema.RankingPage, path, alerted=alerted, **filters):
            yield from page.users

    def user(self, user: str) -> schema.User:
        return self._ask(schema.User, "GET", f"users/{_segment(user)}")

    def posts(self, user: str) -> list[schema.HeldPost]:
        """A user's posts, edits and deletions, in the order that they came."""
        pages = self._pages(schema.PostPage, f"users/{_segment(user)}/posts")
        return [post for page in pages for post in page.posts]

    def decisions(self, user: str, detector: str | None = None) -> list[Decision]:
        """A user's decisions, oldest first."""
        pages = self._pages(
            schema.DecisionPage, f"users/{_segment(user)}/decisions", detector=detector
        )
        return [decision for page in pages for decision in page.decisions]

    def attributions(
        self, user: str, seq: int | None = None, detector: str | None = None
    ) -> schema.Attributions:
        """The posts behind a decision or, with no `seq`, behind the present score."""
        decision = "" if seq is None else f"/decisions/{seq}"
        path = f"users/{_segment(user)}{decision}/attributions"
        return self._ask(schema.Attributions, "GET", path, detector=detector)

    def alerts(self, cursor: str | None = None, *, limit: int = 100) -> schema.AlertPage:
        """The alerts after `cursor`. Keep the page's `next` for the next call."""
        return self._ask(schema.AlertPage, "GET", "alerts", cursor=cursor, limit=limit)

    def alert_pages(self) -> Iterator[schema.AlertPage]:
        """The whole feed so far. The last page is empty, and its `next` is the feed's end."""
        yield (page := self.alerts(limit=1_000))
        while page.alerts:
            yield (page := self.alerts(page.next, limit=1_000))

    def alerts_of(self, user: str) -> list[schema.Alert]:
        return self._ask(schema.Alerts, "GET", f"users/{_segment(user)}/alerts").alerts

    def review(
        self,
        alert: schema.Alert,
        outcome: schema.Outcome,
        *,
        reviewer: str,
        note: str = "",
        seq: int | None = None,
        amend: bool = False,
    ) -> schema.Alert:
        """Confirm or dismiss an alert. With `seq`, only if the user has not posted since."""
        body = {"outcome": outcome, "reviewer": reviewer, "note": note, "seq": seq, "amend": amend}
        path = f"users/{_segment(alert.user)}/alerts/{_segment(alert.id)}/review"
        return self._ask(schema.Alert, "POST", path, body=body)

    def erase_user(self, user: str) -> None:
        self._request("DELETE", f"users/{_segment(user)}")

    def erase_cohort(self) -> None:
        self._request("DELETE", f"cohorts/{_segment(self.cohort)}")

    def info(self) -> schema.Info:
        return self._ask(schema.Info, "GET", "info")

    def _judged(self, method: str, path: str, **options: Any) -> list[Decision]:
        reply = self._ask(_JUDGED, method, path, **options)
        return reply.decisions if isinstance(reply, schema.Decisions) else []

    def _pages(self, kind: type[Reply], path: str, **query: Any) -> Iterator[Reply]:
        page: Any = None
        while page is None or page.next:
            page = self._ask(kind, "GET", path, cursor=page and page.next, limit=1_000, **query)
            yield page

    def _ask(self, kind: type[Reply], method: str, path: str, **options: Any) -> Reply:
        try:
            reply: Reply = _adapter(kind).validate_json(self._request(method, path, **options))  # type: ignore[arg-type]
        except ValidationError:
            raise ServiceError("The reply is not an earlyrisk server's; check the URL.") from None
        return reply

    def _request(self, method: str, path: str, body: object = None, **query: Any) -> bytes:
        given = {name: value for name, value in query.items() if value is not None}
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(httpx.TransportError)
            | tenacity.retry_if_result(lambda response: response.status_code in _PASSING),
            wait=_delay,
            stop=tenacity.stop_after_delay(self._patience),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            response = retrying(
                self._http.request,
                method,
                f"v1/{path}",
                params={"cohort": self.cohort, **given},
                content=None if body is None else json.dumps(body, default=to_jsonable_python),
                headers={"Content-Type": "application/json"},
            )
        except httpx.TransportError as error:
            server = self._http.base_url.netloc.decode()
            raise UnavailableError(f"{server} does not answer ({type(error).__name__}).") from error
        if response.is_success:
            return response.content
        explained = response.headers.get("content-type") == "application/problem+json"
        problem = response.json() if explained else {"detail": f"HTTP {response.status_code}."}
        if "restart" in problem:
            raise GoneError(problem["detail"], problem["restart"])
        raise error_for(response.status_code)(problem["detail"])


def http_client(url: str, timeout: float) -> httpx.Client:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise SettingError("Write the server's address as http://HOST:PORT or https://HOST.")
    # Posts for this machine never leave it through a proxy named in the environment.
    return httpx.Client(
        base_url=parsed,
        timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
        trust_env=not is_loopback(parsed.host),
    )


def _segment(name: str) -> str:
    if name in ("", ".", ".."):  # These would name another route.
        raise InvalidError("A name cannot be empty, . or ..")
    return quote(name, safe="")


def _post_path(user: str, id: str) -> str:
    if not id:
        raise InvalidError("id: it cannot be empty.")
    return f"users/{_segment(user)}/posts/{quote(id, safe='').replace('.', '%2E')}"


def _delay(state: tenacity.RetryCallState) -> float:
    backoff = tenacity.wait_random_exponential(multiplier=0.1, max=5)(state)
    if state.outcome and not state.outcome.failed:
        asked = state.outcome.result().headers.get("retry-after", "")
        return backoff + (int(asked) if asked.isdigit() else 0)
    return backoff
