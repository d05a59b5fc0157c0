"""What speed costs: the shipped detectors as served, against every post read in fp32."""

import numpy as np

from benchmarks.data import CONDITIONS, Data, behaviour, parser, row
from earlyrisk.model.api import Corpus, Device, Post, evaluate, load_detectors, replay


def compare(data: Data, condition: str) -> None:
    [served] = load_detectors([condition])
    [exact] = load_detectors([f"{condition}:riskiest"], device=Device.choose(precision="fp32"))
    rows = dict(enumerate(behaviour(condition, "test")))
    written = Corpus(
        {str(n): [Post("Great pizza here"), Post(each["text"])] for n, each in rows.items()},
        {str(n): int(each["label"]) for n, each in rows.items()},
    )
    test = data.corpus(condition, "test")
    for name, corpus in (("test", test), ("behavioural", written)):
        both = [evaluate(replay(corpus, [each]), corpus.labels) for each in (served, exact)]
        row(condition, name, *(f"{each.f1:.3f} / {each.recall:.3f}" for each in both))
    together = {each.user: each.score for each in replay(test, [served])}
    moves = [
        abs([*replay(test.subset([user]), [served])][-1].score - together[user])
        for user in list(test.posts)[::4]
    ]
    row(condition, "a last score, alone and in rounds, differs by at most", f"{np.max(moves):.4f}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    options = arguments.parse_args()
    row("F1 / recall", "", "as served", "every post, fp32")
    for condition in options.only:
        compare(options.data, condition)


if __name__ == "__main__":
    main()
