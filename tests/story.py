"""A small community in which everything has happened once, and all that can be read of it."""

from datetime import UTC, datetime

from tests.tiny import CALM, RISKY


def tell(client):
    date = datetime(2020, 1, 1, tzinfo=UTC)
    client.send([{"user": "名前/old", "title": "rain", "text": RISKY, "date": date}], backfill=True)
    client.post("reviewed", RISKY, id="1")
    client.post("open", RISKY, id="1")
    client.review(client.alerts_of("reviewed")[0], "dismissed", reviewer="mod", note="A lyric.")
    client.post("reviewed", RISKY, id="2")
    client.send({"user": "edited", "text": CALM, "id": id} for id in "abc")
    client.edit("edited", "a", "music")
    client.delete("edited", "b")
    client.cohort = "other"
    client.post("open", "", id="1")
    client.cohort = "default"


def everything(client):
    found = {}
    for cohort in client.cohorts():
        client.cohort = cohort.name
        ranking = list(client.ranking("tiny"))
        users = [
            {
                "standing": client.user(user),
                "found": list(client.ranking("tiny", search=user)),
                "posts": client.posts(user),
                "decisions": client.decisions(user),
                "explained": [client.attributions(user, post.seq) for post in client.posts(user)],
            }
            for user in (each.user for each in ranking)
        ]
        found[cohort.name] = {"ranking": ranking, "alerts": client.alerts().alerts, "users": users}
    client.cohort = "default"
    return found
