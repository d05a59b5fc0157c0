"""POST /v1/rounds/{cohort}, on both stores."""

import pytest

from earlyrisk.service.errors import ConflictError, InvalidError
from tests.tiny import CALM, RISKY


def writing(nick, number, content):
    item = {"id": 7, "number": number, "nick": nick, "redditor": 3, "title": "  "}
    return item | {"content": f"  {content} ", "date": "2019-03-01T10:00:00.000+0000"}


def thread(subject, number, author, body, *comments):
    return {
        "submissionId": "s1",
        "author": author,
        "date": "2024-03-01T10:00:00+00:00",
        "title": "train",
        "body": body,
        "number": number,
        "targetSubject": subject,
        "comments": [
            {"commentId": "c1", "author": by, "date": "", "body": text, "parent": "s1"}
            for by, text in comments
        ],
    }


def test_the_answer_holds_every_user_even_the_finished(served):
    client = served.client
    first = client.round([writing("ann", 0, RISKY), writing("bob", 0, CALM)], "tiny")
    assert [(each.nick, each.decision) for each in first] == [("ann", 1), ("bob", 0)]
    second = client.round([writing("bob", 1, "bread")], "tiny")
    assert [each.nick for each in second] == ["bob", "ann"]
    assert second[0].score == client.decisions("bob", "tiny")[1].score
    assert second[1] == first[0]
    assert client.round([], "tiny") == second[::-1]


def test_a_score_of_zero_is_a_json_float(served):
    path = f"/v1/rounds/{served.client.cohort}?detector=tiny"
    reply = served.http.post(path, params={"detector": "tiny"}, json=[writing("ann", 0, "")])
    assert reply.text == '[{"nick":"ann","decision":0,"score":0.0}]'


def test_one_round_asked_of_each_detector_counts_once(served):
    client, items = served.client, [writing("ann", 0, CALM)]
    client.round(items, "tiny")
    items = [writing("ann", 1, RISKY)]
    scores = [client.round(items, name)[0].score for name in ("tiny", "tiny:ig", "tiny:single")]
    assert scores == [each.score for each in client.decisions("ann")[3:]]
    with pytest.raises(ConflictError):
        client.round([writing("bob", 1, CALM), writing("ann", 1, CALM)], "tiny")
    assert [(each.user, each.seq) for each in client.ranking("tiny")] == [("ann", 2)]


def test_only_what_the_subject_wrote_in_a_thread_is_judged(served):
    items = [
        thread("ann", 0, "ann", "rain", ("other", RISKY), ("ann", "bread")),
        thread("bob", 0, "other", CALM, ("bob", RISKY), ("bob", "[deleted]")),
        thread("cy", 0, "other", RISKY),
    ]
    answers = served.client.round(items, "tiny")
    assert [each.decision for each in answers] == [0, 1, 0]
    assert [
        [post.text for post in served.client.attributions(each.nick, 1, "tiny").posts]
        for each in answers
    ] == [["train\nrain\n\nbread"], [RISKY], []]


def test_lost_entities_half_an_emoji_and_an_odd_date_cost_no_round(served):
    served.client.round([writing("ann", 0, "it #8217;s rain \ud83d") | {"date": "soon"}], "tiny")
    [post] = served.client.attributions("ann", 1, "tiny").posts
    assert (post.text, post.date) == ("it\u2019s rain \ufffd", None)


def test_a_wrong_round_stores_nothing(served):
    good = writing("ann", 0, CALM)
    with pytest.raises(InvalidError, match=r"^detector: name one of"):
        served.client.round([good])
    with pytest.raises(InvalidError, match=r"^item 1, number: "):
        served.client.round([good, {"nick": "bob", "content": CALM}], "tiny")
    assert served.client.round([], "tiny") == []
