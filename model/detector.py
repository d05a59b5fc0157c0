"""A detector: a model, a selection and an alert policy, under a name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from earlyrisk.model.device import Device
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import SettingError
from earlyrisk.model.model import Model
from earlyrisk.model.policy import Policy, Threshold
from earlyrisk.model.selection import SELECTIONS, Selection
from earlyrisk.model.spec import Spec, refuse_duplicates


@dataclass(frozen=True)
class Detector:
    name: str
    model: Model
    selection: Selection
    policy: Policy

    @classmethod
    def from_spec(cls, spec: Spec, model: Model) -> "Detector":
        selection = spec.selection or model.config.default_selection
        if selection not in SELECTIONS:
            raise SettingError(f"Unknown selection {selection!r}; use {', '.join(SELECTIONS)}.")
        level = model.config.thresholds.get(selection) if spec.threshold is None else spec.threshold
        if level is None:
            raise SettingError(f"{spec.model} has no threshold for {selection}; add ,threshold=T.")
        return cls(spec.name, model, SELECTIONS[selection], Threshold(level, spec.consecutive))


def load_detectors(specs: Iterable[str], *, device: Device | None = None) -> list[Detector]:
    """Load detectors from their written form. They share models and encoders where they can."""
    parsed = [Spec.parse(text) for text in specs]
    refuse_duplicates(spec.name for spec in parsed)
    encoders: dict[str, Encoder] = {}

    @cache
    def load_encoder(name: str) -> Encoder:
        encoder = Encoder(name, device)
        return encoders.setdefault(encoder.fingerprint, encoder)

    load_model = cache(lambda folder: Model.load(folder, load_encoder))
    return [Detector.from_spec(spec, load_model(spec.folder)) for spec in parsed]


def encoders_of(detectors: Iterable[Detector]) -> dict[str, Encoder]:
    """The distinct encoders, by fingerprint: a post is embedded once for each."""
    return {detector.model.encoder.fingerprint: detector.model.encoder for detector in detectors}
