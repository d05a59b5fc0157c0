"""POST /v1/posts, on both stores."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

import pytest

from earlyrisk.model.replay import replay
from earlyrisk.service.errors import ConflictError, NotFoundError
from earlyrisk.service.remote import replay_to
from tests import tiny
from tests.tiny import CALM, RISKY

NAMES = ["tiny", "tiny:ig", "tiny:single"]


def test_a_post_gets_a_whole_decision_from_each_detector(served, detector):
    reply = served.http.post("/v1/posts", json={"user": "ann", "text": RISKY, "id": "p1"}).json()
    assert [each.pop("score") > 0.5 for each in reply["decisions"]] == [True] * 3
    shared = {"user": "ann", "seq": 1, "post_id": "p1", "threshold": 0.5, "decision": 1}
    shared |= {"alert_seq": 1, "model": detector.model.fingerprint}
    assert reply == {"decisions": [shared | {"detector": name} for name in NAMES]}


def test_decisions_come_in_the_order_of_the_posts(served):
    decisions = served.client.send({"user": user, "text": CALM} for user in "babca")
    posts = [("b", 1), ("a", 1), ("b", 2), ("c", 1), ("a", 2)]
    assert [(each.user, each.seq, each.detector) for each in decisions] == [
        (*post, name) for post in posts for name in NAMES
    ]
    assert served.client.send([]) == []


@pytest.mark.parametrize("way", ["at once", "round by round"])
def test_the_server_agrees_with_replay(served, named, way):
    corpus = tiny.corpus(4, 7, seed=1)
    detectors = [named("tiny"), named("tiny:ig", "ig"), named("tiny:single", "single")]
    expected = list(replay(corpus, detectors))
    if way == "at once":
        found = list(replay_to(served.client, corpus, NAMES))
    else:
        found = [
            decision
            for seq, posts in enumerate(corpus.rounds(), 1)
            for decision in served.client.send(
                {"user": user, "text": post.text, "id": f"#{seq}"} for user, post in posts
            )
        ]
    assert {each.decision for each in expected} == {0, 1}
    assert [asdict(each) for each in found] == [
        pytest.approx(asdict(each), abs=1e-4) for each in expected
    ]


def test_a_decision_stays_1_while_the_score_moves_on(served):
    served.client.send({"user": "ann", "text": text} for text in (CALM, RISKY, CALM, RISKY))
    decisions = served.client.decisions("ann", "tiny:single")
    assert [(each.score > 0.5, each.decision, each.alert_seq) for each in decisions] == [
        (False, 0, None),
        (True, 1, 2),
        (False, 1, 2),
        (True, 1, 2),
    ]


def test_a_repeat_answers_with_the_stored_decisions_and_changes_nothing(served):
    client = served.client
    first = client.post("ann", RISKY, id="1")
    client.post("ann", CALM, id="2")
    before = client.user("ann"), client.alerts()
    assert client.post("ann", RISKY, id="1") == first
    assert (client.user("ann"), client.alerts()) == before


def test_repeats_and_new_posts_mix_in_one_request(served):
    served.client.post("ann", CALM, id="1")
    posts = [("ann", "2"), ("ann", "1"), ("ann", "2"), ("bob", "1"), ("ann", 3), ("ann", "3")]
    decisions = served.client.send({"user": user, "text": CALM, "id": id} for user, id in posts)
    assert [each.seq for each in decisions[::3]] == [2, 1, 2, 1, 3, 3]


def test_a_post_with_no_id_is_always_new(served):
    replies = [served.http.post("/v1/posts", json={"user": "a", "text": CALM}) for _ in range(2)]
    decisions = [reply.json()["decisions"][0] for reply in replies]
    assert [(each["seq"], each["post_id"]) for each in decisions] == [(1, None), (2, None)]


@pytest.mark.parametrize(
    "posts",
    [
        [("ann", "2", CALM), ("ann", "1", RISKY)],
        [("bob", "1", CALM), ("ann", "1", RISKY)],
        [("bob", "1", CALM), ("bob", "1", RISKY), ("cy", "1", CALM)],
    ],
)
def test_an_id_with_other_text_is_a_conflict_that_stores_nothing(served, posts):
    served.client.post("ann", CALM, id="1")
    with pytest.raises(ConflictError, match=r"^item 1, id: "):
        served.client.send({"user": user, "id": id, "text": text} for user, id, text in posts)
    assert [(each.user, each.seq) for each in served.client.ranking("tiny")] == [("ann", 1)]


def test_a_post_with_no_text_counts_and_leaves_the_score(served):
    texts = ["", None, RISKY, " \n"]
    decisions = served.client.send({"user": "ann", "text": text} for text in texts)
    decisions += served.client.post("ann", "")
    for name in NAMES:
        own = [(each.seq, each.score) for each in decisions if each.detector == name]
        score = own[2][1]
        assert score > 0.5
        assert own == [(1, 0), (2, 0), (3, score), (4, score), (5, score)]


def test_the_title_is_read_and_the_date_is_kept_in_utc(served):
    post = {"user": "ann", "title": RISKY, "text": "", "date": "2024-03-01T10:00:00+02:00"}
    assert served.client.send([post])[0].decision == 1
    [held] = served.client.attributions("ann", 1, "tiny").posts
    assert (held.text, held.date) == (RISKY, datetime(2024, 3, 1, 8, tzinfo=UTC))


def test_half_an_emoji_and_nul_in_a_text_cost_no_post(served):
    served.client.post("ann", "rain\0 \ud83d")
    assert served.client.attributions("ann", 1, "tiny").posts[0].text == "rain\0 \ufffd"


def test_any_name_is_a_user_of_its_own_on_every_route(served):
    names = ["a/b", "}x", "名前", "x", "x/decisions", "%41", "A", "a\0b", "a", " ", "?#&+", "../x"]
    names += ["...", "a\n", "/", "😀" * 256]
    client = served.client
    client.send({"user": name, "text": RISKY} for name in names)
    assert {each.user for each in client.ranking("tiny")} == set(names)
    assert {each.user for each in client.alerts().alerts} == set(names)
    for name in names:
        assert (client.user(name).user, client.user(name).posts) == (name, 1)
        assert [each.user for each in client.decisions(name, "tiny")] == [name]
        assert client.attributions(name, 1, "tiny").posts[0].text == RISKY
        client.erase_user(name)
        with pytest.raises(NotFoundError):
            client.user(name)


def test_a_number_names_the_same_user_as_its_digits(served):
    digits = "12345678901234567890123"
    decisions = served.client.send({"user": user, "text": CALM} for user in (int(digits), digits))
    assert [(each.user, each.seq) for each in decisions[::3]] == [(digits, 1), (digits, 2)]


def test_one_name_in_two_cohorts_is_two_people(served):
    other = {"cohort": f"{served.client.cohort}-b"}
    served.client.post("ann", RISKY, id="1")
    reply = served.http.post("/v1/posts", params=other, json={"user": "ann", "text": CALM, "id": 1})
    assert {(each["seq"], each["decision"]) for each in reply.json()["decisions"]} == {(1, 0)}
    assert served.http.get("/v1/alerts", params=other).json()["alerts"] == []


@pytest.mark.parametrize(
    ("item", "field"),
    [
        ({"text": "private"}, "user"),
        *(
            ({"user": user, "text": "private"}, "user")
            for user in ("", ".", "..", "x" * 257, None, True, 1.5, "\ud83d")
        ),
        ({"user": "bob", "content": "private"}, "text"),
        ({"user": "bob", "text": ["private"]}, "text"),
        ({"user": "bob", "text": float("nan")}, "text"),
        ({"user": "bob", "text": "private" * 15_000}, "text"),
        ({"user": "bob", "text": "", "date": "private"}, "date"),
        ({"user": "bob", "text": "", "date": "01/02/2024"}, "date"),
        ({"user": "bob", "text": "", "id": ""}, "id"),
    ],
)
def test_an_invalid_item_is_named_and_nothing_is_stored(served, item, field):
    body = json.dumps([{"user": "ann", "text": CALM}, item])
    reply = served.http.post("/v1/posts", content=body)
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.status_code == reply.json()["status"] == 422
    assert reply.json()["detail"].startswith(f"item 1, {field}: ")
    assert "private" not in reply.text
    assert list(served.client.ranking("tiny")) == []


@pytest.mark.parametrize(
    "body",
    [b"", b'{"text": "private', b'{"text": "private \xe9"}', b"[" * 100_000],
    ids=["empty", "cut", "latin-1", "deep"],
)
def test_a_body_that_is_no_json_is_a_400(served, body):
    reply = served.http.post("/v1/posts", content=body)
    assert (reply.status_code, reply.json()["detail"][:6]) == (400, "body: ")
    assert "private" not in reply.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it_is_read(served, encoding):
    served.http.post("/v1/posts", content='{"user": "名前", "text": ""}\r\n'.encode(encoding))
    assert served.client.user("名前").posts == 1
