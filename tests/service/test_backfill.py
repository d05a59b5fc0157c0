"""History: it builds sets and rankings, raises no alert, and gives way to newer posts."""

import json
from datetime import UTC, datetime

import pytest

from earlyrisk.service.limits import Limits
from tests.tiny import CALM, RISKY


def dated(user, texts, year=2020):
    return [
        {"user": user, "text": text, "date": datetime(year, 1, day, tzinfo=UTC)}
        for day, text in enumerate(texts, 1)
    ]


def kept(client, user, detector):
    return {post.seq for post in client.attributions(user, None, detector).posts}


def test_history_scores_as_live_posts_do_and_raises_no_alert(served):
    client, texts = served.client, [CALM, "bread", RISKY, "rain", RISKY, RISKY, RISKY]
    history = client.send(dated("old", texts), backfill=True)
    assert client.alerts().alerts == []
    live = client.send(dated("live", texts))
    assert [each.score for each in history] == pytest.approx([e.score for e in live], rel=1e-3)
    assert ({each.decision for each in history}, live[-1].decision) == ({0}, 1)
    assert {each.user: each.open for each in client.ranking("tiny")} == {"old": False, "live": True}
    assert served.metric("changes_total", kind="backfill") >= len(texts)


def test_an_old_episode_does_not_alert_at_the_next_post_but_fresh_evidence_does(served):
    client = served.client
    client.send(dated("ann", [RISKY] * 9), backfill=True)
    calm = client.post("ann", CALM)
    assert (calm[0].score > 0.5, {each.decision for each in calm}) == (True, {0})
    assert {each.decision for each in client.send(dated("ann", [RISKY] * 2, 2021))[-3:]} == {1}
    for alert in client.alerts().alerts:
        posts = client.attributions("ann", alert.seq, alert.detector).posts
        assert {post.seq: post.spent for post in posts}.items() >= {alert.seq: False}.items()
        assert all(post.spent == (post.seq <= 9) for post in posts)


@pytest.mark.parametrize("first", ["live", "history"])
def test_history_never_pushes_out_a_newer_post(served, first):
    client = served.client
    client.send(dated("ann", ["rain", "bread"], 2024), backfill=first == "history")
    client.send(dated("ann", [RISKY] * 8), backfill=True)
    client.send([{"user": "ann", "text": RISKY}], backfill=True)  # With no date, it is the oldest.
    assert kept(client, "ann", "tiny") == {1, 2, 9, 10}
    assert len(kept(client, "ann", "tiny:ig")) == 4
    assert kept(client, "ann", "tiny:ig") > {1, 2}
    assert kept(client, "ann", "tiny:single") == {2}
    client.post("ann", "music")
    assert kept(client, "ann", "tiny") == {1, 2, 10, 12}
    assert client.alerts().alerts == []


def test_ingest_adds_nothing_twice_and_keeps_a_post_that_was_edited(serve, run, tmp_path):
    served = serve(limits=Limits(max_post_chars=50, max_request_posts=3), api_key="s3cret")
    rows = [{"user": "ann", "text": RISKY, "date": f"2020-01-0{day}"} for day in (1, 2, 2)]
    rows += [{"user": "bob", "text": CALM, "id": id} for id in "abc"]
    served.client.post("bob", "bread", id="b")

    def ingest(rows, status=0):
        (tmp_path / "forum.jsonl").write_text("\n".join(map(json.dumps, rows)))
        command = "ingest", "forum.jsonl", "--url", served.url, "--api-key", "s3cret"
        return run(*command, status=status).err

    ingest(rows[1:2])
    assert "1 more were there with other text" in ingest(rows)
    long = {"user": "cat", "text": "x" * 51}
    assert "1 posts are over the server's --max-post-chars" in ingest([long, *rows], status=1)
    assert [served.client.user(user).posts for user in ("ann", "bob")] == [3, 3]
    assert served.client.posts("bob")[0].text == "bread"
    assert served.client.alerts().alerts == []
