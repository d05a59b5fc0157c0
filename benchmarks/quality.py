"""The shipped detectors beside three baselines, with bootstrap intervals over subjects."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import baselines
from benchmarks.data import CONDITIONS, Data, parser, row
from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import load_detectors
from earlyrisk.model.evaluation import measure_alerts
from earlyrisk.model.evaluation.bootstrap import bootstrap
from earlyrisk.model.replay import replay
from earlyrisk.model.training.thresholds import best_level

_DIGITS = {"f1": 3, "erde_5": 3, "erde_50": 4}


def first_alerts(corpus: Corpus, decisions: Iterable[Decision]) -> list[int]:
    last = {decision.user: decision.alert_seq or 0 for decision in decisions}
    return [last[user] for user in corpus.posts]


def report(name: str, alerts: Sequence[int], labels: Sequence[int]) -> None:
    measures, intervals = measure_alerts(alerts, labels), bootstrap(alerts, labels, _DIGITS)
    cells = [
        "{1:.{0}f} ({2:.{0}f}-{3:.{0}f})".format(
            digits, getattr(measures, key), *intervals[key] or ()
        )
        for key, digits in _DIGITS.items()
    ]
    row(name, *cells, f"{measures.tp} / {measures.fp} / {measures.fn}")


def compare(data: Data, condition: str, split: str, models: Path) -> None:
    train, valid, test = (data.corpus(condition, name) for name in ("train", "valid", split))
    labels, facts = [test.labels[user] for user in test.posts], data.subjects(condition, split)
    print()
    row(condition, "F1", "ERDE5", "ERDE50", "TP / FP / FN")
    paper = models / f"paper-{condition}"
    for name, scorer in {
        "TF-IDF, logistic regression": baselines.tfidf(train),
        "a per-post network under a soft maximum": baselines.soft_maximum_network(train),
        "the paper's Run 0 (`recent`)": baselines.paper(train, valid, condition, paper),
    }.items():
        level = best_level(scorer(valid), [valid.labels[user] for user in valid.posts], "f1")
        above = [np.flatnonzero(np.array(own) >= level) for own in scorer(test)]
        report(name, [int(each[0]) + 1 if len(each) else 0 for each in above], labels)
    for name, spec in {
        "the paper's Run 1 (`ig`)": f"{paper}:ig",
        "the paper's Run 2 (`single`)": f"{paper}:single",
        "shipped": condition,
    }.items():
        alerts = first_alerts(test, replay(test, load_detectors([spec]), cache=DEFAULT_CACHE))
        report(name, alerts, labels)
    onsets = [int(facts[user]["onset"]) if test.labels[user] else 0 for user in test.posts]
    report("alerting exactly at the onset", onsets, labels)
    outcomes = zip(test.posts, alerts, labels, strict=True)
    wrong = Counter(facts[user]["kind"] for user, alert, label in outcomes if bool(alert) != label)
    print(f"The shipped detector's errors, by kind of subject: {dict(wrong)}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", choices=("valid", "test"), default="test")
    arguments.add_argument("--models", type=Path, default=baselines.MODELS)
    options = arguments.parse_args()
    for condition in CONDITIONS:
        compare(options.data, condition, options.split, options.models)


if __name__ == "__main__":
    main()
