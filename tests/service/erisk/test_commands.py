"""The two commands as real processes. With --url neither imports torch, so they start quickly."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from earlyrisk.model.evaluation import evaluate, read_decisions
from earlyrisk.service.erisk.compete import compete
from tests.servers import DEADLINE
from tests.service.erisk.organiser import TOKEN

_WITHOUT_TORCH = (
    "import sys; sys.modules['torch'] = None; from earlyrisk.service.cli.main import main; main()"
)


@contextmanager
def erisk(*arguments):
    with subprocess.Popen(
        [sys.executable, "-c", _WITHOUT_TORCH, "erisk", *map(str, arguments)],
        env=os.environ | {"EARLYRISK_ERISK_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_run_is_killed_in_mid_submission_and_carries_on(organiser, serve, detectors, check, out):
    server = organiser()
    command = ["run", server.url, "--detector=a", "--detector=b", "--out", out, "--settle=0.01"]
    command += ["--url", serve(detectors).url]
    for fatal in [("POST", 1, 1), ("POST", 3, 0)]:
        with erisk(*command) as process:
            server.fault = lambda *request, at=fatal: process.kill() if request == at else None
            assert process.wait(DEADLINE) == -9
    server.fault = lambda *_: None
    with erisk(*command) as process:
        said, _ = process.communicate(timeout=DEADLINE)
    assert process.returncode == 0
    assert "Resuming at round 3" in said
    alerts = sum(answer["decision"] for answer in server.closed[-1][1])
    assert f"Run 1: {alerts} alerts, decisions in {out / 'run1.jsonl'}" in said
    check(server)


def test_host_prints_the_measures_when_a_stream_ends(corpus, detectors, out, tmp_path):
    rows = [
        {"user": user, "text": post.text, "label": corpus.labels[user]}
        for user, posts in corpus.posts.items()
        for post in posts
    ]
    (tmp_path / "corpus.json").write_text(json.dumps(rows))
    with erisk("host", tmp_path / "corpus.json", "--port=0") as process:
        assert process.stdout.readline() == "Subjects: 4, with a label: 4. Rounds: 4. Runs: 1.\n"
        url = process.stdout.readline().split()[-1]
        outcome = compete(url, TOKEN, detectors[1:2], out, protocol="discussions")
        process.terminate()
        said = process.stdout.read()
    [row, *_] = [line.split() for line in said.splitlines() if "run0" in line]
    own = evaluate(read_decisions(outcome.decisions[0]), corpus.labels)
    assert row[1:5] == [f"{value:.3f}" for value in (own.precision, 1, own.f1, own.erde_5)]
    assert TOKEN not in said
