"""Try your own selection and alert policy: python own_selection.py CORPUS MODEL"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from earlyrisk.model.api import Model, PostSet, evaluate, load_detectors, read_corpus, replay


class FirstAndLatest:
    """Keep a user's first post for good, and their latest beside it."""

    name = "first-and-latest"

    def keep(self, model: Model, candidates: Sequence[PostSet]) -> list[list[int]]:
        return [[0, *range(1, len(posts))[1 - model.config.k :]] for posts in candidates]


@dataclass(frozen=True)
class TwoOfThree:
    """Alert when two of the last three scores are high."""

    level: float
    memory: int = 3

    def threshold(self, seq: int) -> float:
        return self.level

    def alerts(self, seq: int, scores: Sequence[float]) -> bool:
        return sum(score >= self.level for score in scores) >= 2


corpus = read_corpus(sys.argv[1])
[stock] = load_detectors([sys.argv[2]])
policy = TwoOfThree(stock.policy.threshold(1))
mine = replace(stock, name="mine", selection=FirstAndLatest(), policy=policy)

decisions = list(replay(corpus, [stock, mine]))  # Each post is embedded once.
for name in (stock.name, mine.name):
    measures = evaluate([each for each in decisions if each.detector == name], corpus.labels)
    print(f"{name}: F1 {measures.f1:.2f}, median delay {measures.latency_tp}")
