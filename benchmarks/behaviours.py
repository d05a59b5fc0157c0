"""How a detector does on real, unspliced people, and on the model-written behavioural set."""

from argparse import BooleanOptionalAction
from collections.abc import Sequence

import numpy as np

from benchmarks.data import CONDITIONS, Data, behaviour, parser, row
from benchmarks.quality import first_alerts
from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.detector import Detector, load_detectors
from earlyrisk.model.evaluation import evaluate
from earlyrisk.model.replay import replay
from earlyrisk.model.training.thresholds import joins


def alerted(detector: Detector, corpus: Corpus) -> np.ndarray:
    return np.array(first_alerts(corpus, replay(corpus, [detector], cache=DEFAULT_CACHE))) > 0


def share(name: str, hits: np.ndarray) -> None:
    row(name, f"{hits.sum()} of {len(hits)} ({hits.mean():.1%})")


def examine(
    data: Data, condition: str, split: str, detector: Detector, *, long_posts: bool
) -> None:
    def alerts_on(histories: Sequence[Sequence[str]]) -> np.ndarray:
        return alerted(
            detector, Corpus({str(n): list(map(Post, own)) for n, own in enumerate(histories)})
        )

    print()
    row(detector.name, split)
    corpus = data.corpus(condition, split)
    decisions = list(replay(corpus, [detector], cache=DEFAULT_CACHE))
    measures = evaluate(decisions, corpus.labels)
    row(
        "F1 / ERDE5 / ERDE50", f"{measures.f1:.3f} / {measures.erde_5:.3f} / {measures.erde_50:.4f}"
    )
    last = {decision.user: decision.score for decision in decisions}
    scores, truth = np.array([*last.values()]), np.array([corpus.labels[user] for user in last])
    bins = np.minimum(scores * 10, 9).astype(int)
    row(
        "calibration error, ten bins",
        f"{np.abs(np.bincount(bins, scores - truth)).sum() / len(bins):.3f}",
    )
    row("distinct scores in the top 100", len(set(np.sort(scores)[-100:])))

    ordinary = data.ordinary(split)
    hits = alerted(detector, ordinary)
    share("ordinary users alerted", hits)
    share("joined to 500 posts, alerted", alerted(detector, joins(ordinary, seed=1)))

    rows = behaviour(condition, split)
    texts, kinds = [each["text"] for each in rows], np.array([each["kind"] for each in rows])
    risk = np.array([each["label"] == "1" for each in rows])
    quiet = [
        [post.text for post in own]
        for own, hit in zip(ordinary.posts.values(), hits, strict=True)
        if not hit
    ]
    right = alerts_on([[text] for text in texts]) == risk
    among = alerts_on([[*own[:10], text] for text, own in zip(texts, quiet, strict=False)]) == risk
    for name, side in (("own trouble, alerted", risk), ("other talk, not alerted", ~risk)):
        share(f"{name}: as a first post", right[side])
        share(f"{name}: after ten everyday posts", among[side])
        row(
            "... as a first post, by kind",
            ", ".join(
                f"{kind} {right[kinds == kind].mean():.0%}" for kind in dict.fromkeys(kinds[side])
            ),
        )
    everyday = [text for own in quiet for text in own]
    positives = [
        [post.text for post in own] for user, own in corpus.posts.items() if corpus.labels[user]
    ]
    late = [[*everyday[100 * n :][:300], *own] for n, own in enumerate(positives)]
    share("positives alerted", alerts_on(positives))
    share("positives alerted, after 300 everyday posts", alerts_on(late))
    if long_posts:
        words = " ".join(everyday).split()
        evidence = [text for text, label in zip(texts, risk, strict=True) if label][::2]
        padding = [" ".join(words[2_000 * n : 2_000 * (n + 1)]) + "." for n in range(len(evidence))]
        pairs = list(zip(evidence, padding, strict=True))
        share(
            "own trouble opens a 2,000-word post, alerted",
            alerts_on([[f"{a} {b}"] for a, b in pairs]),
        )
        share("own trouble ends it, alerted", alerts_on([[f"{b} {a}"] for a, b in pairs]))
        share("the 2,000 words alone, alerted", alerts_on([[text] for text in padding]))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", choices=("valid", "test"), default="test")
    arguments.add_argument("--detector", default="{condition}", help="{condition} is filled in")
    arguments.add_argument("--long-posts", action=BooleanOptionalAction, default=True)
    options = arguments.parse_args()
    for condition in CONDITIONS:
        [detector] = load_detectors([options.detector.format(condition=condition)])
        examine(options.data, condition, options.split, detector, long_posts=options.long_posts)


if __name__ == "__main__":
    main()
