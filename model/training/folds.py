"""Cross-validation: every subject judged by a model that never saw them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.model import Model
from earlyrisk.model.replay import replay
from earlyrisk.model.spec import Spec
from earlyrisk.model.training import subjects

log = logging.getLogger(__name__)


Fold = tuple[Corpus, Corpus]


def folds_of(corpus: Corpus, count: int, seed: int = 0) -> list[Fold]:
    """For each fold, the other subjects and its own. Too few are refused before any training."""
    corpus = subjects.usable(corpus, "training")
    subjects.require(corpus, max(4, count), f"cross-validation in {count} folds")
    return subjects.split(corpus, count, seed)


def out_of_fold(
    folds: Sequence[Fold], train_on: Callable[[Corpus, int], Model], cache: Path | None = None
) -> Iterator[Decision]:
    """`train_on(rest, number)` sees only the other folds, for its thresholds too."""
    for number, (rest, held) in enumerate(folds, 1):
        log.info("Fold %d of %d.", number, len(folds))
        detector = Detector.from_spec(Spec("out-of-fold", "the model"), train_on(rest, number))
        yield from replay(held, [detector], cache=cache)
