import json
import shutil
from dataclasses import replace

import pytest

from earlyrisk.model.corpus import read_corpus
from earlyrisk.model.policy import Threshold
from earlyrisk.service.client import Client
from earlyrisk.service.erisk.compete import ContestError, Timing
from earlyrisk.service.erisk.connection import Connection
from earlyrisk.service.erisk.contest import Contest
from earlyrisk.service.erisk.judges import LocalJudge, RemoteJudge
from earlyrisk.service.erisk.ledger import Ledger, locked
from tests import tiny
from tests.servers import Relay
from tests.service.erisk.organiser import TOKEN


class Killed(BaseException):
    pass


@pytest.fixture
def halfway(organiser, play):
    """A server in round 2, whose client has recorded round 1 and stopped."""
    server = organiser()
    server.once((401, "stop"), "GET", 2)
    with pytest.raises(ContestError, match="401"):
        play(server)
    return server


@pytest.mark.parametrize("overwrite", [False, True])
def test_it_carries_on_after_dying_before_and_after_every_effect(
    overwrite, organiser, play, check, corpus, out, monkeypatch
):
    server, fuse = organiser(overwrite=overwrite), [0]

    def burn():
        fuse[0] -= 1
        if fuse[0] == 0:
            raise Killed

    def mortal(effect):
        return lambda *arguments: (burn(), effect(*arguments), burn())[1]

    effects = [(Ledger, "save"), (Ledger, "_append"), (Connection, "submit"), (LocalJudge, "judge")]
    for owner, name in effects:
        monkeypatch.setattr(owner, name, mortal(getattr(owner, name)))
    # Each life is one effect longer than the last, and they begin anew with each round.
    number = life = deaths = 0
    while True:
        life = life + 1 if len(server.closed) == number else 1
        number, fuse[0] = len(server.closed), life
        try:
            play(server, timing={"settle": 0})
            break
        except Killed:
            deaths += 1
            if (out / "run0.jsonl").exists():
                with (out / "run0.jsonl").open("a") as file:
                    file.write('{"user": "to')
    assert deaths > 30
    check(server)
    assert read_corpus(out / "posts.jsonl").post_count == corpus.post_count


def test_a_finished_folder_is_left_as_it_is(organiser, play, check):
    server = organiser()
    outcome = play(server)
    assert play(server) == outcome
    server.fault = lambda *_: "dropped"
    assert play(server) == outcome
    assert server.posts == 8
    check(server)


def test_a_finished_rehearsal_is_not_taken_for_a_new_one(organiser, play):
    server = organiser()
    play(server)
    server.closed.clear()
    with pytest.raises(ContestError, match="went backwards, from 3 to 0"):
        play(server)


def test_another_address_token_or_generation_is_refused(halfway, organiser, play, check):
    contest = organiser()
    with pytest.raises(ContestError, match=f"belongs to {halfway.url}"):
        play(contest)
    with pytest.raises(ContestError, match="another token"):
        play(halfway, token="other")
    with pytest.raises(ContestError, match="--protocol writings"):
        play(halfway, protocol="discussions")
    assert contest.posts == 0
    play(halfway)
    check(halfway)


def test_changed_detectors_are_refused(halfway, play, check, detectors):
    a, b, c = detectors
    changes = {
        "name 'a' and now has 'b'": [b, a],
        "model": [replace(a, model=a.model.with_config(k=3)), b],
        "selection 'single' and now has 'ig'": [a, replace(b, selection=c.selection)],
        "threshold 0.5 and now has 0.6": [replace(a, policy=Threshold(0.6)), b],
        "consecutive 1 and now has 2": [replace(a, policy=Threshold(0.5, 2)), b],
        r"2 runs \(a, b\), not 1": [a],
        r"2 runs \(a, b\), not 3": [a, b, c],
    }
    for message, changed in changes.items():
        with pytest.raises(ContestError, match=f"begun with {message}"):
            play(halfway, changed)
    play(halfway)
    check(halfway)


