"""A detector: a model, a selection and an alert policy, under a name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from earlyrisk.model.device import Device
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import SettingError
from earlyrisk.model.model import Model
from earlyrisk.model.policy import Policy, Threshold
from earlyrisk.model.selection import Screened, Selection, selections_for
from earlyrisk.model.spec import Spec, refuse_duplicates


@dataclass(frozen=True)
class Detector:
    name: str
    model: Model
    selection: Selection
    policy: Policy

    @property
    def screens(self) -> bool:
        """Whether posts that the model's screen turns away are kept from the encoder."""
        return isinstance(self.selection, Screened) and self.model.screen is not None

    @classmethod
    def from_spec(cls, spec: Spec, model: Model) -> "Detector":
        config, selections = model.config, selections_for(model)
        name = spec.selection or config.default_selection
        if name not in selections:
            raise SettingError(
                f"{spec.model} has no selection {name!r}; use {', '.join(selections)}."
            )
        if spec.threshold is not None:
            policy = Threshold(spec.threshold, spec.consecutive)
        elif name in config.thresholds:
            policy = Threshold(config.thresholds[name], spec.consecutive, config.rises.get(name, 0))
        else:
            raise SettingError(f"{spec.model} has no threshold for {name}; add ,threshold=T.")
        return cls(spec.name, model, selections[name], policy)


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
