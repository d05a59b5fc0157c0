"""The frozen sentence encoder: text to vectors, in windows so that no text is cut off."""

import math
from collections.abc import Sequence
from pathlib import Path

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
from earlyrisk.model.vectors import Vectors

LONGEST_WINDOW = 512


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
        self._frame = len(self._splitter.encode(self._prompt or ""))
        self._room = int(min(self.module.max_seq_length or math.inf, LONGEST_WINDOW)) - self._frame

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        """Each text's vectors. Texts of like length share a pass, so that little is padding."""
        distinct = [text for text in dict.fromkeys(texts) if text.strip()]
        split = [self.windows(text) for text in distinct]
        windows = [window for post in split for window in post]
        rows = np.empty((len(windows), self.dimension), np.float16)
        for group in passes([tokens for _, tokens in windows], self.device.batch_tokens):
            with torch.inference_mode():
                vectors = self.forward([windows[position][0] for position in group])
                rows[group] = vectors.half().cpu().numpy()
        if not np.isfinite(rows).all():
            raise ModelError(f"{self.name} overflows on {self.device}; use --precision fp32.")
        ends = np.cumsum([len(post) for post in split])
        found = dict(zip(distinct, np.split(rows, ends), strict=False))
        return [found.get(text, rows[:0]) for text in texts]

    def windows(self, text: str) -> list[tuple[str, int]]:
        """Overlapping pieces of equal length that cover the text, with their token counts."""
        tokens = self._splitter.encode(text, add_special_tokens=False)
        if len(tokens) <= self._room:
            return [(text, len(tokens) + self._frame)]
        pause()
        # A piece cut inside a word may grow by a few tokens, hence the slack.
        overlap, longest = self._room // 16, self._room - self._room // 32
        count = math.ceil((len(tokens) - overlap) / (longest - overlap))
        size = math.ceil((len(tokens) - overlap) / count) + overlap
        offsets = tokens.offsets
        starts = np.linspace(0, len(tokens) - size, count).round().astype(int)
        return [
            (text[offsets[start][0] : offsets[start + size - 1][1]], size + self._frame)
            for start in starts
        ]

    def forward(self, windows: list[str]) -> torch.Tensor:
        """One pass: (windows, dimension)."""
        features = batch_to_device(self.module.preprocess(windows, self._prompt), self.device.place)
        vectors: torch.Tensor = self.module(features)["sentence_embedding"]
        return vectors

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
