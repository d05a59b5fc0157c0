"""Every measure of one run, over the labelled subjects."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlyrisk.model.decision import Decision
from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation.alerts import AlertMeasures, measure_alerts
from earlyrisk.model.evaluation.ranking import RANKED_AFTER, RankingMeasures, measure_ranking
from earlyrisk.model.evaluation.runs import NO_HISTORY, History, Run, gather_runs

ABSENT_RULE = "Labelled subjects who never appeared are counted as never alerted, and rank last."


@dataclass(frozen=True)
class Measures(AlertMeasures):
    """`ranking` is keyed by the number of writings seen.

    `absent` counts labelled subjects who never appeared (see `ABSENT_RULE`), `unlabelled` the users
    left out for want of a label, and `writings` is the highest `seq` of any labelled subject.
    """

    ranking: dict[int, RankingMeasures]
    absent: int
    unlabelled: int
    writings: int

    def as_json(self) -> dict[str, Any]:
        """What `evaluate --json` prints, as plain values."""
        ranking = {str(after): asdict(measures) for after, measures in self.ranking.items()}
        return asdict(self) | {"ranking": ranking, "absent_rule": ABSENT_RULE}


def evaluate(
    decisions: Iterable[Decision] | Mapping[str, Run] | Run, labels: Mapping[str, int]
) -> Measures:
    """Measure one detector's decisions: `Decision`s in any order, or what `read_decisions` gave."""
    run = decisions if isinstance(decisions, Run) else _only_run(decisions)
    histories, truth = labelled_histories(run, labels)
    alerts = measure_alerts([history.first_alert for history in histories], truth)
    return Measures(
        **asdict(alerts),
        ranking={
            after: measure_ranking(np.array([each.score_after(after) for each in histories]), truth)
            for after in RANKED_AFTER
        },
        absent=len(labels.keys() - run.histories.keys()),
        unlabelled=len(run.histories.keys() - labels.keys()),
        writings=max(int(history.seqs.max(initial=0)) for history in histories),
    )


def labelled_histories(
    run: Run, labels: Mapping[str, int]
) -> tuple[list[History], NDArray[np.int64]]:
    """Each labelled subject's history and label, in an order that no file's order affects."""
    if run.histories.keys().isdisjoint(labels):
        raise InputError(
            f"None of the {len(run.histories)} users in {run.source} is among the {len(labels)} "
            "labelled subjects. Check that the labels belong to the same corpus."
        )
    subjects = sorted(labels)
    histories = [run.histories.get(subject, NO_HISTORY) for subject in subjects]
    return histories, np.array([labels[subject] for subject in subjects])


def _only_run(decisions: Iterable[Decision] | Mapping[str, Run]) -> Run:
    if isinstance(decisions, Mapping):
        runs = decisions
    else:
        entries = (
            (place, each.detector, each.user, each.seq, each.score, each.decision)
            for place, each in enumerate(decisions, 1)
        )
        runs = gather_runs(entries, "the decisions", "item")
    if not runs:
        raise InputError("There are no decisions to evaluate.")
    if len(runs) > 1:
        raise InputError(
            f"The decisions come from {len(runs)} detectors ({', '.join(map(repr, runs))}). "
            "Evaluate one at a time, as in evaluate(read_decisions(path)[detector], labels)."
        )
    return next(iter(runs.values()))
