"""Back-translation: paraphrases made by translating a text into a pivot language and back."""

import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from earlyrisk.model.cache import cached
from earlyrisk.model.device import Device
from earlyrisk.model.errors import SettingError
from earlyrisk.model.progress import progress
from earlyrisk.model.training.translator import DEFAULT_TRANSLATOR, Translator

log = logging.getLogger(__name__)

Paraphrase = Callable[[Sequence[str]], list[list[str]]]
_CHUNK = 128


@dataclass(frozen=True)
class Augmentation:
    k: int = 0
    """Paraphrases of each text. Each comes through another pivot."""
    translator: str = DEFAULT_TRANSLATOR
    pivots: tuple[str, ...] = ()
    """With none, the translator's own: the paper's ten or, for T5, the three that it knows."""

    def changed(
        self, k: int | None, translator: str | None, pivots: Sequence[str] | None
    ) -> "Augmentation":
        """With what a user gave. A translator or a pivot alone asks for one paraphrase."""
        if k is None:
            k = self.k or int(bool(translator or pivots))
        chosen = tuple(name for given in pivots or () for name in given.split(","))
        return replace(self, k=k, translator=translator or self.translator, pivots=chosen)

    def paraphraser(self, device: Device, cache: Path | None, seed: int) -> Paraphrase:
        translator = Translator(self.translator, device)
        pivots = translator.languages(self.pivots)
        if self.k > len(pivots):
            raise SettingError(f"k is {self.k}, but {len(pivots)} pivots give only so many.")
        return partial(_paraphrases, translator, pivots, self.k, cache, seed)


def _paraphrases(
    translator: Translator,
    pivots: Sequence[str],
    k: int,
    cache: Path | None,
    seed: int,
    texts: Sequence[str],
) -> list[list[str]]:
    """Each text tries the pivots in an order of its own, until it has k sound paraphrases.

    That is a random draw from its whole pool, with only as much translated as the draw needs.
    """
    found: dict[str, list[str]] = {text: [] for text in texts}
    orders = {
        text: np.random.default_rng([seed, zlib.crc32(text.encode())]).permutation(len(pivots))
        for text in found
    }
    with progress("Translating", k * len(found)) as advance:
        for turn in range(len(pivots)):
            waiting = defaultdict(list)
            for text, own in found.items():
                if len(own) < k and _words(text):
                    waiting[pivots[orders[text][turn]]].append(text)
            for pivot, own in waiting.items():
                for chunk in (own[at : at + _CHUNK] for at in range(0, len(own), _CHUNK)):
                    for text, made in zip(
                        chunk, _pool(translator, pivot, chunk, cache), strict=True
                    ):
                        if is_sound(made, text, found[text]):
                            found[text].append(made)
                            advance(1)
    made_in_all = sum(map(len, found.values()))
    log.info("%d sound paraphrases of %d texts, for k = %d.", made_in_all, len(found), k)
    return [found[text] for text in texts]


def _pool(translator: Translator, pivot: str, texts: list[str], cache: Path | None) -> list[str]:
    def translate(missing: list[str]) -> list[bytes]:
        return [text.encode() for text in translator.there_and_back(missing, pivot)]

    name = f"paraphrases-{translator.fingerprint}-{pivot}"
    return [
        each.decode()
        for each in (cached(cache, name, texts, translate) if cache else translate(texts))
    ]


def is_sound(paraphrase: str, source: str, others: Sequence[str] = ()) -> bool:
    """Not empty, not a copy, and not cut short, run on, looping or left in another language."""
    words, original = _words(paraphrase), _words(source)
    if not words or words in map(_words, (source, *others)):
        return False
    known = set(original)
    return (
        0.6 * len(original) <= len(words) <= 1.5 * len(original) + 3
        and _variety(words) >= 0.8 * _variety(original)
        and sum(word in known for word in words) >= 0.3 * len(words)
    )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _variety(words: Sequence[str]) -> float:
    """The share of its word pairs that are distinct."""
    pairs = list(zip(["", *words], words, strict=False))
    return len(set(pairs)) / len(pairs)
