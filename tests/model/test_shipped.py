from pathlib import Path

import numpy as np
import pytest

import earlyrisk.service
from benchmarks.data import behaviour
from earlyrisk.model.api import (
    Corpus,
    Device,
    Post,
    load_detectors,
    read_corpus,
    read_labels,
    replay,
)
from earlyrisk.model.names import SHIPPED, SHIPPED_NAMES

SAMPLES = Path(earlyrisk.service.__file__).with_name("samples")


@pytest.fixture(scope="module")
def shipped():
    return dict(
        zip(SHIPPED_NAMES, load_detectors(SHIPPED_NAMES, device=Device.choose()), strict=True)
    )


def first_decisions(detector, texts):
    return list(replay(Corpus({str(n): [Post(text)] for n, text in enumerate(texts)}), [detector]))


def test_both_share_one_encoder_and_weigh_under_64_mb(shipped):
    assert shipped["depression"].model.encoder is shipped["gambling"].model.encoder
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.safetensors")) < 64e6


@pytest.mark.parametrize("name", SHIPPED_NAMES)
def test_the_sample_users_at_risk_lead_the_ranking(shipped, name):
    last = {
        each.user: each for each in replay(read_corpus(SAMPLES / "users.jsonl"), [shipped[name]])
    }
    at_risk = {user for user, label in read_labels(SAMPLES / f"labels-{name}.txt").items() if label}
    assert set(sorted(last, key=lambda user: last[user].score)[-2:]) == at_risk
    assert {user for user in last if last[user].decision} == at_risk


@pytest.mark.parametrize(("name", "recall"), [("depression", 0.88), ("gambling", 0.91)])
def test_the_behavioural_figures_do_not_slip(shipped, name, recall):
    rows = behaviour(name, "valid")
    risk = np.array([row["label"] == "1" for row in rows])
    decisions = first_decisions(shipped[name], [row["text"] for row in rows])
    alerted = np.array([each.decision for each in decisions])
    assert alerted[risk].mean() >= recall
    assert alerted[~risk].mean() <= 0.1


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("depression", "I have been badly depressed for months and I cannot get out of bed."),
        ("gambling", "I am addicted to online slots and I lost my rent again last night."),
    ],
)
def test_evidence_counts_in_any_case_and_at_either_end_of_a_long_post(shipped, name, evidence):
    filler = "We took the early ferry, walked the coast path and had chips by the harbour. " * 135
    texts = [evidence, evidence.upper(), f"{evidence} {filler}", f"{filler} {evidence}", filler]
    assert [each.decision for each in first_decisions(shipped[name], texts)] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        (
            "depression",
            "I was diagnosed with major depression and I can't get out of bed, I hate myself.",
        ),
        ("gambling", "I am addicted to online slots and I lost my rent again last night."),
    ],
)
def test_a_plain_account_alerts_after_a_thousand_posts(shipped, name, evidence):
    history = [Post("Great pizza here")] * 1_000 + [Post(evidence)]
    *_, last = replay(Corpus({"u": history}), [shipped[name]])
    assert last.alert_seq == 1_001
