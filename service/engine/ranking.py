"""Rankings as entries of a store's sorted index. This is part of the stored format.

An entry is the board (4 bytes for the name, 4 for the model and selection), a `Flag` (1), and
then the user's place: the score's bits inverted (8), so that high scores come first, the user's
name, and their `seq` (8).
"""

import hashlib
import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

from earlyrisk.service.engine.records import Track
from earlyrisk.service.schema import RankedUser

if TYPE_CHECKING:
    from earlyrisk.model.detector import Detector

_PLACE_START = 9
_INVERSES = bytes(range(255, -1, -1))
_PAST_EVERY_PLACE = b"\xff" * 9  # No UTF-8 name starts with 0xff.


class Flag(IntEnum):
    NO_ALERT = 0
    OPEN = 1
    REVIEWED = 2


def board_of(detector: "Detector") -> bytes:
    """Scores of different models or selections never share a ranking."""
    parts = detector.name, f"{detector.model.fingerprint} {detector.selection.name}"
    return b"".join(hashlib.blake2b(part.encode(), digest_size=4).digest() for part in parts)


def other_boards(board: bytes) -> Sequence[tuple[bytes, bytes]]:
    """The parts of the index that hold the same detector's users under other models."""
    return [(board[:4], board), (board + b"\xff", board[:4] + b"\xff" * 5)]


def entries_of(user: str, tracks: Mapping[str, Track]) -> dict[str, bytes]:
    """By their slots in the index."""
    return {f"r:{name}": entry_of(user, track) for name, track in tracks.items()}


def entry_of(user: str, track: Track) -> bytes:
    state = track.state
    flag = Flag.OPEN if state.open_seq else Flag.REVIEWED if state.alert_seq else Flag.NO_ALERT
    score = _inverted(struct.pack(">d", state.score))
    return track.board + bytes([flag]) + score + user.encode() + track.seq.to_bytes(8)


def place_of(entry: bytes) -> bytes:
    return entry[_PLACE_START:]


def ranked_user(entry: bytes) -> RankedUser:
    place = place_of(entry)
    [score] = struct.unpack(">d", _inverted(place[:8]))
    flag, seq = entry[_PLACE_START - 1], int.from_bytes(place[-8:])
    return RankedUser(place[8:-8].decode(), score, 1 if flag else 0, seq, flag == Flag.OPEN)


def flags(alerted: bool | None, is_open: bool | None) -> list[Flag]:
    return [
        flag
        for flag in Flag
        if alerted in (None, flag != Flag.NO_ALERT) and is_open in (None, flag == Flag.OPEN)
    ]


def ranges(
    board: bytes,
    *,
    among: Sequence[Flag] = tuple(Flag),
    after: bytes = b"",
    before: bytes = _PAST_EVERY_PLACE,
) -> Sequence[tuple[bytes, bytes]]:
    """The parts of the index that hold a ranking between two places."""
    starts = [board + bytes([flag]) for flag in among]
    return [(start + after, start + before) for start in starts]


def _inverted(bits: bytes) -> bytes:
    return bits.translate(_INVERSES)
