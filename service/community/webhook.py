"""Delivering an alert to a webhook, signed as the Standard Webhooks specification says."""

import base64
import binascii
import hmac
import time

import httpx

from earlyrisk.model.errors import SettingError
from earlyrisk.service.client import http_client
from earlyrisk.service.errors import UnavailableError

_SHORTEST_SECRET = 16


class Webhook:
    """Its address may hold a token, so no message quotes it."""

    def __init__(self, url: str, secret: str) -> None:
        self._key = _key_of(secret)
        try:
            self._http, self._url = http_client(url, timeout=30), httpx.URL(url)
        except SettingError:
            raise SettingError("Write --webhook as https://HOST/PATH.") from None

    def deliver(self, name: str, body: bytes) -> None:
        """Once. Any answer but a 2xx is a failure: a redirect is not followed."""
        stamp = str(int(time.time()))
        signature = hmac.digest(self._key, f"{name}.{stamp}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": name,
            "webhook-timestamp": stamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with self._http.stream("POST", self._url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise UnavailableError(f"The webhook answered {response.status_code}.")
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"The webhook does not answer ({type(error).__name__})."
            ) from None

    def close(self) -> None:
        self._http.close()


def _key_of(secret: str) -> bytes:
    try:
        encoded = secret.startswith("whsec_")
        key = base64.b64decode(secret[6:], validate=True) if encoded else secret.encode()
    except (binascii.Error, ValueError):
        raise SettingError("--secret starts with whsec_, so the rest must be base64.") from None
    if len(key) < _SHORTEST_SECRET:
        raise SettingError(
            f"--secret needs {_SHORTEST_SECRET} bytes or more: openssl rand -hex 32."
        )
    return key
