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
        if check == zlib.crc32(listing.encode()):
            return msgspec.msgpack.decode(place, type=kind)
    except (ValueError, RecursionError):
        pass
    raise InvalidError("cursor: give the `next` of an earlier page of this same listing, or none.")
