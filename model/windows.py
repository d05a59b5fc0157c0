"""Tokenising texts into windows that fit a model, so that no text is cut off."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from earlyrisk.model.pacing import passes, pause

LONGEST_WINDOW = 512
_PASS_CHARS = 50_000


class Window(NamedTuple):
    text: str
    ids: list[int]


class Splitter:
    """It has a tokenizer of its own, since one that is shared cannot be borrowed twice."""

    def __init__(self, tokenizer: Any, longest: float, prompt: str = "") -> None:
        self._given, backend = tokenizer, getattr(tokenizer, "backend_tokenizer", tokenizer)
        self._tokenizer: Any = None  # It stays so for one written in Python, such as BERTweet's.
        if isinstance(backend, Tokenizer):
            self._tokenizer = Tokenizer.from_str(backend.to_str())
            self._tokenizer.no_truncation()
            self._tokenizer.no_padding()
        self._prompt = prompt
        self.longest = int(min(longest, LONGEST_WINDOW))
        self._room = self.longest - len(self._whole([""])[0].ids)

    def __call__(self, texts: Sequence[str]) -> list[list[Window]]:
        """For each text, overlapping pieces of equal length that cover it."""
        found: dict[int, list[Window]] = {}
        for group in passes([len(text) for text in texts], _PASS_CHARS, padded=False):
            for position, whole in zip(group, self._whole([texts[i] for i in group]), strict=True):
                fits = len(whole.ids) <= self.longest
                found[position] = [whole] if fits else self._pieces(whole.text)
        return [found[position] for position in range(len(texts))]

    def _pieces(self, text: str) -> list[Window]:
        pause()
        if self._tokenizer is None:  # With no offsets, the text is halved until it fits.
            half = len(text) // 2
            middle = max(text.rfind(" ", half // 2, half + 1), 0) or half
            return [window for own in self([text[:middle], text[middle:]]) for window in own]
        offsets = self._tokenizer.encode(text, add_special_tokens=False).offsets
        # A piece cut inside a word may grow by a few tokens, hence the slack.
        overlap, longest = self._room // 16, self._room - self._room // 32
        count = math.ceil((len(offsets) - overlap) / (longest - overlap))
        size = math.ceil((len(offsets) - overlap) / count) + overlap
        starts = np.linspace(0, len(offsets) - size, count).round().astype(int)
        pieces = self._whole([text[offsets[at][0] : offsets[at + size - 1][1]] for at in starts])
        return [Window(piece, ids[:-1][: self.longest - 1] + ids[-1:]) for piece, ids in pieces]

    def _whole(self, texts: list[str]) -> list[Window]:
        prompted = [self._prompt + text for text in texts]
        if self._tokenizer is None:
            return list(map(Window, texts, self._given(prompted)["input_ids"]))
        encoded = self._tokenizer.encode_batch_fast(prompted)
        return [Window(text, each.ids) for text, each in zip(texts, encoded, strict=True)]
