"""The feed of alerts. An entry only points to its alert. This is part of the stored format."""

from collections.abc import Sequence

import msgspec

from earlyrisk.service.engine import cursors, records
from earlyrisk.service.errors import GoneError
from earlyrisk.service.schema import Alert, AlertPage
from earlyrisk.service.stores.contract import Store, UserKey

_OVERLAP = 3_600 * 10**6
"""Microseconds that a restart goes back: more than two servers' clocks differ."""


class _Place(msgspec.Struct, array_like=True):
    after: list[int] = []
    last: int = 0
    """The time of the last alert given."""
    since: int = 0
    """After a restart, earlier alerts are passed over."""


def entry_of(alert: Alert) -> bytes:
    """It starts with the time, by which a store merges its buckets."""
    return int(alert.time.timestamp() * 1e6).to_bytes(8) + records.encode((alert.user, alert.id))


def page(store: Store, cohort: str, limit: int, cursor: str | None) -> AlertPage:
    listing = f"alerts {cohort}"
    place = cursors.unpack(listing, cursor, _Place) if cursor else _Place()
    alerts: list[Alert] = []
    while not alerts:
        found = store.feed(cohort, place.after, limit)
        if found is None:
            restart = _Place([], place.last, max(0, place.last - _OVERLAP))
            raise GoneError(
                "cursor: this store has lost that part of the feed, or never had it. Go on from "
                "`restart`, which may repeat alerts but skips none that the store holds.",
                cursors.pack(listing, restart),
            )
        entries, place.after = found
        if not entries:
            place.since = 0
            break
        if wanted := [entry for entry in entries if _time(entry) >= place.since]:
            alerts, place.last = _alerts(store, cohort, wanted), _time(wanted[-1])
    return AlertPage(alerts, cursors.pack(listing, place))


def _time(entry: bytes) -> int:
    return int.from_bytes(entry[:8])


def _alerts(store: Store, cohort: str, entries: Sequence[bytes]) -> list[Alert]:
    """Less any that was pruned, or whose user has just been erased."""
    pointers = [msgspec.msgpack.decode(entry[8:], type=tuple[str, str]) for entry in entries]
    held = store.read([(UserKey(cohort, user), [records.alert_field(id)]) for user, id in pointers])
    return [records.decode_alert(data) for record in held for data in record.fields.values()]
