"""Restarts, replicas, and other detectors over a store that is in use."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from earlyrisk.model.corpus import Post
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.stores.contract import UserKey
from tests import tiny
from tests.servers import DEADLINE
from tests.tiny import CALM, RISKY

ANN = UserKey("c", "ann")
HISTORY = [RISKY, "rain", "bread", "music", "garden", "train"]


def judge(engine, *texts, user="ann"):
    return engine.submit("c", [(user, Post(text)) for text in texts]).result(DEADLINE)


def test_a_restart_changes_nothing(serve, open_store):
    corpus = tiny.corpus(6, 5)
    posts = [
        {"user": user, "text": post.text, "id": seq}
        for seq, each in enumerate(corpus.rounds())
        for user, post in each
    ]

    def everything(client):
        users = [
            (client.user(user), client.decisions(user), client.attributions(user, 5))
            for user in corpus.posts
        ]
        return users, list(client.ranking("tiny")), client.alerts()

    client = serve(store=open_store()).client
    decisions, before = client.send(posts), everything(client)
    serve.stop()
    client = serve(store=open_store()).client
    assert everything(client) == before
    assert client.send(posts) == decisions
    assert client.post("u1", RISKY)[0].seq == 6
    client.post("new", RISKY)
    assert client.alerts(before[2].next).alerts[-1].user == "new"


@pytest.mark.parametrize("change", ["k", "encoder", "selection"])
def test_a_change_of_model_rebuilds_sets_and_keeps_history_and_alerts(
    open_store, named, detector, other_encoder, change
):
    changed = {
        "k": named("tiny", model=detector.model.with_config(k=6)),
        "encoder": named("tiny", model=other_encoder),
        "selection": named("tiny", "ig"),
    }[change]
    with Engine([named("tiny")], open_store()) as engine:
        history = judge(engine, *HISTORY)
        judge(engine, CALM, user="silent")
        alerts = engine.reader.alerts("c").alerts
    with Engine([changed], open_store()) as engine:
        page = engine.reader.ranking("c", "tiny")
        assert (page.users, page.unranked) == ([], 2)
        assert engine.reader.user(ANN).detectors[0].rank is None
        [decision] = judge(engine, "coffee")
        assert (decision.seq, decision.alert_seq) == (7, 1)
        assert decision.model == changed.model.fingerprint
        assert engine.reader.decisions(ANN).decisions == [*history, decision]
        assert engine.reader.alerts("c").alerts == alerts
        assert [each.user for each in engine.reader.ranking("c", "tiny").users] == ["ann"]
        undisturbed = judge(engine, *HISTORY, "coffee", user="twin")[-1]
        assert decision.score == pytest.approx(undisturbed.score, rel=1e-3)
        sets = [
            {post.seq for post in engine.explain(UserKey("c", user), 7).result(DEADLINE).posts}
            for user in ("ann", "twin")
        ]
        assert sets[0] == sets[1]


@pytest.mark.parametrize("blanks", [0, 20])
def test_an_added_detector_starts_from_the_stored_posts(open_store, named, other_encoder, blanks):
    with Engine([named("tiny")], open_store()) as engine:
        judge(engine, RISKY, RISKY, RISKY, *[""] * blanks)
    with Engine([named("tiny"), named("added", model=other_encoder)], open_store()) as engine:
        old, added = judge(engine, "rain")
        assert (old.alert_seq, added.alert_seq) == (1, None)
        posts = engine.explain(ANN, added.seq, "added").result(DEADLINE).posts
        assert {post.seq for post in posts} == {1, 2, 3, added.seq}
        assert engine.reader.decisions(ANN, "added").decisions == [added]
        assert judge(engine, *[RISKY] * 3)[-1].decision == 1


def test_a_decision_is_explained_by_its_own_model_after_that_has_gone(
    serve, open_store, named, other_encoder
):
    client = serve(store=open_store()).client
    client.post("ann", RISKY)
    explained = client.attributions("ann", 1)
    replaced = named("tiny", model=other_encoder)
    assert serve([replaced], open_store()).client.attributions("ann", 1) == explained


def overtaken(store, rival):
    """Has `rival` run between the reads and the first commit."""
    commit, rivals = store.commit, [rival]

    def late(commits):
        while rivals:
            rivals.pop()()
        return commit(commits)

    store.commit = late
    return store


def test_an_engine_that_loses_a_race_scores_again(open_store, named):
    with Engine([named("tiny")], open_store()) as rival:
        store = overtaken(open_store(), lambda: judge(rival, RISKY))
        with Engine([named("tiny")], store) as engine:
            [decision] = judge(engine, RISKY)
            assert (decision.seq, decision.alert_seq) == (2, 1)
            assert len(engine.reader.alerts("c").alerts) == 1
            assert engine.metrics.registry.get_sample_value("earlyrisk_commit_conflicts_total") == 1


@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("user", ["ann", None])
def test_a_post_in_flight_is_erased_with_its_user(open_store, named, earlier, user):
    with Engine([named("tiny")], open_store()) as rival:
        judge(rival, *[RISKY] * earlier)
        # The wait stands for a queue: Redis takes a post's age to be less by the trip to it.
        store = overtaken(open_store(), lambda: time.sleep(0.3) or rival.erase("c", user))
        with Engine([named("tiny")], store) as engine:
            judge(engine, RISKY)
            assert engine.reader.cohorts() == engine.reader.alerts("c").alerts == []
            assert judge(engine, CALM)[0].seq == 1


def test_two_engines_racing_on_one_user_leave_no_gap_and_one_alert(open_store, named):
    def send(engine, own):
        ids = [id for n in range(15) for id in (f"{own}-{n}", f"both-{n}")]
        futures = [engine.submit("c", [("ann", Post(RISKY, id=id))]) for id in ids]
        return {future.result(DEADLINE)[0] for future in futures}

    with (
        Engine([named("tiny")], open_store()) as one,
        Engine([named("tiny")], open_store()) as other,
        ThreadPoolExecutor(2) as pool,
    ):
        answered = set.union(*pool.map(send, (one, other), "ab"))
        stored = one.reader.decisions(ANN).decisions
        assert [each.seq for each in stored] == list(range(1, 46))
        assert answered == set(stored)
        assert len(one.reader.alerts("c").alerts) == 1
