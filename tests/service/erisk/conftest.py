import json
from contextlib import ExitStack
from dataclasses import asdict

import pytest
import tenacity

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.replay import replay
from earlyrisk.service.erisk import patience
from earlyrisk.service.erisk.compete import Timing, compete
from tests import tiny
from tests.service.erisk.organiser import TOKEN, Organiser


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr(patience, "_BACKOFF", tenacity.wait_fixed(0.001))


@pytest.fixture(scope="session")
def corpus():
    """Four rounds. One subject stops early, and one begins with a blank post."""
    made = tiny.corpus(4, 4, seed=1)
    posts = made.posts | {"u1": made.posts["u1"][:2], "u2": [Post(""), *made.posts["u2"][1:]]}
    return Corpus(posts, made.labels)


@pytest.fixture(scope="session")
def detectors(named):
    return [named("a"), named("b", "single"), named("c", "ig")]


@pytest.fixture
def organiser(corpus):
    with ExitStack() as stack:
        yield lambda runs=2, corpus=corpus, **how: stack.enter_context(
            Organiser(corpus, runs, **how)
        )


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def play(detectors, out):
    """Take part, with the first two detectors unless others are given."""

    def run(server, detectors=detectors[:2], *, token=TOKEN, out=out, timing=None, **options):
        timing = Timing(**{"settle": 0.01, "patience": 60} | (timing or {}))
        return compete(server.url, token, detectors, out, timing=timing, **options)

    return run


@pytest.fixture
def check(corpus, detectors, out):
    """Assert that the files, and what counted in each round at the server, are `replay`'s."""

    def run(server, detectors=detectors[:2]):
        assert len(server.closed) == len(server.rounds)
        replayed = list(replay(corpus, detectors))
        for number, detector in enumerate(detectors):
            own = [each for each in replayed if each.detector == detector.name]
            assert {each.decision for each in own} == {0, 1}
            lines = (out / f"run{number}.jsonl").read_text().splitlines()
            assert list(map(json.loads, lines)) == [
                asdict(each) | {"score": _near(each.score), "post_id": f"round-{each.seq - 1}"}
                for each in own
            ]
            for seq, counted in enumerate(server.closed, 1):
                latest = {each.user: each for each in own if each.seq <= seq}
                assert counted[number] == [
                    {"nick": user, "decision": each.decision, "score": _near(each.score)}
                    for user, each in latest.items()
                ]
                assert all(type(answer["score"]) is float for answer in counted[number])

    return run


def _near(score):
    return pytest.approx(score, abs=1e-5)
