"""From texts to the vectors that a set transformer reads. The server and `replay` both ask here."""

from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from earlyrisk.model.detector import Detector
from earlyrisk.model.embedding import encode_cached
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.model import Model
from earlyrisk.model.pacing import passes
from earlyrisk.model.passages import Passages
from earlyrisk.model.screen import Glance
from earlyrisk.model.vectors import Vector, Vectors, post_vector

_GLANCE_CHARS = 60_000
# Encoded in place of a post that was turned away but must have a vector, such as a user's first.
_NOTHING = "."


class Wanted(NamedTuple):
    model: Model
    texts: Sequence[str]
    screens: bool


class Reading:
    """One batch's texts under some models. Nothing is hashed or encoded twice."""

    def __init__(self, models: Iterable[Model], cache: Path | None = None) -> None:
        self._screens = {model.reads_as: model.screen for model in models if model.screen}
        self._glances: dict[str, dict[str, Glance]] = {name: {} for name in self._screens}
        self._windows: dict[Encoder, dict[str, Vectors]] = {}
        self._cache = cache

    def dull(self, detector: Detector, texts: Sequence[str]) -> set[str]:
        """The texts that a detector's screen turns away. Only `screened` turns any away."""
        if not detector.screens:
            return set()
        glances = self._glance(detector.model, texts)
        return {text for text in texts if not _passes(detector.model, glances[text])}

    def vectors(self, wanted: Sequence[Wanted]) -> list[list[Vector]]:
        """For each model, a vector for each of its texts, none of which may be blank."""
        glanced = [self._glance(model, texts) for model, texts, _ in wanted]
        excerpts = [
            [_excerpt(model, glances[text], screens) for text in texts] if model.screen else texts
            for (model, texts, screens), glances in zip(wanted, glanced, strict=True)
        ]
        by_encoder: dict[Encoder, list[str]] = {}
        for (model, *_), own in zip(wanted, excerpts, strict=True):
            by_encoder.setdefault(model.encoder, []).extend(own)
        for encoder, own in by_encoder.items():
            known = self._windows.setdefault(encoder, {})
            if missing := [text for text in dict.fromkeys(own) if text not in known]:
                known.update(
                    zip(missing, encode_cached(encoder, missing, self._cache), strict=True)
                )
        return [
            [
                post_vector(self._windows[model.encoder][part], glances.get(text))
                for text, part in zip(texts, own, strict=True)
            ]
            for (model, texts, _), glances, own in zip(wanted, glanced, excerpts, strict=True)
        ]

    def _glance(self, model: Model, texts: Sequence[str]) -> Mapping[str, Glance]:
        """Every screen takes its glance at once, since they share the passages."""
        if not model.screen:
            return {}
        known = self._glances[model.reads_as]
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        for group in passes([len(text) for text in missing], _GLANCE_CHARS, padded=False):
            passages = Passages([missing[position] for position in group])
            for name, screen in self._screens.items():
                self._glances[name].update(zip(passages.posts, screen(passages), strict=True))
        return known


def _passes(model: Model, glance: Glance) -> bool:
    return model.config.screen_level is None or glance.logit >= model.config.screen_level


def _excerpt(model: Model, glance: Glance, screens: bool) -> str:
    return glance.excerpt if not screens or _passes(model, glance) else _NOTHING


def read(
    model: Model, texts: Sequence[str], *, screens: bool = True, cache: Path | None = None
) -> list[Vector]:
    """Each text as the model's set transformer gets it. Without `screens`, all are encoded."""
    return Reading([model], cache).vectors([Wanted(model, texts, screens)])[0]


def skipped(texts: Mapping[int, str], dull: Container[str], *, has_set: bool) -> set[int]:
    """Of one user's new posts, by `seq`, those that are not to be read.

    Their first post with text always enters the set, so that everyone who has written has a score.
    """
    with_text = [seq for seq, text in texts.items() if text]
    return {seq for seq in with_text[0 if has_set else 1 :] if texts[seq] in dull}
