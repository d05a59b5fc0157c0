"""Reviews, and what a moderator finds users by."""

import pytest

from earlyrisk.model.corpus import read_corpus
from earlyrisk.service.engine import names
from earlyrisk.service.errors import ConflictError, NotFoundError
from tests.tiny import CALM, RISKY


def alerted(client, user, texts=(RISKY,) * 5):
    client.send({"user": user, "text": text, "id": n} for n, text in enumerate(texts))
    return client.alerts_of(user)


@pytest.mark.parametrize("outcome", ["confirmed", "dismissed"])
def test_a_review_closes_an_alert_and_only_fresh_evidence_raises_another(served, outcome):
    client = served.client
    first = [client.review(a, outcome, reviewer="mod", note="é") for a in alerted(client, "ann")]
    review = first[0].review
    assert (review.outcome, review.reviewer, review.note, review.seq) == (outcome, "mod", "é", 5)
    assert client.alerts().alerts == client.alerts_of("ann") == first
    assert [each.alert for each in client.user("ann").detectors] == first
    calm = [*client.post("ann", ""), *client.post("ann", CALM)]
    assert {(each.decision, each.alert_seq) for each in calm} == {(1, 1)}
    assert (calm[3].score > 0.5, client.alerts().alerts) == (True, first)
    assert [
        list(client.ranking("tiny", open=True)),
        len([*client.ranking("tiny", alerted=True)]),
    ] == [[], 1]
    again = client.send({"user": "ann", "text": RISKY} for _ in range(4))
    assert {each.alert_seq for each in again} == {1}
    second = client.alerts().alerts[3:]
    assert sorted(alert.detector for alert in second) == [alert.detector for alert in first]
    assert {(alert.seq > 7, alert.review) for alert in second} == {(True, None)}
    assert [each.user for each in client.ranking("tiny", open=True)] == ["ann"]


def test_reviewed_posts_stay_spent_when_a_set_is_rebuilt(serve, named, other_encoder):
    client = serve().client
    client.review(*alerted(client, "ann"), "dismissed", reviewer="mod")
    client.delete("ann", "4")
    client.post("ann", "rain")
    client = serve([named("tiny", model=other_encoder)]).client
    assert client.post("ann", "bread")[0].seq == 8
    assert len(client.alerts().alerts) == 1


def test_a_review_is_not_lost_to_another_nor_given_unseen(served):
    client, [alert, *_] = served.client, alerted(served.client, "ann")
    with pytest.raises(ConflictError, match="has posted since"):
        client.review(alert, "dismissed", reviewer="mod", seq=4)
    done = client.review(alert, "dismissed", reviewer="mod", seq=5)
    assert client.review(alert, "dismissed", reviewer="mod", seq=5) == done
    with pytest.raises(ConflictError, match="already dismissed"):
        client.review(alert, "confirmed", reviewer="other")
    client.post("ann", RISKY)
    assert client.review(alert, "confirmed", reviewer="other", amend=True).review.seq == 5
    assert [each.user for each in client.ranking("tiny", open=True)] == ["ann"]
    client.erase_user("ann")
    with pytest.raises(NotFoundError):
        client.review(alert, "confirmed", reviewer="mod")


def test_reviewed_users_export_as_a_corpus(serve, run, tmp_path):
    served = serve()
    client, command = served.client, ("alerts", "export", "--url", served.url, "--out", "r.jsonl")
    alerted(client, "open")
    assert "no reviewed alert" in run(*command, "--detector", "tiny", status=1).err
    for user, outcome in (("yes", "confirmed"), ("no", "dismissed")):
        client.review(*alerted(client, user, [RISKY, "rain", "bread"]), outcome, reviewer="mod")
    client.edit("no", "1", "music")
    client.delete("no", "2")
    client.post("yes", RISKY)
    client.review(client.alerts_of("yes")[-1], "dismissed", reviewer="mod")
    assert "1 confirmed and 1 dismissed" in run(*command, "--detector", "tiny").err
    corpus = read_corpus(tmp_path / "r.jsonl")
    assert corpus.labels == {"yes": 1, "no": 0}
    texts = {user: [post.text for post in posts] for user, posts in corpus.posts.items()}
    assert texts == {"yes": [RISKY, "rain", "bread"], "no": [RISKY]}


def test_a_search_ranks_the_names_that_have_a_word_starting_so(served, monkeypatch):
    client = served.client
    users = {"Éva_Night": CALM, "nightowl42": RISKY, "midnight": CALM, "名前": CALM, "%": CALM}
    client.send({"user": user, "text": text} for user, text in users.items())

    def found(search, **more):
        return [each.user for each in client.ranking("tiny", search=search, **more)]

    assert found(" NIGHT") == ["nightowl42", "Éva_Night"]
    assert found("night", alerted=False) == found("eva_n") == ["Éva_Night"]
    assert [found(text) for text in ("42", "名", "%", "_")] == [["nightowl42"], ["名前"], ["%"], []]
    query = {"search": "night", "limit": 1, "cohort": client.cohort}
    first = served.http.get("/v1/rankings/tiny", params=query).json()
    second = served.http.get("/v1/rankings/tiny", params=query | {"cursor": first["next"]}).json()
    assert (second["users"][0]["user"], second["next"], second["partial"]) == (
        "Éva_Night",
        None,
        False,
    )
    monkeypatch.setattr(names, "MOST_FOUND", 1)
    assert served.http.get("/v1/rankings/tiny", params=query).json()["partial"]
    assert (client.cohort, 5) in [(each.name, each.users) for each in client.cohorts()]
