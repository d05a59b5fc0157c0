import json
import math
import random
import subprocess
import sys
from dataclasses import astuple
from itertools import permutations

import numpy as np
import pytest

from earlyrisk.model.decision import Decision
from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation import evaluate


def decided(user, seq, score, decision=0, detector="d"):
    return Decision(user, seq, None, detector, score, 0.9, decision, None, "model")


def ranked(scores, labels):
    decisions = [decided(str(user), 1, score) for user, score in enumerate(scores)]
    return evaluate(decisions, {str(user): label for user, label in enumerate(labels)}).ranking[1]


def test_the_first_alert_is_final():
    decisions = [decided("a", seq, 0.5, alert) for seq, alert in enumerate([0, 1, 0, 1, 0], 1)]
    measures = evaluate(reversed(decisions), {"a": 1})
    assert (measures.tp, measures.latency_tp, measures.writings) == (1, 2, 5)


def test_ndcg_weighs_ranks_one_and_two_alike():
    assert ranked([0.9, 0.8, 0.7], [0, 1, 0]).ndcg_at_10 == 1
    assert ranked([0.9, 0.8, 0.7], [1, 0, 1]).ndcg_at_10 == pytest.approx(
        (1 + 1 / math.log2(3)) / 2
    )


def test_rankings_stop_at_their_depth():
    labels = [int(rank in (1, 16, 128)) for rank in range(1, 201)]
    best = 2 + 1 / math.log2(3)
    assert astuple(ranked(range(200, 0, -1), labels)) == pytest.approx((0.1, 1 / best, 1.25 / best))


def test_tied_subjects_score_the_mean_of_every_order():
    labels = [0] * 7 + [1] + [1, 0, 0, 1]
    above = list(range(20, 12, -1))
    orders = [astuple(ranked([*above, *order], labels)) for order in permutations(range(4))]
    assert astuple(ranked([*above, 1, 1, 1, 1], labels)) == pytest.approx(np.mean(orders, axis=0))


def test_rankings_use_the_score_of_that_moment_or_the_last_one():
    finished = [decided(user, 1, 0.5) for user in "abc"]
    moving = [decided("p", seq, 0.9 if 100 <= seq < 500 else 0.1) for seq in range(1, 601)]
    ranking = evaluate(finished + moving, {"a": 0, "b": 0, "c": 0, "p": 1}).ranking
    ndcg = {after: measures.ndcg_at_10 for after, measures in ranking.items()}
    assert ndcg == {1: 0.5, 100: 1, 500: 0.5, 1000: 0.5}


def test_absent_subjects_are_never_alerted_and_rank_last():
    decisions = [decided(user, 1, -5.0) for user in "abc"] + [decided("stranger", 1, 1.0, 1)]
    measures = evaluate(decisions, {"a": 0, "b": 0, "c": 0, "absent": 1})
    assert (measures.tp, measures.fp, measures.fn, measures.tn) == (0, 0, 1, 3)
    assert (measures.absent, measures.unlabelled) == (1, 1)
    assert measures.ranking[1].ndcg_at_10 == 0.5


def test_the_order_of_decisions_and_labels_changes_nothing():
    rng = random.Random(0)
    labels = {f"u{number}": number % 2 for number in range(30)}
    decisions = [
        decided(user, seq, rng.choice([0.1, 0.9]), int(rng.random() < 0.2))
        for user in labels
        for seq in range(1, 5)
    ]
    shuffled = rng.sample(decisions, len(decisions))
    assert evaluate(shuffled, dict(reversed(labels.items()))) == evaluate(decisions, labels)


def test_undefined_measures_are_null_in_json():
    text = json.dumps(evaluate([decided("a", 1, 0.1)], {"a": 0}).as_json(), allow_nan=False)
    result = json.loads(text)
    assert result["precision"] is result["speed"] is result["ranking"]["1"]["ndcg_at_10"] is None


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ([], "no decisions"),
        ([decided("other", 1, 0.1)], "None of the 1 users"),
        ([decided("a", 1, 0.1), decided("a", 2, math.nan)], "item 2: score is nan"),
        ([decided("a", 1, 0.1), decided("a", 1, 0.1, detector="e")], r"2 detectors \('d', 'e'\)"),
    ],
)
def test_unusable_decisions_are_refused(decisions, message):
    with pytest.raises(InputError, match=message):
        evaluate(decisions, {"a": 1})


def test_measuring_imports_neither_torch_nor_matplotlib():
    code = "import sys, earlyrisk.model.evaluation; print({'torch', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
