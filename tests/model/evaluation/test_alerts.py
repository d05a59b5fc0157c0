import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation import measure_alerts, sweep


@pytest.mark.parametrize(
    ("delays", "speed"), [([3, 3, 3], 0.9922001581801505), ([11, 12], 0.9590730297403334)]
)
def test_speed_takes_the_median_of_the_penalties(delays, speed):
    assert measure_alerts(delays, [1] * len(delays)).speed == pytest.approx(speed, abs=1e-14)


def test_an_alert_on_the_first_post_costs_what_erisk_charges():
    assert measure_alerts([1], [1]).erde_5 == pytest.approx(0.017986209962, abs=1e-12)


def test_alerting_everyone_at_once_gives_the_published_figures():
    measures = measure_alerts(np.ones(909, dtype=int), np.repeat([1, 0], [102, 807]))
    figures = (measures.f1, measures.erde_5, measures.erde_50)
    assert figures == pytest.approx((0.201780, 0.101638, 0.099620), abs=1e-6)
    assert (measures.recall, measures.latency_tp, measures.speed) == (1, 1, 1)


def test_alerting_nobody_costs_the_share_of_positives():
    measures = measure_alerts(np.zeros(523, dtype=int), np.repeat([1, 0], [91, 432]))
    assert (measures.erde_5, measures.erde_50) == pytest.approx((0.174, 0.174), abs=5e-5)
    assert (measures.precision, measures.latency_tp, measures.speed) == (None, None, None)
    assert (measures.recall, measures.f1, measures.f_latency) == (0, 0, 0)


def test_each_outcome_is_counted_and_charged():
    measures = measure_alerts([5, 50, 0, 2, 3, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 0])
    assert (measures.tp, measures.fp, measures.fn, measures.tn) == (2, 2, 1, 3)
    assert (measures.precision, measures.recall, measures.f1) == (2 / 4, 2 / 3, 4 / 7)
    assert measures.erde_5 == pytest.approx((0.5 + 1 + 1 + 2 * 3 / 8) / 8)
    assert measures.erde_50 == pytest.approx((0 + 0.5 + 1 + 2 * 3 / 8) / 8)
    assert measures.latency_tp == 27.5
    assert measures.f_latency == pytest.approx(4 / 7 * 0.897798, abs=1e-5)


@pytest.mark.parametrize("dtype", [np.int64, np.uint16])
def test_a_very_late_alert_costs_a_miss_without_overflow(dtype):
    measures = measure_alerts(np.array([1, 2000], dtype=dtype), [1, 1])
    assert measures.erde_50 == pytest.approx(0.5)


def test_controls_alone_have_no_recall_or_f1():
    measures = measure_alerts([0, 0], [0, 0])
    assert (measures.recall, measures.f1, measures.f_latency) == (None, None, None)
    assert measures.erde_5 == 0


@pytest.mark.parametrize(
    ("alerts", "labels", "message"),
    [([1, 2], [1], "2 subjects and 1 labels"), ([], [], "at least one"), ([1], [2], "0 or 1")],
)
def test_unusable_labels_are_refused(alerts, labels, message):
    with pytest.raises(InputError, match=message):
        measure_alerts(alerts, labels)


levels = st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.lists(levels), st.booleans()), min_size=1), st.lists(levels))
def test_a_sweep_alerts_at_the_first_score_at_or_above_each_threshold(subjects, thresholds):
    scores, labels = zip(*subjects, strict=True)

    def first_alert(history, threshold):
        return next((seq for seq, score in enumerate(history, 1) if score >= threshold), 0)

    assert sweep(scores, labels, thresholds) == [
        measure_alerts([first_alert(history, threshold) for history in scores], labels)
        for threshold in thresholds
    ]


def test_a_sweep_counts_posts_that_have_no_score():
    results = sweep([[0.2, 0.9]], [1], [0.1, 0.5, 0.95], seqs=[[10, 40]])
    assert [result.latency_tp for result in results] == [10, 40, None]


def test_a_sweep_refuses_nan_scores():
    with pytest.raises(InputError, match="NaN"):
        sweep([[0.1, float("nan"), 0.2]], [1], [0.5])
