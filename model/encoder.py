"""The frozen sentence encoder: text to vectors, in windows so that no text is cut off."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from earlyrisk.model import hub
from earlyrisk.model.device import Device
from earlyrisk.model.errors import ModelError
from earlyrisk.model.names import SHIPPED_ENCODER
from earlyrisk.model.pacing import passes
from earlyrisk.model.packed import PROBES, PackedBert
from earlyrisk.model.vectors import Vectors
from earlyrisk.model.windows import Splitter, Window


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
        longest = self.module.max_seq_length or math.inf
        self.windows = Splitter(self.module.tokenizer, longest, self._prompt or "")

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        """Each text's vectors. Windows of like length share a pass."""
        distinct = [text for text in dict.fromkeys(texts) if text.strip()]
        split = self.windows(distinct)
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
        first, *pooling = self.module
        bert = getattr(first, "auto_model", None)
        if self._prompt or not PackedBert.suits(bert):
            return None

        def pool(tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            features = {"token_embeddings": tokens, "attention_mask": mask}
            for module in pooling:
                features = module(features)
            return features["sentence_embedding"]

        packed = PackedBert(bert, pool)
        ours = packed([own[0].ids for own in self.windows(PROBES)])
        agreement = torch.cosine_similarity(ours.float(), self.plainly(PROBES).float())
        return packed if agreement.min() > 0.998 else None

    def _load(self) -> SentenceTransformer:
        hub.quieten()
        options = {"use_safetensors": True, "dtype": self.device.dtype} | hub.NO_CODE
        try:
            with hub.no_pickles():
                return SentenceTransformer(
                    str(self.folder),
                    device=str(self.device.place),
                    local_files_only=True,
                    trust_remote_code=False,
                    model_kwargs=options,
                )
        except Exception as error:  # Each library below raises errors of its own.
            raise ModelError(f"{self.name} does not load as a sentence encoder: {error}") from error
