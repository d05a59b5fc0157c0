"""The store keeps the set transformer of each model that wrote to it, with no encoder or screen.

So any decision can be explained, and any set pruned, after its model is gone.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.device import Device
from earlyrisk.model.model import Model
from earlyrisk.model.scorer import Scorer, scorer_weights
from earlyrisk.service.engine import records
from earlyrisk.service.errors import ConflictError, UnavailableError
from earlyrisk.service.stores.contract import Commit, Store, UserKey

_FIELD = "scorer"


class _Stored(msgspec.Struct):
    architecture: Architecture
    reads_as: str
    weights: bytes


class Archived(NamedTuple):
    scorer: Scorer
    reads_as: str


class Archive:
    def __init__(self, store: Store, device: Device, served: Iterable[Model] = ()) -> None:
        self._store, self._device = store, device
        self._served = {model.fingerprint: model for model in served}
        self._unsaved = list(self._served.values())
        self._load = lru_cache(maxsize=8)(self._read)

    def save(self) -> None:
        """Each served model, once. A full store must still serve, so that is tried again later."""
        with suppress(UnavailableError):
            while self._unsaved:
                model = self._unsaved[-1]
                key = UserKey(records.MODELS, model.fingerprint)
                if not self._store.read([(key, [])])[0].version:
                    weights = scorer_weights(model.weights)
                    stored = _Stored(model.config.architecture, model.reads_as, weights)
                    self._store.commit([Commit(key, "", {_FIELD: records.encode(stored)})])
                self._unsaved.pop()

    def __getitem__(self, fingerprint: str) -> Archived:
        if model := self._served.get(fingerprint):
            return Archived(model, model.reads_as)
        return self._load(fingerprint)

    def _read(self, fingerprint: str) -> Archived:
        [record] = self._store.read([(UserKey(records.MODELS, fingerprint), [_FIELD])])
        if not record.version:
            raise ConflictError(
                f"The store has lost model {fingerprint}. Serve it again once, under any name."
            )
        stored = msgspec.msgpack.decode(record.fields[_FIELD], type=_Stored)
        return Archived(Scorer(stored.architecture, stored.weights, self._device), stored.reads_as)
