"""A trained classifier, as it is served: texts in, labels and scores out."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from earlyrisk.model import hub
from earlyrisk.model.decision import Classification
from earlyrisk.model.device import Device
from earlyrisk.model.errors import ModelError
from earlyrisk.model.files import digest
from earlyrisk.model.pacing import passes
from earlyrisk.model.packed import PROBES, PackedBert
from earlyrisk.model.posts import folder
from earlyrisk.model.posts.folder import Settings
from earlyrisk.model.progress import progress
from earlyrisk.model.windows import LONGEST_WINDOW, Splitter, Window

_CHUNK = 2_048


class Classifier:
    """Use it from one thread at a time. It takes over the network that it is given."""

    def __init__(
        self,
        network: Any,
        tokenizer: Any,
        settings: Settings,
        device: Device,
        fingerprint: str = "",
    ) -> None:
        self.settings, self.device, self.fingerprint = settings, device, fingerprint
        self._network, self._tokenizer = network.eval().requires_grad_(False), tokenizer
        self._split = Splitter(tokenizer, longest_input(network, tokenizer))
        # The last layer stays in fp32, or scores would fall into ties.
        head = head_of(network)
        exact = {name: value.clone() for name, value in head.state_dict().items()}
        network.to(device.place, device.dtype)
        head.float().load_state_dict(exact)
        head.register_forward_pre_hook(lambda _, inputs: inputs[0].float())

    @classmethod
    def load(cls, path: Path | str, device: Device | None = None) -> "Classifier":
        settings = Settings.read(path := Path(path))
        served = settings.model_dump(include={"clean", "max_chars"})
        fingerprint = digest(hub.fingerprint(path), served)
        return cls(*folder.load(path), settings, device or Device.choose(), fingerprint)

    def predict(self, texts: Sequence[str]) -> list[Classification]:
        """With a progress bar. A post with no text scores 0."""
        found: list[Classification] = []
        with progress("Classifying", len(texts)) as advance:
            for start in range(0, len(texts), _CHUNK):
                found += (chunk := self(texts[start : start + _CHUNK]))
                advance(len(chunk))
        return found

    def __call__(self, texts: Sequence[str]) -> list[Classification]:
        scores = expit(self.logits(texts)).tolist()
        return [Classification(1 if score >= 0.5 else 0, score) for score in scores]

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A post too long for the network has the logit of its highest window."""
        prepared = [self.settings.prepared(text) for text in texts]
        distinct = [text for text in dict.fromkeys(prepared) if text]
        owned = [(n, window) for n, own in enumerate(self._split(distinct)) for window in own]
        lengths, best = [len(window.ids) for _, window in owned], np.full(len(distinct), -np.inf)
        for group in passes(lengths, self.device.batch_tokens, padded=self._packed is None):
            owners, windows = zip(*(owned[position] for position in group), strict=True)
            pairs = self._forward(windows, self._packed)  # (windows, 2)
            if not np.isfinite(pairs).all():
                raise ModelError(
                    f"The classifier overflows on {self.device}; use --precision fp32."
                )
            np.maximum.at(best, list(owners), pairs[:, 1] - pairs[:, 0])
        found = dict(zip(distinct, best, strict=True))
        return np.array([found.get(text, -np.inf) for text in prepared])

    @torch.inference_mode()
    def _forward(self, windows: Sequence[Window], packed: PackedBert | None) -> NDArray[np.float32]:
        if packed:
            return packed([window.ids for window in windows]).cpu().numpy()
        texts = [window.text for window in windows]
        inputs = tokenized(self._tokenizer, texts, self._split.longest).to(self.device.place)
        pairs: NDArray[np.float32] = self._network(**inputs).logits.cpu().numpy()
        return pairs

    @cached_property
    @torch.inference_mode()
    def _packed(self) -> PackedBert | None:
        """The fast path, if it gives this network's own logits."""
        bert, head = self._network.base_model, getattr(self._network, "classifier", None)
        if head is None or not PackedBert.suits(bert):
            return None

        def classify(tokens: Tensor, _: Tensor) -> Tensor:
            pairs: Tensor = head(bert.pooler(tokens) if bert.pooler else tokens)
            return pairs

        packed, probes = PackedBert(bert, classify), [own[0] for own in self._split(PROBES)]
        same = np.allclose(self._forward(probes, packed), self._forward(probes, None), 0.05, 0.1)
        return packed if same else None


def head_of(network: nn.Module) -> nn.Linear:
    """The layer that gives the two logits."""
    layers = [each for each in network.modules() if isinstance(each, nn.Linear)]
    return [each for each in layers if each.out_features == 2][-1]


def longest_input(network: Any, tokenizer: Any) -> int:
    """RoBERTa spends two of its positions on padding. XLNet has no limit, and says -1."""
    positions = getattr(network.config, "max_position_embeddings", -1)
    spent = 2 * ("roberta" in network.config.model_type)
    own = positions - spent if positions > 0 else LONGEST_WINDOW
    return int(min(own, tokenizer.model_max_length, LONGEST_WINDOW))


def tokenized(tokenizer: Any, texts: list[str], longest: int) -> Any:
    return tokenizer(texts, padding=True, truncation=True, max_length=longest, return_tensors="pt")
