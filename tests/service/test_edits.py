"""Editing and deleting posts."""

import pytest

from earlyrisk.model.detector import load_detectors
from earlyrisk.service.errors import GoneError, NotFoundError
from earlyrisk.service.stores.contract import UserKey
from tests.tiny import CALM, RISKY

CALM_POSTS = [f"{CALM} {word}" for word in ("rain", "bread", "music", "garden", "train", "coffee")]


def write(client, user, texts, **options):
    return client.send(
        ({"user": user, "text": t, "id": n} for n, t in enumerate(texts, 1)), **options
    )


def scores(client, user):
    return {each.detector: each.score for each in client.user(user).detectors}


@pytest.mark.parametrize("backfill", [False, True])
def test_crisis_text_added_to_an_old_post_alerts_and_explains_the_alert(served, backfill):
    client = served.client
    before = write(client, "ann", CALM_POSTS, backfill=backfill)
    decision = client.edit("ann", "1", f"rain. {RISKY}")[-1]
    assert (decision.seq, decision.post_id, decision.decision) == (7, "1", 1)
    alert = client.user("ann").detectors[-1].alert
    top = client.attributions("ann", alert.seq, alert.detector).posts[0]
    assert (top.id, top.text) == ("1", f"rain. {RISKY}")
    assert client.decisions("ann")[: len(before)] == before
    assert (client.user("ann").posts, client.user("ann").seq) == (6, 7)


def test_a_deleted_post_leaves_the_score_of_a_user_who_never_wrote_it(served):
    client = served.client
    write(client, "ann", [*CALM_POSTS, RISKY])
    write(client, "twin", CALM_POSTS)
    alerts = client.alerts().alerts
    client.delete("ann", "7")
    for name in ("tiny", "tiny:single"):
        assert scores(client, "ann")[name] == pytest.approx(scores(client, "twin")[name], rel=1e-3)
    assert (client.user("ann").posts, client.alerts().alerts) == (6, alerts)
    explained = client.attributions("ann", 7, "tiny")
    assert [(post.seq, post.text) for post in explained.posts if post.erased] == [(7, "")]
    assert explained.posts[0].seq == 7
    total = sum(post.attribution for post in explained.posts)
    assert total == pytest.approx(explained.logit - explained.baseline_logit)


def test_deleting_the_only_post_leaves_an_empty_set(served):
    write(served.client, "ann", [RISKY])
    served.client.delete("ann", "1")
    assert set(scores(served.client, "ann").values()) == {0}
    assert served.client.post("ann", CALM)[0].seq == 3


def test_late_retries_change_nothing(served):
    client = served.client
    first = write(client, "ann", [CALM, "bread"])
    edited = client.edit("ann", "1", "music")
    client.delete("ann", "2")
    client.delete("ann", "overtaken")
    held = client.posts("ann")
    assert write(client, "ann", [CALM, "bread"]) == first
    assert client.edit("ann", "1", "music") == edited
    client.delete("ann", "2")
    assert {each.seq for each in client.post("ann", RISKY, id="overtaken")} == {5}
    with pytest.raises(GoneError, match="deleted"):
        client.edit("ann", "2", RISKY)
    assert client.posts("ann") == held
    assert [(post.kind, post.text, post.erased) for post in held] == [
        ("post", "", True),
        ("post", "", True),
        ("edit", "music", False),
        ("deletion", "", False),
        ("deletion", "", False),
    ]


def test_an_edit_needs_its_post_and_neither_makes_a_user(served):
    client = served.client
    client.post("a/b", CALM, id="../%")
    assert client.edit("a/b", "../%", "rain")[0].post_id == "../%"
    for change in (
        lambda: client.edit("a/b", "..", CALM),
        lambda: client.edit("stranger", "1", CALM),
        lambda: client.delete("stranger", "1"),
    ):
        with pytest.raises(NotFoundError):
            change()
    assert [each.user for each in client.ranking("tiny")] == ["a/b"]


def test_old_text_and_vectors_go_under_every_model(
    serve, open_store, named, other_encoder, tmp_path
):
    write(serve(store=open_store()).client, "ann", ["rain private-one", "bread private-two", CALM])
    store = open_store()
    client = serve([named("other", model=other_encoder)], store).client
    client.post("ann", CALM)
    client.edit("ann", "1", "music")
    client.delete("ann", "2")
    [record] = store.read([(UserKey("default", "ann"), None)])
    vectors = sorted(name.rsplit(":", 1)[1] for name in record.fields if name.startswith("v:"))
    assert vectors == ["3", "3", "4", "5"]
    files = [path.read_bytes() for path in tmp_path.rglob("*.sqlite3*")]
    assert b"private-" not in b"".join([*record.fields.values(), *files])


def test_mending_a_reviewed_post_does_not_alert_but_adding_to_it_does(serve):
    client = serve().client
    write(client, "ann", ["hopeless empty hopeless empty"])
    client.review(client.alerts().alerts[0], "dismissed", reviewer="mod")
    client.edit("ann", "1", "Hopeless empty, hopeless empty!")
    client.edit("ann", "1", f"Hopeless empty, hopeless empty! {CALM} bread")
    client.post("ann", "")
    assert len(client.alerts().alerts) == 1
    client.edit("ann", "1", "Hopeless empty, hopeless empty! worthless crying worthless crying")
    assert [alert.seq for alert in client.alerts().alerts] == [1, 5]


def test_a_mended_post_keeps_its_place_in_the_set_and_edits_do_not_raise_the_threshold(serve, cpu):
    client = serve(load_detectors(["gambling"], device=cpu)).client
    texts = ["I gambled away my wages agian and I cannot stop."]
    texts += [f"I won {n} dollars on a bet at the casino." for n in range(12)]
    history = [
        {"user": "ann", "text": t, "id": n, "date": f"2020-01-{n + 10}"}
        for n, t in enumerate(texts)
    ]
    client.send(history, backfill=True)
    client.edit("ann", "0", texts[0].replace("agian", "again"))
    assert client.attributions("ann").posts[0].id == "0"
    [first] = client.post("ann", "Hello.", id="live")
    last = [client.edit("ann", "live", f"Hello {n}.") for n in range(40)][-1][0]
    assert (last.threshold, last.decision) == (first.threshold, 0)
