import json
from pathlib import Path

import pytest

from earlyrisk.service.cli.main import main


def write_run(name, alerted, detector="d"):
    with Path(name).open("a") as file:
        for user in ("ann", "bob", "stranger"):
            for seq in (1, 2, 3):
                alert = int(user in alerted and seq == 3)
                line = {"user": user, "seq": seq, "score": alert * 0.9, "decision": alert}
                print(json.dumps(line | {"detector": detector}), file=file)


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("labels.txt").write_text("ann 1\nbob 0\nabsent 1\n")
    write_run("run.jsonl", ["ann"])

    def command(*arguments, labels="labels.txt", status=0):
        monkeypatch.setattr("sys.argv", ["earlyrisk", "evaluate", *arguments, "--labels", labels])
        with pytest.raises(SystemExit) as ended:
            main()
        assert ended.value.code == status
        return capsys.readouterr()

    return command


def test_one_run_gives_one_flat_object(evaluate):
    result = json.loads(evaluate("run.jsonl", "--json").out)
    expected = {"precision": 1, "recall": 0.5, "f1": 2 / 3, "latency_tp": 3, "erde_50": 1 / 3}
    expected |= {"erde_5": 0.373068, "speed": 0.992200, "f_latency": 0.661467}
    expected |= {"tp": 1, "fp": 0, "fn": 1, "tn": 1, "absent": 1, "unlabelled": 1}
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert list(result["ranking"]) == ["1", "100", "500", "1000"]
    assert result["ranking"]["100"]["p_at_10"] == 0.2
    assert "never alerted" in result["absent_rule"]


def test_several_runs_are_keyed_by_name(evaluate):
    write_run("two.jsonl", ["ann", "bob"], "eager")
    write_run("two.jsonl", [], "silent")
    results = json.loads(evaluate("run.jsonl", "two.jsonl", "--json").out)
    precisions = {name: result["precision"] for name, result in results.items()}
    assert precisions == {"run": 1, "two:eager": 0.5, "two:silent": None}


def test_tables_show_every_figure_and_the_rule_for_absent_subjects(evaluate, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    write_run("[red]a\x1b.jsonl", ["ann"])
    lines = [" ".join(line.split()) for line in evaluate("[red]a\x1b.jsonl").out.splitlines()]
    assert "[red]a? 1.000 0.500 0.667 0.373 0.333 3.0 0.992 0.661" in lines
    assert "[red]a? 100 writings 0.20 0.82 0.82" in lines
    assert "[red]a? 1 0 1 1 1 1 3" in lines
    assert any("never alerted, and rank last" in line for line in lines)


def test_a_report_leaves_standard_output_as_json(evaluate):
    assert json.loads(evaluate("run.jsonl", "--json", "--report", "out/page.html").out)["tp"] == 1
    assert "<td>0.667<small>" in Path("out/page.html").read_text(encoding="utf-8")


def test_a_report_does_not_overwrite_an_input(evaluate):
    assert "would overwrite" in evaluate("--report", "run.jsonl", "run.jsonl", status=1).err
    assert Path("run.jsonl").read_text().startswith('{"user"')


def test_labels_of_another_corpus_are_an_error(evaluate):
    Path("other.txt").write_text("someone 1\n")
    output = evaluate("run.jsonl", labels="other.txt", status=1)
    assert output.err.startswith("error: None of the 3 users in run.jsonl")
    assert not output.out


def test_a_missing_file_is_named(evaluate):
    assert "error: missing.jsonl cannot be read" in evaluate("missing.jsonl", status=1).err
