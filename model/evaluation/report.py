"""One self-contained HTML page that compares runs. It names no user."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import NDArray

from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation import charts, tables
from earlyrisk.model.evaluation.bootstrap import RESAMPLES, bootstrap
from earlyrisk.model.evaluation.measures import ABSENT_RULE, evaluate, labelled_histories
from earlyrisk.model.evaluation.runs import History, Run
from earlyrisk.model.evaluation.thresholds import sweep
from earlyrisk.model.files import replacing

_KEYS = [column.key for column in tables.DECISION_COLUMNS]
_QUARTILES = {
    "earliest": 0,
    "lower quartile": 25,
    "median": 50,
    "upper quartile": 75,
    "latest": 100,
}


@dataclass(frozen=True)
class _Subjects:
    """The labelled subjects of one run."""

    histories: list[History]
    labels: NDArray[np.int64]

    @property
    def first_alerts(self) -> NDArray[np.int64]:
        return np.array([history.first_alert for history in self.histories])

    def delays(self, label: int) -> NDArray[np.int64]:
        seqs = self.first_alerts
        return seqs.compress((seqs > 0) & (self.labels == label))


def write_report(path: str | Path, runs: Mapping[str, Run], labels: Mapping[str, int]) -> None:
    """Write the page for `runs`, keyed by the names to show. The same input gives the same page."""
    if not runs:
        raise InputError("A report needs at least one run.")
    results = {name: evaluate(run, labels) for name, run in runs.items()}
    subjects = {name: _Subjects(*labelled_histories(run, labels)) for name, run in runs.items()}
    positives, writings = sum(labels.values()), max(each.writings for each in results.values())
    classes = (("positives", 1, positives), ("controls", 0, len(labels) - positives))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html.jinja").render(
        subjects=len(labels),
        positives=positives,
        absent_rule=ABSENT_RULE,
        resamples=RESAMPLES,
        styles={name: charts.line_style(position) for position, name in enumerate(runs)},
        decisions=tables.decision_table(results),
        rankings=tables.ranking_table(results),
        counts=tables.count_table(results),
        intervals={
            name: bootstrap(each.first_alerts, each.labels, _KEYS)
            for name, each in subjects.items()
        },
        delays=_delay_table(subjects),
        delay_charts={
            key: charts.delay_chart(
                key, [each.delays(label) for each in subjects.values()], size, writings
            )
            for key, label, size in classes
            if size
        },
        threshold_charts=_threshold_charts(list(subjects.values())),
    )
    with replacing(Path(path)) as file:
        file.write(page.encode())


def _delay_table(subjects: Mapping[str, _Subjects]) -> tables.Table:
    delays = {name: each.delays(1) for name, each in subjects.items()}
    rows = {
        name: [float(np.percentile(seqs, q)) if seqs.size else None for q in _QUARTILES.values()]
        for name, seqs in delays.items()
    }
    columns = tuple(tables.Column(title, title, 1) for title in _QUARTILES)
    return tables.Table("Writings seen at a true positive's first alert", columns, rows)


def _threshold_charts(runs: list[_Subjects]) -> dict[str, str]:
    every_score = np.concatenate([history.scores for run in runs for history in run.histories])
    low, high = every_score.min(), every_score.max()
    if logit := bool(low >= 0 and high <= 1):
        # Useful thresholds crowd below 1, so space them evenly in log-odds, from 0.01 to 0.9999.
        odds = np.geomspace(1 / 99, 9999, 200)
        thresholds = odds / (1 + odds)
    else:
        thresholds = np.linspace(low, high if high > low else low + 1, 200)
    sweeps = [
        sweep(
            [history.scores for history in run.histories],
            run.labels,
            thresholds,
            seqs=[history.seqs for history in run.histories],
        )
        for run in runs
    ]
    return {
        key: charts.threshold_chart(
            key, thresholds, [[getattr(each, key) for each in run] for run in sweeps], logit=logit
        )
        for key in _KEYS
    }
