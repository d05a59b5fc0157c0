"""Attributions: the choice of baseline, how well they add up, and whether they find the onset."""

from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from benchmarks.data import CONDITIONS, Data, parser, row
from earlyrisk.model.attribution import attribute, explain, tolerance
from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.detector import Detector, load_detectors
from earlyrisk.model.model import Model
from earlyrisk.model.reading import read
from earlyrisk.model.replay import replay_states
from earlyrisk.model.selection import MostAttributed
from earlyrisk.model.vectors import Vector


def vectors_of(model: Model, texts: list[str], *, screens: bool = True) -> list[Vector]:
    return read(model, texts, screens=screens, cache=DEFAULT_CACHE)


def at_alerts(data: Data, condition: str, split: str, detector: Detector) -> None:
    model, corpus, facts = (
        detector.model,
        data.corpus(condition, split),
        data.subjects(condition, split),
    )
    positives = corpus.subset(user for user in corpus.posts if corpus.labels[user])
    alerts = [
        (decision.user, state.kept)
        for decision, state in replay_states(positives, [detector], cache=DEFAULT_CACHE)
        if decision.alert_seq == decision.seq
    ]
    sets = [
        vectors_of(model, [corpus.posts[user][seq - 1].content for seq in kept])
        for user, kept in alerts
    ]

    def onsets(attributions: list[np.ndarray]) -> str:
        found = zip(alerts, attributions, strict=True)
        hits = sum(
            kept[shares.argmax()] == int(facts[user]["onset"]) for (user, kept), shares in found
        )
        return f"{hits} of {len(alerts)} ({hits / len(alerts):.0%})"

    centre = model.network.centre
    for name, baseline in {
        "mean post": centre,
        "zeros": torch.zeros_like(centre),
        "a full stop": centre.new_tensor(read(model, ["."])[0]),
    }.items():
        start = baseline.half().cpu().numpy()
        baseline_logits = model.logits([[start] * len(posts) for posts in sets])
        differences = model.logits(sets) - baseline_logits
        shares = attribute(model, sets, steps=16, baseline=baseline)
        gaps = np.abs(differences - [each.sum() for each in shares])
        whole = np.mean(gaps <= [tolerance(each) for each in differences])
        row(detector.name, name, f"{baseline_logits.mean():.1f}", f"{whole:.0%}", onsets(shares))
    row(
        detector.name,
        "as served",
        "",
        "",
        onsets([np.array(explain(model, posts).attributions) for posts in sets]),
    )


def against_whole_history(corpus: Corpus, detector: Detector) -> None:
    """The streaming `ig` set at a history's end, against the K most attributed of all its posts."""
    model, streaming = detector.model, replace(detector, selection=MostAttributed())
    longer = (user for user, posts in corpus.posts.items() if len(posts) > 1.25 * model.config.k)
    corpus = corpus.subset(islice(longer, 100))
    last = {
        decision.user: state
        for decision, state in replay_states(corpus, [streaming], cache=DEFAULT_CACHE)
    }
    overlaps, differences, agreements = [], [], []
    for user, state in last.items():
        vectors = vectors_of(model, [post.content for post in corpus.posts[user]], screens=False)
        [shares] = attribute(model, [vectors], steps=16)
        best = np.argsort(-shares)[: model.config.k]
        score = float(torch.tensor(model.logits([[vectors[i] for i in best]])).sigmoid())
        level = model.config.thresholds["ig"]
        overlaps.append(len(set(best + 1).intersection(state.kept)) / model.config.k)
        differences.append(abs(score - state.score))
        agreements.append((score >= level) == (state.score >= level))
    print(
        f"{detector.name}, ig on {len(last)} histories: {np.mean(overlaps):.0%} of posts are the "
        f"same, scores differ by {np.mean(differences):.3f} on average, and "
        f"{sum(agreements)} fall on the same side of the threshold."
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", choices=("valid", "test"), default="test")
    arguments.add_argument("--detector", default="{condition}", help="{condition} is filled in")
    options = arguments.parse_args()
    row("detector", "baseline", "its logit", "add up in 16 steps", "top post is the onset")
    for condition in CONDITIONS:
        [detector] = load_detectors([options.detector.format(condition=condition)])
        at_alerts(options.data, condition, options.split, detector)
        against_whole_history(options.data.corpus(condition, options.split), detector)


if __name__ == "__main__":
    main()
