"""Opaque cursors. Each works only for the listing that gave it."""

import base64
import zlib
from typing import TypeVar

import msgspec

from earlyrisk.service.errors import InvalidError

Place = TypeVar("Place")


def pack(listing: str, place: object) -> str:
    packed = msgspec.msgpack.encode((zlib.crc32(listing.encode()), place))
    return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def unpack(listing: str, cursor: str, kind: type[Place]) -> Place:
    try:
        packed = base64.urlsafe_b64decode(cursor + "==")
        check, place = msgspec.msgpack.decode(packed, type=tuple[int, msgspec.Raw])
        if check == zlib.crc32(listing.encode()) and _in_range(msgspec.msgpack.decode(place)):
            return msgspec.msgpack.decode(place, type=kind)
    except (ValueError, RecursionError):
        pass
    raise InvalidError("cursor: give the `next` of an earlier page of this same listing, or none.")


def _in_range(place: object) -> bool:
    """A cursor is easily forged, and a store takes only numbers of 63 bits."""
    if isinstance(place, list):
        return all(map(_in_range, place))
    return not isinstance(place, int) or 0 <= place < 2**63
