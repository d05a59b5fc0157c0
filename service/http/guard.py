"""Who may ask: the holder of the key or, with no key, programs and pages of this machine."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers

from earlyrisk.service.errors import ForbiddenError, UnauthorizedError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check(headers: Headers, path: str, api_key: str | None) -> None:
    private = path.startswith("/v1/")
    if api_key is None:
        _check_origin(headers, private)
    elif private:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), api_key.encode())
        if scheme.lower() != "bearer" or not matches:
            raise UnauthorizedError("Authorization: send the server's key as `Bearer KEY`.")


def _check_origin(headers: Headers, private: bool) -> None:
    host = headers.get("host", "")
    # A page can point its own name at 127.0.0.1, but it cannot change the Host that it sends.
    if not is_loopback(re.sub(r":\d+$", "", host)):
        raise ForbiddenError("Host: with no --api-key, only localhost and 127.0.0.1 are served.")
    own = f"http://{host}"
    elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if headers.get("origin", own) != own or (private and elsewhere):
        raise ForbiddenError("Origin: with no --api-key, pages of other origins are refused.")
