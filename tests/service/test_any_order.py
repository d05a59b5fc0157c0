"""Whatever happens to a user, in whatever order, their record stays whole."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from earlyrisk.model.corpus import Post
from earlyrisk.service.engine import pruning, rescoring
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.errors import ConflictError, GoneError, NotFoundError
from earlyrisk.service.schema import NewReview
from earlyrisk.service.stores.contract import UserKey
from tests.tiny import CALM, RISKY

ANN = UserKey("c", "ann")


def act(engine, chance):
    date = chance.choice([None, datetime.now(UTC) - timedelta(chance.randint(1, 60))])
    post = Post(
        chance.choice([CALM, RISKY, "bread music", ""]), "", date, str(chance.randrange(25))
    )

    def review():
        for alert in engine.reader.alerts_of(ANN):
            engine.review(ANN, alert.id, NewReview(outcome="dismissed", reviewer="mod"))

    def prune():
        before = datetime.now(UTC) - timedelta(30)
        pruning.prune(engine.store, engine.archive, [ANN], before, pruning.Pruned())

    quiet = [
        lambda: engine.submit("c", [("ann", post)], backfill=True).result(),
        lambda: engine.delete(ANN, post.id).result(),
        lambda: rescoring.rescore(engine, "c"),
        review,
        prune,
    ]
    loud = [
        *[lambda: engine.submit("c", [("ann", post)]).result()] * 3,
        lambda: engine.edit(ANN, post).result(),
    ]
    action = chance.choice(quiet + loud)
    with suppress(ConflictError, GoneError, NotFoundError):
        action()
    return action in loud


def check(engine):
    user, posts = engine.reader.user(ANN), engine.reader.posts(ANN, limit=999).posts
    held = {post.seq: post for post in posts if post.kind != "deletion" and not post.erased}
    assert user.posts == len(held) == len({post.id for post in held.values()})
    alerts = engine.reader.alerts_of(ANN)
    assert alerts == engine.reader.alerts("c", limit=999).alerts
    for standing in (each for each in user.detectors if each.rank):
        [ranked] = engine.reader.ranking("c", standing.detector).users
        waiting = [a for a in alerts if a.detector == standing.detector and not a.review]
        assert (ranked.score, ranked.open) == (standing.score, len(waiting))
        explained = engine.explain(ANN, None, standing.detector).result()
        if ranked.seq == user.seq:
            assert all(post.text == held[post.seq].text != "" for post in explained.posts)


@pytest.mark.parametrize("seed", range(2))
def test_a_record_stays_whole(open_store, named, other_encoder, seed):
    chance = random.Random(seed)
    choices = [[named("a")], [named("a", "single"), named("b")], [named("a", model=other_encoder)]]
    for detectors in chance.choices(choices, k=8):
        with Engine(detectors, open_store()) as engine:
            for _ in range(12):
                before = len(engine.reader.alerts("c", limit=999).alerts)
                may_alert = act(engine, chance)
                assert may_alert or len(engine.reader.alerts("c", limit=999).alerts) <= before
                if engine.reader.cohorts():
                    check(engine)
