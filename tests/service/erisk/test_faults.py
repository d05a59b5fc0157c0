import random

import pytest

from earlyrisk.service.erisk.compete import ContestError


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("fault", ["lost", "dropped", 500])
@pytest.mark.parametrize(("number", "run"), [(0, 0), (1, 1), (3, 1)])
def test_a_submission_of_unknown_outcome_counts_once_and_in_its_own_round(
    number, run, fault, overwrite, organiser, play, check
):
    server = organiser(overwrite=overwrite)
    server.once(fault, "POST", number, run)
    play(server)
    check(server)
    assert server.open == {}
    assert server.posts == 8 + (run == 0 and fault != "dropped")


@pytest.mark.parametrize(("runs", "overwrite"), [(1, False), (3, False), (3, True)])
def test_it_rides_out_a_server_that_fails_half_the_time(
    runs, overwrite, organiser, play, check, detectors
):
    server, chance = organiser(runs, overwrite=overwrite), random.Random(runs + overwrite)
    faults = ["lost", "dropped", "garbled", 500, 504, (503, "busy"), (429, "slow down")]
    server.fault = lambda *_: chance.choice(faults) if chance.random() < 0.5 else None
    play(server, detectors[:runs])
    check(server, detectors[:runs])


def test_retry_after_is_heeded(organiser, play, caplog):
    server = organiser()
    server.once((429, "wait"), "GET", 1)
    play(server)
    assert "HTTP 429. Trying again in 1.0 s." in caplog.text


def test_a_time_out_on_the_last_run_is_not_sent_again(organiser, play, check):
    server = organiser()
    server.once("slow", "POST", 1, 1)
    play(server, timing={"timeout": 0.5})
    check(server)


@pytest.mark.parametrize("body", [None, {"error": 1}, [{"number": 1}], b"<html>", b"", b"\xff"])
def test_a_body_that_is_no_round_does_not_end_the_stream(body, organiser, play, check):
    server = organiser()
    server.once((200, body), "GET", 1)
    play(server)
    check(server)


@pytest.mark.parametrize("answer", [(200, "ok"), (400, "hiccup")])
def test_a_submission_that_was_answered_but_not_kept_is_sent_again(answer, organiser, play, check):
    server = organiser()
    server.once(answer, "POST", 2, 0)
    play(server)
    check(server)


def test_a_slow_submission_is_given_time_to_land(organiser, play, check, detectors):
    server, looks = organiser(1), []

    def fault(method, number, run):
        if number == 1 and method == "POST" and not server.held:
            return "held"
        if server.held:
            looks.append(method)
            if len(looks) == 2:
                server.post(*server.held)
        return None

    server.fault = fault
    play(server, detectors[:1], timing={"settle": 30})
    check(server, detectors[:1])


def test_a_repeat_that_lands_a_round_late_spoils_no_later_round(organiser, play, caplog, tmp_path):
    server, plan = organiser(), {("POST", 1, 1): "held"}

    def fault(*request):
        if request == ("POST", 2, 0):
            server.post(*server.held)
        return plan.pop(request, None)

    server.fault = fault
    play(server)
    assert "Round 2 closed before the last run" in caplog.text
    prompt = organiser()
    play(prompt, out=tmp_path / "prompt")
    assert server.closed[3] == prompt.closed[3] != prompt.closed[2]


def test_a_server_that_expects_more_runs_is_reported_and_they_can_be_added(
    organiser, play, check, detectors
):
    server = organiser(3)
    with pytest.raises(ContestError, match="may expect more runs than 2"):
        play(server)
    play(server, detectors)
    check(server, detectors)


@pytest.mark.parametrize("any_run", [False, True])
def test_a_server_that_expects_fewer_runs_is_reported_and_they_can_be_dropped(
    any_run, organiser, play, check, detectors
):
    server = organiser(2, any_run=any_run)
    for _ in range(2):
        with pytest.raises(ContestError, match="after 2 of 3 runs, so it expects 2"):
            play(server, detectors)
    assert server.posts == 2
    play(server)
    check(server)


def test_a_refusal_in_the_first_round_is_reported_with_the_servers_reason(organiser, play, check):
    server = organiser()
    server.once((403, "the task opens on Monday"), "POST", 0, 0)
    with pytest.raises(ContestError, match=r"run 0 got HTTP 403 .*opens on Monday"):
        play(server)
    play(server)
    check(server)


def test_a_long_outage_ends_in_an_error_and_can_be_resumed(organiser, play, check):
    server = organiser()
    server.fault = lambda method, number, run: (503, "down") if number == 2 else None
    with pytest.raises(ContestError, match=r"HTTP 503\. Gave up after 0\.05 s"):
        play(server, timing={"patience": 0.05})
    server.fault = lambda *_: None
    play(server)
    check(server)
