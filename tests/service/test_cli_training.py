import csv
import json

import pytest
from typer.testing import CliRunner

from earlyrisk.model.api import Model, evaluate, read_decisions
from earlyrisk.model.errors import InputError, SettingError
from earlyrisk.model.tabular import spreadsheet_cell
from earlyrisk.model.training import train as training
from earlyrisk.service.cli.main import app
from tests import tiny


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def corpus(tmp_path):
    return tiny.write_corpus(tiny.corpus(subjects=30), tmp_path / "gambling-2022.jsonl")


@pytest.fixture
def words(tmp_path):
    return tiny.save_encoder(tmp_path / "words")


def test_folds_judge_every_post_once_by_a_model_that_never_saw_its_subject(
    corpus, words, tmp_path, monkeypatch
):
    seen, train, out = {}, training.train, tmp_path / "out"

    def noting_subjects(corpus, **options):
        model = train(corpus, **options)
        seen[model.fingerprint] = set(corpus.posts)
        return model

    monkeypatch.setattr(training, "train", noting_subjects)
    run(
        "train",
        corpus,
        "--out",
        out,
        "--recipe",
        "paper",
        "--encoder",
        words,
        "--epochs",
        6,
        "--folds",
        2,
    )
    decisions = [json.loads(line) for line in (out / "out-of-fold.jsonl").read_text().splitlines()]
    assert len({(each["user"], each["seq"]) for each in decisions}) == len(decisions) == 240
    assert not any(each["user"] in seen[each["model"]] for each in decisions)
    assert evaluate(read_decisions(out / "out-of-fold.jsonl"), tiny.corpus(30).labels).f1 > 0.8
    assert Model.load(out).config.k == 16  # The file's name says gambling.
    assert not list(out.glob(".*"))


@pytest.mark.parametrize("name", ["mined.tsv", "mined.jsonl"])
def test_mine_labels_the_telling_posts(corpus, model_folder, tmp_path, name):
    run("mine", corpus, "--model", model_folder, "--out", tmp_path / name)
    lines = (tmp_path / name).read_text().splitlines()
    rows = list(
        csv.DictReader(lines, delimiter="\t") if name.endswith("tsv") else map(json.loads, lines)
    )
    risky = [row for row in rows if row["text"].split()[0] in tiny.RISK_WORDS]
    assert [row for row in rows if int(row["label"])] == risky
    assert len(risky) >= 15
    assert len({row["id"] for row in rows}) == len(rows) > 2 * len(risky)


def test_a_post_stays_text_in_a_spreadsheet():
    assert [spreadsheet_cell(each) for each in (" =1+1", "a\tb\nc", -1.5)] == [
        "'=1+1",
        "a b c",
        -1.5,
    ]


def test_ablate_gives_a_curve_for_each_encoder_and_k(corpus, words, tmp_path):
    other, out = tiny.save_encoder(tmp_path / "other", seed=1), tmp_path / "out"
    run(
        "ablate",
        corpus,
        "--out",
        out,
        "--encoder",
        words,
        "--encoder",
        other,
        "--k",
        2,
        "--k",
        8,
        "--epochs",
        4,
    )
    points = list(csv.DictReader((out / "curves.csv").read_text().splitlines()))
    assert len({(each["encoder"], each["k"], each["epoch"]) for each in points}) == 2 * 2 * 4
    assert float(points[-1]["auc"]) == 1
    assert all(
        (out / name).read_bytes().startswith(b"\x89PNG") for name in ("encoders.png", "k.png")
    )


@pytest.mark.parametrize(("command", "option"), [("replay", "--detector"), ("mine", "--model")])
def test_a_file_of_the_corpus_is_never_overwritten(corpus, model_folder, command, option):
    before = corpus.read_bytes()
    with pytest.raises(SettingError, match="part of the corpus"):
        run(command, corpus.parent, option, model_folder, "--out", corpus)
    assert corpus.read_bytes() == before


def test_too_many_folds_are_refused_before_any_training(corpus, words, tmp_path):
    with pytest.raises(InputError, match="11 folds"):
        run("train", corpus, "--out", tmp_path / "out", "--encoder", words, "--folds", 11)
    assert not (tmp_path / "out").exists()


def test_a_model_is_not_written_inside_its_encoder(corpus, words):
    with pytest.raises(SettingError, match="inside the other"):
        run("train", corpus, "--out", words / "out", "--encoder", words)
