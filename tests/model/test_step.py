import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.model.api import Corpus, Post, Threshold, explain, read, replay
from earlyrisk.model.attribution import attribute, tolerance
from earlyrisk.model.errors import SettingError
from earlyrisk.model.replay import replay_states
from earlyrisk.model.selection import selections_for
from earlyrisk.model.state import State, Stream
from earlyrisk.model.step import step
from tests import tiny
from tests.tiny import CALM, RISKY

histories = st.lists(st.sampled_from(["", RISKY, *tiny.CALM_WORDS]), min_size=1, max_size=10)


def using(detector, selection):
    return replace(detector, selection=selections_for(detector.model)[selection])


def states(detector, texts):
    return [state for _, state in replay_states(Corpus({"u": list(map(Post, texts))}), [detector])]


def vectors(detector, texts):
    return read(detector.model, texts)


def test_recent_keeps_the_last_k_posts_that_have_text(detector):
    assert states(detector, [CALM] * 5 + ["", CALM])[-1].kept == (3, 4, 5, 7)


def test_single_keeps_only_the_new_post(detector):
    assert [each.kept for each in states(using(detector, "single"), [RISKY, CALM])] == [(1,), (2,)]


def test_ig_holds_on_to_the_telling_post(detector):
    kept = states(using(detector, "ig"), [CALM, RISKY, *tiny.CALM_WORDS])[-1].kept
    assert len(kept) == 4
    assert 2 in kept


def test_a_decision_stays_1_while_the_score_goes_on_moving(detector):
    decisions = list(replay(Corpus({"u": [Post(RISKY)] * 2 + [Post(CALM)] * 4}), [detector]))
    assert [(each.decision, each.alert_seq) for each in decisions] == [(1, 1)] * 6
    assert decisions[-1].score < decisions[-1].threshold <= decisions[0].score


def test_a_blank_post_counts_and_changes_nothing(detector):
    first, second, third = states(replace(detector, policy=Threshold(0.0, 2)), ["", CALM, " "])
    assert first == State()
    assert first.score == 0
    assert third == second
    assert third.alert_seq is None


def test_consecutive_waits_for_an_unbroken_run(detector):
    patient = replace(using(detector, "single"), policy=Threshold(0.5, consecutive=2))
    assert states(patient, [RISKY, CALM, RISKY, RISKY, RISKY])[-1].alert_seq == 4


def test_a_rising_threshold_multiplies_the_odds():
    policy = Threshold(0.5, rise=np.log(9))
    assert [policy.threshold(seq) for seq in (1, 32, 64, 10**9)] == pytest.approx(
        [0.5, 0.5, 1 / (1 + 9**-0.75), 0.9]
    )
    assert [policy.alerts(seq, [0.7]) for seq in (32, 64)] == [True, False]


@given(histories, st.sampled_from(["recent", "single"]))
def test_one_step_over_many_posts_equals_a_step_for_each(detector, texts, selection):
    detector, state = using(detector, selection), State()
    held = {seq: vectors(detector, [text])[0] for seq, text in enumerate(texts, 1) if text}
    for seq, expected in enumerate(states(detector, texts), 1):
        [[state]] = step(detector, [Stream(state, range(seq, seq + 1), held)])
        assert (state.kept, state.alert_seq) == (expected.kept, expected.alert_seq)
        assert state.score == pytest.approx(expected.score, abs=1e-5)


def test_replay_carries_state_across_its_batches(detector):
    corpus = tiny.corpus(subjects=700, posts=7)
    among = [each.score for each in replay(corpus, [detector]) if each.user == "u3"]
    alone = [each.score for each in replay(corpus.subset(["u3"]), [detector])]
    assert among == pytest.approx(alone, abs=1e-5)


def test_a_selection_that_keeps_too_much_is_refused(detector):
    class Everything:
        name = "everything"

        def keep(self, model, candidates):
            return [range(len(posts)) for posts in candidates]

    with pytest.raises(SettingError, match="1 to K"):
        states(replace(detector, selection=Everything()), [CALM] * 5)


def test_attributions_add_up_by_integration_alone_and_find_the_telling_post(detector):
    posts = vectors(detector, [CALM, RISKY, "football train"])
    explanation = explain(detector.model, posts)
    difference = explanation.logit - explanation.baseline_logit
    raw, _ = attribute(detector.model, [posts, posts[:1]], steps=48)
    assert abs(raw.sum() - difference) <= tolerance(difference)
    assert sum(explanation.attributions) == pytest.approx(difference)
    assert explanation.attributions == pytest.approx(raw, abs=0.05)
    assert np.argmax(explanation.attributions) == 1


def test_the_documented_example_plugs_in_a_selection_and_a_policy(
    model_folder, tmp_path, monkeypatch, capsys
):
    corpus = tiny.write_corpus(tiny.corpus(seed=5), tmp_path / "corpus.jsonl")
    monkeypatch.setattr(sys, "argv", ["example", str(corpus), f"{model_folder},threshold=0.5"])
    example = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/own_selection.py"))
    assert "mine: F1 1.00" in capsys.readouterr().out
    last = states(example["mine"], [CALM] * 2 + [RISKY] * 5)
    assert last[-1].kept == (1, 5, 6, 7)
    assert sum(each.score >= 0.5 for each in last[: last[-1].alert_seq]) == 2
