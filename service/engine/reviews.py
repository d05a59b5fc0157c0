"""A person confirms or dismisses an alert. Either closes it, and spends the user's posts."""

from dataclasses import replace
from datetime import UTC, datetime

from earlyrisk.service.engine import records
from earlyrisk.service.engine.held import Held
from earlyrisk.service.errors import ConflictError, NotFoundError
from earlyrisk.service.schema import Alert, NewReview, Review


def review(held: Held, alert_id: str, given: NewReview) -> tuple[Alert, bool]:
    """The alert as reviewed, and whether this closed it. The same review again changes nothing."""
    if not (alert := held.alerts([alert_id]).get(alert_id)):
        raise NotFoundError("alert: this user has no alert with that id.")
    head, earlier, said = held.head, alert.review, (given.outcome, given.reviewer, given.note)
    if earlier and (earlier.outcome, earlier.reviewer, earlier.note) == said:
        return alert, False
    if earlier and not given.amend:
        raise ConflictError(
            f"alert: it was already {earlier.outcome}. To change that, set `amend`."
        )
    if not earlier:
        if given.seq not in (None, head.seq):
            raise ConflictError("seq: the user has posted since. Read their new posts first.")
        track = head.tracks[alert.detector]
        track.state, track.spent_until = track.state.reviewed(head.seq), head.seq
    seq = earlier.seq if earlier else head.seq
    alert = replace(alert, review=Review(*said, datetime.now(UTC), seq))
    held.write(held.commit_of({records.alert_field(alert_id): records.encode(alert)}))
    return alert, not earlier
