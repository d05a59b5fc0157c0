import numpy as np
import pytest
from scipy.special import expit

from earlyrisk.model.policy import Threshold
from earlyrisk.model.training import thresholds
from tests import tiny


def test_separable_classes_get_a_level_in_the_middle_of_the_gap():
    assert thresholds.best_level(
        [[0.1], [0.2, 0.05], [0.8], [0.1, 0.9]], [0, 0, 1, 1], "f1"
    ) == pytest.approx(0.5, abs=0.02)


def test_erde_buys_an_early_alert_with_a_false_one_and_f1_does_not():
    scores = [[0.6] * 20 + [0.99]] * 2 + [[0.7]] + [[0.1]] * 7
    labels = [1, 1] + [0] * 8
    assert 0.1 < thresholds.best_level(scores, labels, "erde_5") <= 0.6
    assert thresholds.best_level(scores, labels, "f1") > 0.7


@pytest.mark.parametrize(("budget", "alerted"), [(0, 0), (0.019, 1), (0.05, 5)])
def test_a_budget_of_false_alerts_is_used_and_not_passed(budget, alerted):
    peaks = expit(np.linspace(-10, 10, 100))
    assert (peaks >= thresholds.level_within(peaks[:, None], budget)).sum() == alerted


def test_the_rise_keeps_long_histories_within_their_budget():
    joined = expit(np.random.default_rng(0).normal(-3.4, 1, (200, 500)))

    def alerted(rise):
        levels = [Threshold(0.5, rise=rise).threshold(seq) for seq in range(1, 501)]
        return ((joined >= levels).argmax(axis=1) >= 32).mean()

    assert alerted(0) > 0.1
    assert 0.03 <= alerted(thresholds.rise_within(joined, 0.5, 0.05)) <= 0.05
    assert thresholds.rise_within(joined, 0.999, 0.05) == 0


def test_calibration_recovers_the_true_odds():
    random = np.random.default_rng(0)
    logits = random.normal(0, 4, 5_000)
    labels = (random.random(5_000) < expit(0.5 * logits - 1)).astype(int)
    assert thresholds.calibration(expit(logits)[:, None], list(labels)) == pytest.approx(
        (0.5, -1), abs=0.1
    )


def test_joins_are_seeded_and_500_posts_long():
    joined = thresholds.joins(tiny.corpus(), seed=1, count=3)
    assert [len(posts) for posts in joined.posts.values()] == [500] * 3
    assert joined == thresholds.joins(tiny.corpus(), seed=1, count=3)


def test_a_rise_is_measured_by_the_alerted_positives_that_it_would_miss():
    positives = expit([[-3.0], [1.0], [2.0], [3.0], [4.0]])
    assert thresholds.rise_losing(1 / 3, positives, 0.5) == pytest.approx(2)


def test_figures_are_those_of_the_rising_threshold():
    scores = [[0.6], [0.1] * 99 + [0.6], [0.1]]
    assert thresholds.measured(scores, [1, 1, 0], Threshold(0.5, rise=2)).recall == 0.5
