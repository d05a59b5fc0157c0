import pytest

from earlyrisk.model.api import Corpus, Post, explain, load_detectors, read, replay
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.stores.contract import UserKey
from earlyrisk.service.stores.sqlite import SqliteStore

DULL = ["The bridge reopens in May.", "Use a cast iron pan.", "That episode aired in 1998."]
TELLING = "I am addicted to online slots and I lost my rent again last night."
POSTS = [Post(text) for text in ("", *DULL[:2], TELLING, DULL[2])]


def send(engine, posts):
    return [each for post in posts for each in engine.submit("c", [("u", post)]).result()]


def test_only_the_posts_that_pass_are_encoded(cpu, tmp_path, monkeypatch):
    [detector] = load_detectors(["gambling,consecutive=2"], device=cpu)
    expected = list(replay(Corpus({"u": POSTS}), [detector]))
    encoded, encode = [], detector.model.encoder.encode
    monkeypatch.setattr(
        detector.model.encoder, "encode", lambda texts: encoded.extend(texts) or encode(texts)
    )
    with Engine([detector], SqliteStore(tmp_path)) as engine:
        served = send(engine, POSTS)
        explained = engine.explain(UserKey("c", "u"), 5).result()
    assert encoded == [".", TELLING]
    assert [each.score for each in served] == pytest.approx(
        [each.score for each in expected], abs=1e-3
    )
    assert 0 == served[0].score < served[1].score == served[2].score
    assert served[-1].alert_seq == expected[-1].alert_seq == 5  # A skipped post counts in a run.
    assert [post.seq for post in explained.posts] == [4, 2]


def test_a_detector_added_later_reads_the_posts_that_were_skipped(cpu, tmp_path):
    screened, recent = load_detectors(["gambling", "gambling:recent"], device=cpu)
    with Engine([screened], SqliteStore(tmp_path)) as engine:
        send(engine, POSTS[:-1])
    with Engine([screened, recent], SqliteStore(tmp_path)) as engine:
        send(engine, POSTS[-1:])
        sets = [
            engine.explain(UserKey("c", "u"), 5, each.name).result() for each in (screened, recent)
        ]
    assert sets[1].logit == pytest.approx(
        explain(recent.model, read(recent.model, [p.text for p in POSTS[1:]], screens=False)).logit,
        abs=1e-3,
    )
    assert [sorted(post.seq for post in each.posts) for each in sets] == [[2, 4], [2, 3, 4, 5]]
