"""Rankings as entries of a store's sorted index. This is part of the stored format.

An entry is the board (8 bytes), the decision (1), and then the user's place: the score's bits
inverted (8), so that high scores come first, the user's name, and their `seq` (8).
"""

import hashlib
import struct
from collections.abc import Sequence

from earlyrisk.model.detector import Detector
from earlyrisk.service.engine.records import Track
from earlyrisk.service.schema import RankedUser

_PLACE_START = 9
_INVERSES = bytes(range(255, -1, -1))
_PAST_EVERY_PLACE = b"\xff" * 9  # No UTF-8 name starts with 0xff.


def board_of(detector: Detector) -> bytes:
    """Scores of different models or selections never share a ranking."""
    identity = f"{detector.name} {detector.model.fingerprint} {detector.selection.name}"
    return hashlib.blake2b(identity.encode(), digest_size=8).digest()


def entry_of(user: str, track: Track) -> bytes:
    score = _inverted(struct.pack(">d", track.state.score))
    alerted = track.state.alert_seq is not None
    return track.board + bytes([alerted]) + score + user.encode() + track.seq.to_bytes(8)


def place_of(entry: bytes) -> bytes:
    return entry[_PLACE_START:]


def ranked_user(entry: bytes) -> RankedUser:
    place = place_of(entry)
    [score] = struct.unpack(">d", _inverted(place[:8]))
    decision = entry[_PLACE_START - 1]
    return RankedUser(place[8:-8].decode(), score, 1 if decision else 0, int.from_bytes(place[-8:]))


def ranges(
    board: bytes,
    *,
    alerted: bool | None = None,
    after: bytes = b"",
    before: bytes = _PAST_EVERY_PLACE,
) -> Sequence[tuple[bytes, bytes]]:
    """The parts of the index that hold a ranking between two places."""
    starts = [board + bytes([flag]) for flag in (False, True) if alerted in (None, flag)]
    return [(start + after, start + before) for start in starts]


def _inverted(bits: bytes) -> bytes:
    return bits.translate(_INVERSES)
