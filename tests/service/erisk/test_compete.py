import json
import logging
import stat
import traceback
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import pytest

from earlyrisk.model.corpus import Corpus, Post, read_corpus
from earlyrisk.model.errors import SettingError
from earlyrisk.model.evaluation import evaluate, read_decisions
from earlyrisk.service.erisk.compete import ContestError, compete
from earlyrisk.service.erisk.pace import time_left
from tests import tiny
from tests.service.erisk.organiser import TOKEN


@pytest.mark.parametrize("route", ["getwritings", "getdiscussions"])
def test_either_generation_is_found_and_answered_as_replay_would(
    route, organiser, play, check, detectors, corpus
):
    server = organiser(3, route=route)
    outcome = play(server, detectors)
    check(server, detectors)
    assert (outcome.rounds, outcome.subjects, server.posts) == (4, 4, 12)
    assert evaluate(read_decisions(outcome.decisions[1]), corpus.labels).tp == 2


def test_a_forced_generation_is_the_only_one_tried(organiser, play):
    with pytest.raises(ContestError, match=r"^GET getdiscussions got HTTP 404"):
        play(organiser(), protocol="discussions")


def test_a_server_that_answers_500_to_the_other_generation_is_understood(organiser, play, check):
    server = organiser(route="getdiscussions")
    server.unknown_route = 500
    play(server)
    check(server)


def test_the_posts_read_back_in_order_of_arrival_whatever_their_dates(organiser, play):
    days = [datetime(2024, 3, day, tzinfo=UTC) for day in (5, 1, 9)]
    texts = ["rain", "half \ud83d emoji", "coffee " * 20_000]
    server = organiser(corpus=Corpus({"a/b": list(map(Post, texts, [""] * 3, days))}))
    posts = read_corpus(play(server).posts).posts["a/b"]
    assert [post.text for post in posts] == ["rain", "half \ufffd emoji", texts[2].strip()]
    assert [post.date for post in posts] == [days[0], None, days[2]]


@dataclass(frozen=True)
class AtPost:
    seq: int
    memory: int = 1

    def threshold(self, seq):
        return 0.0

    def alerts(self, seq, scores):
        return seq == self.seq


def test_a_researchers_policy_plugs_in_and_may_not_change(organiser, play, detectors):
    server = organiser(1)
    outcome = play(server, [replace(detectors[0], policy=AtPost(3))])
    assert [sum(a["decision"] for a in runs[0]) for runs in server.closed] == [0, 0, 3, 3]
    assert outcome.alerts == [3]
    with pytest.raises(ContestError, match=r"begun with policy 'AtPost\(seq=3"):
        play(server, [replace(detectors[0], policy=AtPost(2))])


def test_nothing_private_is_logged_raised_or_left_readable(organiser, play, out, caplog):
    caplog.set_level(logging.DEBUG)
    server = organiser()
    echo = f"u3 is wrong for {TOKEN}, {TOKEN.replace('+', '%2B')} or {TOKEN.replace('+', ' ')}"
    plan = {("GET", 1, None): "dropped", ("POST", 0, 0): 503}
    server.fault = lambda *request: (
        (422, echo) if request == ("POST", 2, 1) else plan.pop(request, None)
    )
    with pytest.raises(ContestError, match="SUBJECT is wrong for TOKEN, TOKEN or TOKEN") as caught:
        play(server)
    shown = caplog.text + "".join(traceback.format_exception(caught.value))
    assert "HTTP Request" in shown
    assert not [word for word in ("s3cr3t", "u3", *tiny.RISK_WORDS) if word in shown]
    for path in [out, *out.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        assert path.is_dir() or b"s3cr3t" not in path.read_bytes()


def test_a_mistyped_token_does_not_bind_the_folder(organiser, play, check):
    server = organiser()
    with pytest.raises(ContestError, match="Check BASE_URL and the token"):
        play(server, token="mistyped")
    play(server)
    check(server)


@pytest.mark.parametrize(
    ("path", "token", "runs", "message"),
    [
        ("", TOKEN, 6, "1 to 5 runs"),
        ("", "", 1, "token is empty"),
        ("", f"{TOKEN}\n", 1, "line end"),
        (f"/getwritings/{TOKEN}", TOKEN, 1, "no token"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_made(
    path, token, runs, message, organiser, detectors, out
):
    with pytest.raises(SettingError, match=message):
        compete(organiser().url + path, token, detectors[:1] * runs, out)
    assert not out.exists()


def test_progress_names_what_the_time_left_assumes(organiser, play, out, caplog):
    caplog.set_level(logging.INFO, "earlyrisk")
    play(organiser(), rounds=4)
    assert "Round 0 sent: 4 of 4 subjects wrote" in caplog.text
    assert "1 of 4 rounds done" in caplog.text
    assert json.loads((out / "state.json").read_text())["format_version"] == 1
    assert time_left(100, 500, 9) == "100 of 500 rounds done, 1:00:00 left"
    assert time_left(1_940, None, 2) == "0:02:00 left if there are 2000 rounds (see --rounds)"
    assert time_left(501, 500, 9) == "time left unknown past 500 rounds"
