import gzip
import json
from dataclasses import asdict
from pathlib import Path

import pytest

from earlyrisk.model.decision import Decision
from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation import evaluate, read_decisions, read_runs, write_decisions

DECISIONS = [
    Decision("名\u2028前", 1, "p1", "d", 0.1 + 0.2, 0.9, 0, None, "abc"),
    Decision("b", 1, None, "d", 0.5, 0.9, 0, None, "abc"),
    Decision("名\u2028前", 2, "p2", "d", 0.95, 0.9, 1, 2, "abc"),
]


def line(**changes):
    return json.dumps({"user": "secret", "seq": 1, "score": 0.5, "decision": 0} | changes) + "\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def test_each_line_holds_one_whole_decision(path):
    assert write_decisions(path, iter(DECISIONS)) == 3
    assert list(map(json.loads, path.read_bytes().splitlines())) == list(map(asdict, DECISIONS))


@pytest.mark.parametrize("name", ["run.jsonl", "run.jsonl.gz"])
def test_a_file_measures_the_same_as_the_decisions_in_it(tmp_path, name):
    write_decisions(tmp_path / name, DECISIONS)
    labels = {"名\u2028前": 1, "b": 0}
    measures = evaluate(read_decisions(tmp_path / name), labels)
    assert measures == evaluate(DECISIONS, labels)
    assert (measures.f1, measures.latency_tp) == (1, 2)


def test_a_failed_write_keeps_the_earlier_file(path):
    def interrupted():
        yield DECISIONS[0]
        raise KeyboardInterrupt

    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_decisions(path, interrupted())
    assert path.read_text() == "earlier"


def test_other_programs_spellings_are_read(path):
    lines = [line(user=7, seq=3.0, score=-4, decision=True), "\n", line(user="7", score="0.25")]
    path.write_text("".join([*lines, line(user="007")]), encoding="utf-8-sig", newline="\r\n")
    histories = read_decisions(path)[""].histories
    assert histories.keys() == {"7", "007"}
    assert histories["7"].seqs.tolist() == [1, 3]
    assert histories["7"].scores.tolist() == [0.25, -4]
    assert histories["7"].first_alert == 3


def test_a_repeated_line_counts_once(path):
    path.write_text(line() + line(seq=2) + line())
    assert read_decisions(path)[""].histories["secret"].seqs.tolist() == [1, 2]


def test_each_detector_is_its_own_run(path):
    path.write_text(line(detector="b", decision=1) + line(detector="a"))
    runs = read_decisions(path)
    assert {name: evaluate(run, {"secret": 1}).tp for name, run in runs.items()} == {"a": 0, "b": 1}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line()[:-9], "truncated"),
        ("[]", "Expected `object`"),
        ('{"user": "secret", "seq": 2, "score": 0.5}', "missing required field `decision`"),
        (line(seq=2, score=float("nan")), "cannot be NaN"),
        (line(seq=2, score="nan"), "finite"),
        (line(seq=2, score=None), "score"),
        (line(seq=0), "from 1"),
        (line(seq=10**30), "seq"),
        (line(seq=1.5), "seq"),
        (line(seq=2, decision=2), "0 or 1"),
        (line(score=0.6), "another score or decision in .*line 1"),
        (line(decision=1), "another score or decision in .*line 1"),
    ],
)
def test_a_bad_line_is_named_and_its_user_is_not(path, bad, cause):
    path.write_text(line() + "\n" + bad)
    with pytest.raises(InputError, match=f"run.jsonl, line 3: .*{cause}") as raised:
        read_decisions(path)
    assert "secret" not in str(raised.value).removeprefix(str(path))


def test_joined_files_are_read_and_names_are_composed_as_labels_are(tmp_path):
    lines = (f'\ufeff{{"user":"zoe\u0301","seq":{n},"score":0,"decision":0}}\n' for n in (1, 2))
    (path := tmp_path / "run.jsonl").write_bytes("".join(lines).encode())
    assert list(read_decisions(path)[""].histories["zo\u00e9"].seqs) == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.jsonl", b"\n", "holds no decisions"),
        ("run.jsonl", line().encode("utf-16"), "is not UTF-8"),
        ("run.jsonl.gz", line().encode(), "is damaged"),
        ("run.jsonl.gz", gzip.compress(line().encode())[:-12], "is damaged"),
    ],
    ids=["empty", "utf-16", "not gzipped", "cut short"],
)
def test_an_unreadable_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} {cause}"):
        read_decisions(tmp_path / name)


def test_runs_get_different_names_when_files_or_detectors_share_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"x/run.jsonl": "d", "y/run.jsonl": "d", "both.jsonl": "de", "both:d.jsonl": "d"}
    for name, detectors in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("".join(line(detector=detector) for detector in detectors))
    assert list(read_runs(files)) == ["x/run.jsonl", "y/run.jsonl", "both:d", "both:e", "both:d+"]
