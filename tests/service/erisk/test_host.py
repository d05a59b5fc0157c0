import json
import secrets
from datetime import UTC, datetime

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.service.erisk import items, wire
from earlyrisk.service.erisk.host import create_host
from earlyrisk.service.http.server import in_background

DATE = datetime(2019, 3, 1, 10, tzinfo=UTC)
CORPUS = Corpus(
    {"ann": [Post("one", "Title", DATE), Post("two"), Post("three")], "bob": [Post("only")]},
    {"ann": 1, "bob": 0, "absent": 1},
)
ANN, BOB = ({"nick": nick, "decision": 0, "score": 0.5} for nick in ("ann", "bob"))


@pytest.fixture(scope="module")
def ended():
    return []


@pytest.fixture(scope="module")
def http(ended):
    with (
        in_background(create_host(CORPUS, 2, ended.append)) as url,
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client


@pytest.fixture
def token():
    return f"a+{secrets.token_hex(4)}"


def test_writings_are_spelled_as_erisk_spells_them(http, token):
    assert http.get(f"getwritings/{token}").json()[0] == {
        "id": 1,
        "number": 0,
        "nick": "ann",
        "redditor": 1,
        "title": " Title ",
        "content": " one ",
        "date": "2019-03-01T10:00:00.000+0000",
    }


def test_threads_hold_other_peoples_words_too(http, token):
    ann, bob = http.get(f"getdiscussions/{token}").json()
    assert (ann["author"], ann["body"], ann["date"]) == ("ann", "one", "2019-03-01T10:00:00+00:00")
    assert ann["comments"][0]["author"] != "ann"
    assert bob["author"] != bob["targetSubject"] == bob["comments"][0]["author"] == "bob"


_TEXTS = st.lists(
    st.sampled_from([" ", "\n", ";", "&", "amp;", " amp;", " #8217;", " #59;", " lt", "é", "a"])
).map("".join)


@pytest.mark.parametrize("spell", [items.writing, items.discussion])
@given(text=_TEXTS, title=_TEXTS)
def test_any_text_comes_back_as_replay_reads_it(spell, text, title):
    post = Post(text, title, DATE)
    [item] = wire.ROUND.validate_python([spell("ann", post, 7, subject=1, item=1)])
    assert (item.user, item.post().content, item.moment) == ("ann", post.content, DATE)


def test_a_tables_literal_deleted_is_not_blanked():
    [item] = wire.ROUND.validate_python(
        [items.writing("a", Post("[deleted]"), 0, subject=1, item=1)]
    )
    assert item.post().text == "[deleted]\u200b"


def test_a_round_waits_for_every_run_of_its_own_token(http, token):
    def number(token):
        return http.get(f"getwritings/{token}").json()[0]["number"]

    assert http.post(f"submit/{token}/1", json=[ANN, BOB]).json() == [ANN, BOB]
    repeat = http.post(f"submit/{token}/1", json=[ANN, BOB])
    assert (repeat.status_code, number(token)) == (400, 0)
    assert "already answered round 0, which waits for 0" in repeat.json()["detail"]
    http.post(f"submit/{token.replace('+', '%2B')}/0", json=[ANN, BOB])
    assert (number(token), number(f"{token}2")) == (1, 0)


@pytest.mark.parametrize(
    ("run", "body", "cause"),
    [
        (0, [ANN], "1 of 2 subjects are missing"),
        (0, [ANN, BOB, ANN | {"nick": "absent"}], "item 2, nick: this is no subject"),
        (0, [ANN, ANN, BOB], "item 1, nick: this subject is listed twice"),
        (0, [ANN, BOB | {"score": 1}], "item 1, score"),
        (0, [ANN, BOB | {"score": "0.5"}], "item 1, score"),
        (0, [ANN, BOB | {"score": float("nan")}], "item 1, score"),
        (0, [ANN, BOB | {"decision": 2}], "item 1, decision"),
        (0, [ANN, BOB | {"decision": True}], "item 1, decision"),
        (0, [ANN, "bob"], "item 1, entry"),
        (0, ANN, "JSON array"),
        (2, [ANN, BOB], "run: this server takes 0, 1"),
    ],
)
def test_a_bad_submission_is_refused_by_cause_and_changes_nothing(run, body, cause, http, token):
    refusal = http.post(f"submit/{token}/{run}", content=json.dumps(body))
    assert refusal.status_code == 400
    assert cause in refusal.json()["detail"]
    assert http.post(f"submit/{token}/0", json=[ANN, BOB]).is_success


def test_a_1_is_final_and_the_runs_are_scored_at_the_end(http, token, ended):
    ended.clear()
    for decision in (0, 1, 0):
        echo = http.post(f"submit/{token}/0", json=[ANN | {"decision": decision}, BOB]).json()
        http.post(f"submit/{token}/1", json=[ANN, BOB | {"decision": decision}])
    assert echo[0]["decision"] == 1
    assert http.get(f"getwritings/{token}").json() == []
    assert "has ended" in http.post(f"submit/{token}/0", json=[ANN, BOB]).json()["detail"]
    assert http.get(f"status/{token}").json() == {"number": 3, "rounds": 3, "runs": 2}
    results = http.get(f"results/{token}").json()
    shown = ("precision", "recall", "latency_tp", "fp", "absent")
    assert [results["run0"][key] for key in shown] == [1, 0.5, 2, 0, 1]
    assert [results["run1"][key] for key in shown] == [0, 0, None, 1, 1]
    assert [{name: each.as_json() for name, each in runs.items()} for runs in ended] == [results]


@pytest.mark.parametrize(
    "headers",
    [{"Host": "site.example"}, {"Origin": "http://site.example"}, {"Sec-Fetch-Site": "cross-site"}],
)
def test_pages_of_other_sites_get_no_posts(headers, http, token):
    assert http.get(f"getwritings/{token}", headers=headers).status_code == 403
