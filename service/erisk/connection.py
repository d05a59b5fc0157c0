"""Single requests to an eRisk server. The token goes no further than this file."""

import hashlib
import json
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

import httpx
import msgspec
from pydantic import ValidationError

from earlyrisk.model.corpus import Post
from earlyrisk.model.errors import SettingError
from earlyrisk.service.client import http_client
from earlyrisk.service.erisk import wire
from earlyrisk.service.erisk.errors import PassingError, RefusedError
from earlyrisk.service.erisk.protocol import Generation
from earlyrisk.service.schema import Answer

# httpx logs every URL, and httpcore every header of a reply.
_TALKATIVE = ("httpx", "httpcore.http11")


@dataclass(frozen=True)
class Round:
    number: int
    posts: dict[str, Post] = field(repr=False)

    @property
    def digest(self) -> str:
        """Of who wrote what. Order and dates are left out: a server may vary them."""
        written = sorted((user, post.content) for user, post in self.posts.items())
        return hashlib.sha256(msgspec.json.encode(written)).hexdigest()


class Connection:
    """Use it in a `with` block."""

    def __init__(self, base_url: str, token: str, timeout: float) -> None:
        if token in ("", ".", "..") or token != token.strip() or not token.isprintable():
            raise SettingError("The token is empty, only dots, or has a space or a line end on it.")
        self._http = http_client(base_url, timeout)
        url = self._http.base_url
        if url.query or token in url.path.split("/"):
            raise SettingError("BASE_URL must end before /getwritings: no token and no query.")
        self.address = str(url.copy_with(userinfo=b"")).rstrip("/")
        self._token, self._segment = token, quote(token, safe="+=:@,")
        # However an echo spells them, the letters and digits stay and what lies between varies.
        pieces = map(re.escape, re.findall("[A-Za-z0-9]+", token) or [token])
        self._echo = re.compile(".{0,24}?".join(pieces), re.IGNORECASE)

    def __enter__(self) -> Self:
        for name in _TALKATIVE:
            logging.getLogger(name).addFilter(self._mask_record)
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()
        for name in _TALKATIVE:
            logging.getLogger(name).removeFilter(self._mask_record)

    def token_digest(self, salt: str) -> str:
        return hashlib.pbkdf2_hmac("sha256", self._token.encode(), salt.encode(), 10_000).hex()

    def fetch(self, generation: Generation) -> Round | None:
        """The present round, or None once the stream has ended."""
        what = f"GET get{generation}"
        body = self._request(what, "GET", f"get{generation}/{self._segment}")
        try:
            # The standard parser, since it alone lets half an emoji through to be mended.
            items = wire.ROUND.validate_python(json.loads(body, strict=False))
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            place = ".".join(map(str, first["loc"])) or "body"
            raise PassingError(f"{what} gave no round ({place}: {first['msg']}).") from None
        except (ValueError, RecursionError):
            raise PassingError(f"{what} gave a body that is not JSON.") from None
        posts = {item.user: item.post() for item in items}
        if len(posts) < len(items) or len({item.number for item in items}) > 1:
            raise PassingError(f"{what} gave a subject twice, or items of several rounds.")
        return Round(items[0].number, posts) if items else None

    def submit(self, run: int, answers: Sequence[Answer]) -> None:
        """Any 2xx will do, whatever its body: the next `number` is the proof."""
        path, body = f"submit/{self._segment}/{run}", msgspec.json.encode(answers)
        self._request(f"POST for run {run}", "POST", path, body, (each.nick for each in answers))

    def _request(
        self,
        what: str,
        method: str,
        path: str,
        body: bytes | None = None,
        names: Iterable[str] = (),
    ) -> bytes:
        headers = {"Content-Type": "application/json"} if body else {"Cache-Control": "no-cache"}
        try:
            response = self._http.request(method, path, content=body, headers=headers)
        except httpx.HTTPError as error:  # Its message and its request may hold the URL.
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            cause = type(error).__name__
            raise PassingError(f"{what} got no answer ({cause}).", in_flight=not unsent) from None
        status = response.status_code
        if response.is_success:
            return response.content
        if status in (408, 425, 429) or status >= 500:
            asked = response.headers.get("retry-after", "")
            raise PassingError(
                f"{what} got HTTP {status}.",
                retry_after=int(asked) if asked.isdecimal() else 0,
                in_flight=status in (502, 504) or status > 511,  # A gateway stopped waiting.
            )
        # A redirect is not followed, since it would take the token elsewhere.
        raise RefusedError(f"{what} got HTTP {status} ({self._excerpt(response, names)}).")

    def _excerpt(self, response: httpx.Response, names: Iterable[str]) -> str:
        text = self._echo.sub("TOKEN", response.text[:10_000])
        for name in sorted((name for name in names if name in text), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "SUBJECT", text)
        shown = "".join(filter(str.isprintable, " ".join(text.split())))
        return shown[:300] or "no reason given"

    def _mask_record(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._echo.sub("TOKEN", record.getMessage()), None
        return True
