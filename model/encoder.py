"""The frozen sentence encoder: text to vectors, in windows so that no text is cut off."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from tokenizers import Tokenizer
from transformers.utils import logging as transformers_logging

from earlyrisk.model import hub
from earlyrisk.model.config import SHIPPED_ENCODER
from earlyrisk.model.device import Device
from earlyrisk.model.errors import ModelError
from earlyrisk.model.pacing import passes, pause
from earlyrisk.model.packed import PackedBert
from earlyrisk.model.vectors import Vectors

LONGEST_WINDOW = 512
_PROBES = ["Café or TEA? I can't say.", "Rain"]


class Window(NamedTuple):
    text: str
    ids: list[int]


class Encoder:
    """Any sentence-transformers model, by hub name or folder. Use it from one thread at a time.

    A plain transformer, such as roberta-base, is mean-pooled.
    """

    def __init__(self, name: str, device: Device | None = None) -> None:
        self.name = name
        self.device = device or Device.choose()
        self.folder = hub.locate(name)
        self.from_hub = name != SHIPPED_ENCODER and self.folder != Path(name)
        self.fingerprint = hub.fingerprint(self.folder)
        self.module = self._load().to(self.device.dtype).eval().requires_grad_(False)
        self._prompt = self.module.prompts.get(self.module.default_prompt_name or "") or None
        self.dimension = int(self.module.get_embedding_dimension() or 0)
        tokenizer = getattr(self.module.tokenizer, "backend_tokenizer", self.module.tokenizer)
        self._splitter = Tokenizer.from_str(tokenizer.to_str())
        self._splitter.no_truncation()
        self._splitter.no_padding()
        frame = len(self._window("").ids)
        self._longest = int(min(self.module.max_seq_length or math.inf, LONGEST_WINDOW))
        self._room = self._longest - frame

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        """Each text's vectors. Windows of like length share a pass."""
        distinct = [text for text in dict.fromkeys(texts) if text.strip()]
        split = [self.windows(text) for text in distinct]
        windows = [window for post in split for window in post]
        rows = np.empty((len(windows), self.dimension), np.float16)
        lengths = [len(window.ids) for window in windows]
        for group in passes(lengths, self.device.batch_tokens, padded=self._packed is None):
            rows[group] = self.forward([windows[position] for position in group])
        if not np.isfinite(rows).all():
            raise ModelError(f"{self.name} overflows on {self.device}; use --precision fp32.")
        ends = np.cumsum([len(post) for post in split])
        found = dict(zip(distinct, np.split(rows, ends), strict=False))
        return [found.get(text, rows[:0]) for text in texts]

    def windows(self, text: str) -> list[Window]:
        """Overlapping pieces of equal length that cover the text."""
        if len((whole := self._window(text)).ids) <= self._longest:
            return [whole]
        pause()
        offsets = self._splitter.encode(text, add_special_tokens=False).offsets
        # A piece cut inside a word may grow by a few tokens, hence the slack.
        overlap, longest = self._room // 16, self._room - self._room // 32
        count = math.ceil((len(offsets) - overlap) / (longest - overlap))
        size = math.ceil((len(offsets) - overlap) / count) + overlap
        starts = np.linspace(0, len(offsets) - size, count).round().astype(int)
        pieces = [self._window(text[offsets[at][0] : offsets[at + size - 1][1]]) for at in starts]
        return [Window(piece, ids[:-1][: self._longest - 1] + ids[-1:]) for piece, ids in pieces]

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Each whole text's tokens, however many."""
        found: dict[int, list[int]] = {}
        for group in passes([len(text) for text in texts], 100_000, padded=False):
            encoded = self._splitter.encode_batch_fast([texts[position] for position in group])
            found.update(zip(group, (each.ids for each in encoded), strict=True))
        return [found[position] for position in range(len(texts))]

    @cached_property
    def words(self) -> torch.Tensor:
        """The vectors that tokens start from: (vocabulary, dimension)."""
        tables = (torch.nn.Embedding, torch.nn.EmbeddingBag)
        return next(each.weight for each in self.module.modules() if isinstance(each, tables))

    @torch.inference_mode()
    def forward(self, windows: Sequence[Window]) -> Vectors:
        """One pass: (windows, dimension)."""
        if self._packed:
            vectors = self._packed([window.ids for window in windows])
        else:
            vectors = self.plainly([window.text for window in windows])
        return vectors.half().cpu().numpy()

    def plainly(self, texts: list[str]) -> torch.Tensor:
        """One pass of sentence-transformers' own code, which has gradients."""
        features = batch_to_device(self.module.preprocess(texts, self._prompt), self.device.place)
        vectors: torch.Tensor = self.module(features)["sentence_embedding"]
        return vectors

    @cached_property
    @torch.inference_mode()
    def _packed(self) -> PackedBert | None:
        """The fast path, if it gives this model's own vectors."""
        if self._prompt or not PackedBert.suits(self.module):
            return None
        packed = PackedBert(self.module)
        ours = packed([self._window(text).ids for text in _PROBES])
        agreement = torch.cosine_similarity(ours.float(), self.plainly(_PROBES).float())
        return packed if agreement.min() > 0.998 else None

    def _window(self, text: str) -> Window:
        return Window(text, self._splitter.encode((self._prompt or "") + text).ids)

    def _load(self) -> SentenceTransformer:
        transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        transformers_logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        try:
            return SentenceTransformer(
                str(self.folder),
                device=str(self.device.place),
                local_files_only=True,
                model_kwargs={"use_safetensors": True, "dtype": self.device.dtype},
            )
        except Exception as error:  # Each library below raises errors of its own.
            raise ModelError(f"{self.name} does not load as a sentence encoder: {error}") from error
