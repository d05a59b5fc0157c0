"""Cross-validation: every subject judged by a model that never saw them."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.model import Model
from earlyrisk.model.replay import replay
from earlyrisk.model.spec import Spec
from earlyrisk.model.training import subjects

log = logging.getLogger(__name__)


def out_of_fold(
    corpus: Corpus,
    folds: int,
    train_on: Callable[[Corpus, int], Model],
    *,
    seed: int = 0,
    cache: Path | None = None,
) -> Iterator[Decision]:
    """`train_on(rest, fold)` sees only the other folds, for its thresholds too."""
    parts = subjects.split(subjects.usable(corpus, "training"), folds, seed)
    for fold, (rest, held) in enumerate(parts, 1):
        log.info("Fold %d of %d.", fold, folds)
        detector = Detector.from_spec(Spec("out-of-fold", "the model"), train_on(rest, fold))
        yield from replay(held, [detector], cache=cache)
