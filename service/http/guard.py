"""Who may ask: the holders of keys or, with no key, programs and pages of this machine."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers

from earlyrisk.model.errors import SettingError
from earlyrisk.service.errors import ForbiddenError, UnauthorizedError
from earlyrisk.service.schema import Right

Rights = frozenset[Right]

_ALL: Rights = frozenset({"ingest", "read", "review", "admin"})
# The first that matches applies. Any other request under /v1 needs `admin`.
_NEEDS: list[tuple[re.Pattern[str], set[Right]]] = [
    (re.compile(r"POST /v1/posts|(PUT|DELETE) /v1/users/[^/]+/posts/[^/]+"), {"ingest"}),
    (re.compile(r"GET /v1/info"), set()),
    (re.compile(r"GET .*|POST /v1/classify"), {"read"}),
    (re.compile(r"POST /v1/rounds/[^/]+"), {"ingest", "read"}),
    (re.compile(r"POST /v1/users/[^/]+/alerts/[^/]+/review"), {"review"}),
]


class Keys:
    """A key that is given for several purposes has the rights of them all."""

    def __init__(
        self,
        api: str | None = None,
        *,
        ingest: str | None = None,
        read: str | None = None,
        review: str | None = None,
    ) -> None:
        given: dict[str, tuple[str | None, Rights]] = {
            "api": (api, _ALL),
            "ingest": (ingest, frozenset({"ingest"})),
            "read": (read, frozenset({"read"})),
            "review": (review, frozenset({"read", "review"})),
        }
        self._digests: list[tuple[bytes, Rights]] = []
        for name, (key, rights) in given.items():
            if key is None:
                continue
            if not (key.isascii() and key.isprintable() and key == key.strip() != ""):
                raise SettingError(
                    f"--{name}-key must be printable ASCII, with no space at either end."
                )
            self._digests.append((_digest(key), rights))

    def __bool__(self) -> bool:
        return bool(self._digests)

    def rights(self, key: str) -> Rights:
        """Digests are compared, all of them, so the time tells neither a key nor its length."""
        given = _digest(key)
        return frozenset().union(
            *(rights for digest, rights in self._digests if hmac.compare_digest(given, digest))
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check(headers: Headers, method: str, path: str, keys: Keys) -> Rights:
    """The caller's rights, if they are enough."""
    private = path.startswith("/v1/")
    if not keys:
        check_origin(headers, private=private)
        return _ALL
    if not private:
        return frozenset()
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if not (rights := keys.rights(given.strip())) or scheme.lower() != "bearer":
        raise UnauthorizedError("Authorization: send one of the server's keys as `Bearer KEY`.")
    asked = f"{method} {path}"
    needs = next((needs for route, needs in _NEEDS if route.fullmatch(asked)), {"admin"})
    if lacking := needs - rights:
        raise ForbiddenError(f"Authorization: this key lacks the right `{min(lacking)}`.")
    return rights


def check_origin(headers: Headers, *, private: bool) -> None:
    host = headers.get("host", "")
    # A page can point its own name at 127.0.0.1, but it cannot change the Host that it sends.
    if not is_loopback(re.sub(r":\d+$", "", host)):
        raise ForbiddenError("Host: with no --api-key, only localhost and 127.0.0.1 are served.")
    own = f"http://{host}"
    elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if headers.get("origin", own) != own or (private and elsewhere):
        raise ForbiddenError("Origin: with no --api-key, pages of other origins are refused.")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
