"""Reviewed users as a corpus that `train` reads."""

from collections import Counter
from pathlib import Path

import msgspec

from earlyrisk.model.errors import SettingError
from earlyrisk.model.files import replacing
from earlyrisk.service.client import Client
from earlyrisk.service.errors import NotFoundError
from earlyrisk.service.schema import HeldPost


def export(client: Client, detector: str, out: Path) -> Counter[int]:
    """Write JSON Lines, and count the users of each label.

    A user with a confirmed alert has label 1, and one with only dismissed alerts has 0. Their
    posts are those up to the last review that says so: nobody has judged the later ones.
    """
    judged: dict[str, tuple[int, int]] = {}
    for alert in (alert for page in client.alert_pages() for alert in page.alerts):
        if alert.detector == detector and alert.review:
            own = int(alert.review.outcome == "confirmed"), alert.review.seq
            judged[alert.user] = max(own, judged.get(alert.user, own))
    if not judged:
        raise SettingError(f"Cohort {client.cohort} has no reviewed alert of detector {detector}.")
    labels: Counter[int] = Counter()
    with replacing(out) as file:
        for user, (label, seq) in judged.items():
            posts = _reviewed_posts(client, user, seq)
            labels[label] += bool(posts)
            for post in posts:
                row = {"user": user, "id": post.id, "date": post.date, "title": post.title}
                file.write(msgspec.json.encode(row | {"text": post.text, "label": label}) + b"\n")
    return labels


def _reviewed_posts(client: Client, user: str, seq: int) -> list[HeldPost]:
    """Less any that was edited or deleted since: the text that was judged is gone."""
    try:
        posts = client.posts(user)
    except NotFoundError:
        return []
    return [
        post for post in posts if post.seq <= seq and post.kind != "deletion" and not post.erased
    ]
