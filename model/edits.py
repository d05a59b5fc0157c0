"""Whether an edit makes fresh evidence of a spent post."""

import re

from earlyrisk.model.detector import Detector
from earlyrisk.model.reading import read
from earlyrisk.model.state import State

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def is_fresh(detector: Detector, old: str, new: str) -> bool:
    """Not if the post was risky already, and what was added to it is not risky by itself."""
    return not _risky(detector, old) or _risky(detector, added(old, new))


def added(old: str, new: str) -> str:
    """The sentences that have three or more new pairs of words. A mended word makes only two."""
    known = _pairs(old).union(*map(_pairs, _SENTENCE_END.split(old)))
    return " ".join(each for each in _SENTENCE_END.split(new) if len(_pairs(each) - known) > 2)


def _pairs(text: str) -> set[tuple[str, str]]:
    words = re.findall(r"\w+", re.sub("['\u2019]", "", text.casefold()))
    return set(zip(["", *words], [*words, ""], strict=True))


def _risky(detector: Detector, text: str) -> bool:
    if not text:
        return False
    [logit] = detector.model.logits([read(detector.model, [text], screens=detector.screens)])
    return State(logit=logit).score >= detector.policy.threshold(1)
