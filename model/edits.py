"""Whether an edit makes fresh evidence of a spent post."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from scipy.special import expit

from earlyrisk.model.detector import Detector
from earlyrisk.model.reading import read

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TAG = re.compile(r"</?[a-z][^<>]{0,200}>", re.IGNORECASE)
_MOST_COMPARED = 200
"""Sentences. With more that are new, the post has been written anew."""

Words = tuple[str, ...]


def is_fresh(detector: Detector, old: str, new: str) -> bool:
    """Only if it brings risk that was not there: to the whole post, or in one of its sentences."""
    if respelled(_words(old), _words(new)):
        return False
    was, now = _risky(detector, [old, new])
    before = _sentences(old)
    changed = {words: text for words, text in _sentences(new).items() if words not in before}
    if (now and not was) or len(changed) > _MOST_COMPARED:
        return now
    vocabularies = {words: set(words) for words in before}
    pairs = [(_source(words, vocabularies), words) for words in changed]
    pairs = [(source, words) for source, words in pairs if not respelled(source, words)]
    known = _risky(detector, [before.get(source, "") for source, _ in pairs])
    # Of a sentence that was risky already, only the added words are news.
    news = [
        _added(source, words) if risky else changed[words]
        for (source, words), risky in zip(pairs, known, strict=True)
    ]
    return any(_risky(detector, [*news, " ".join(news).strip()]))


def respelled(old: Words, new: Words) -> bool:
    """Whether they differ by typing errors at most."""
    return len(old) == len(new) and all(map(_alike, old, new))


def _alike(one: str, other: str) -> bool:
    if one == other:
        return True
    # A short word is too easily another, and so is a word with "nt" after it.
    comparable = min(len(one), len(other)) >= 4 and max(len(one), len(other)) <= 30
    negated = one.endswith("nt") != other.endswith("nt")
    return comparable and not negated and SequenceMatcher(None, one, other).ratio() >= 0.75


def _words(text: str) -> Words:
    return tuple(re.findall(r"\w+", re.sub("['\u2019]", "", _TAG.sub(" ", text).casefold())))


def _sentences(text: str) -> dict[Words, str]:
    parts = _SENTENCE_END.split(_TAG.sub(" ", text))
    return {words: part.strip() for part in parts if (words := _words(part))}


def _source(words: Words, vocabularies: dict[Words, set[str]]) -> Words:
    """The old sentence that shares most of these words, if half of either's are shared."""
    own = set(words)
    best = max(vocabularies, key=lambda old: len(own & vocabularies[old]), default=())
    return best if 2 * len(own.intersection(best)) >= min(len(own), len(set(best))) else ()


def _added(source: Words, words: Words) -> str:
    """From the first new word to the last. One or two such words say nothing by themselves."""
    known = set(source)
    new = [place for place, word in enumerate(words) if word not in known]
    return " ".join(words[new[0] : new[-1] + 1]) if len(new) > 2 else ""


def _risky(detector: Detector, texts: Sequence[str]) -> list[bool]:
    """Whether each would alert as a user's only post."""
    written = [text for text in texts if text]
    vectors = read(detector.model, written, screens=detector.screens)
    scores = expit(detector.model.logits([[vector] for vector in vectors]))
    found = dict(zip(written, scores >= detector.policy.threshold(1), strict=True))
    return [bool(found.get(text)) for text in texts]
