"""eRisk's ranking-based measures: how near the top the positives are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RANKED_AFTER = (1, 100, 500, 1000)


@dataclass(frozen=True)
class RankingMeasures:
    """NDCG is None when no subject is positive."""

    p_at_10: float
    ndcg_at_10: float | None
    ndcg_at_100: float | None


def measure_ranking(scores: NDArray[np.float64], labels: NDArray[np.int64]) -> RankingMeasures:
    """Rank by score, highest first. Each measure is its mean over every order of tied subjects.

    Any single order would let something other than the score count: file order, or names, which
    in some corpora give the label away.
    """
    _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    gains = np.repeat(np.bincount(tie, weights=labels) / sizes, sizes)
    ideal = np.sort(labels)[::-1]
    # eRisk's discount, unlike scikit-learn's, gives ranks 1 and 2 the same weight.
    weights = 1 / np.log2(np.maximum(np.arange(1, len(gains) + 1), 2))

    def ndcg(depth: int) -> float | None:
        best = (ideal * weights)[:depth].sum()
        return float((gains * weights)[:depth].sum() / best) if best else None

    return RankingMeasures(float(gains[:10].sum() / 10), ndcg(10), ndcg(100))