@pytest.mark.parametrize(
    ("number", "prefix", "message"),
    [
        (0, "u", "went backwards, from 1 to 0"),
        (1, "u", "Round 1 has other posts"),
        (2, "v", "4 subjects that the first lacked"),
    ],
)
def test_another_stream_at_the_same_address_is_refused(number, prefix, message, halfway, play):
    halfway.rounds = list(tiny.corpus(4, 4, seed=2, prefix=prefix).rounds())
    del halfway.closed[number:]
    with pytest.raises(ContestError, match=message):
        play(halfway, allow_gaps=True)
    assert halfway.posts == 4


def test_joining_late_must_be_asked_for_and_counts_writings_as_erisk_does(halfway, play, tmp_path):
    with pytest.raises(ContestError, match="at round 2, and --out lacks the rounds from 0"):
        play(halfway, out=tmp_path / "late")
    assert halfway.posts == 4
    outcome = play(halfway, out=tmp_path / "late", allow_gaps=True)
    lines = map(json.loads, outcome.decisions[1].read_text().splitlines())
    assert [(d["seq"], d["alert_seq"]) for d in lines if d["user"] == "u0"] == [(3, 3), (4, 3)]
    with pytest.raises(ContestError, match="already ended"):
        play(halfway, out=tmp_path / "later")


def test_a_skipped_round_is_refused(halfway, play):
    halfway.closed.append({})
    with pytest.raises(ContestError, match="at round 3, and --out lacks the rounds from 2"):
        play(halfway)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda out: (out / "state.json").write_text("{"), "damaged"),
        (lambda out: (out / "state.json").write_text('{"format_version": 9}'), "has format 9"),
        (lambda out: (out / "state.json").unlink(), "holds posts.jsonl but no state.json"),
        (lambda out: (out / "run1.jsonl").unlink(), "run1.jsonl is missing"),
        (lambda out: shutil.rmtree(out / "store"), "lacks posts that were judged"),
    ],
)
def test_a_damaged_folder_is_refused_and_left_alone(damage, message, halfway, play, out):
    before = (out / "run0.jsonl").read_bytes()
    damage(out)
    with pytest.raises(ContestError, match=message):
        play(halfway)
    assert (halfway.posts, (out / "run0.jsonl").read_bytes()) == (4, before)


def test_a_folder_in_use_is_refused(organiser, play, out):
    with locked(out), pytest.raises(ContestError, match="Another process"):
        play(organiser())


@pytest.fixture
def play_remotely(out):
    def run(server, url):
        with (
            Connection(server.url, TOKEN, 60) as connection,
            locked(out) as ledger,
            Client(url, patience=0) as client,
        ):
            return Contest(connection, ledger, RemoteJudge(client, ["a", "b"], Timing())).play()

    return run


def test_a_url_server_may_lose_a_reply_and_run_more_detectors(
    organiser, play_remotely, serve, check, detectors
):
    server = organiser()
    with Relay(int(serve(detectors).url.rpartition(":")[2])) as relay:
        relay.lose(b"round-2", b"200 OK")
        play_remotely(server, f"http://127.0.0.1:{relay.port}")
    assert relay.lost == 1
    check(server)


def test_a_url_server_that_loses_the_cohort_is_refused(
    organiser, play_remotely, serve, detectors, out
):
    server, served = organiser(), serve(detectors)

    def erase(*request):
        if request == ("GET", 2, None):
            served.engine.erase(json.loads((out / "state.json").read_text())["cohort"])

    server.fault = erase
    for _ in ("while it runs", "when it resumes"):
        with pytest.raises(ContestError, match="--url server lacks posts"):
            play_remotely(server, served.url)
    assert server.posts == 4


def test_a_url_server_whose_model_changes_is_sent_no_posts(
    organiser, play_remotely, serve, check, detectors
):
    server, served = organiser(), serve(detectors)
    engine, info = served.engine, served.engine.info

    def change(*request):
        if request == ("GET", 2, None):
            engine.info = replace(info, detectors=[replace(d, model="x") for d in info.detectors])

    server.fault = change
    with pytest.raises(ContestError, match="detectors have changed"):
        play_remotely(server, served.url)
    engine.info, server.fault = info, lambda *_: None
    play_remotely(server, served.url)
    check(server)
