"""Fine-tuning an encoder to tell a writer's own trouble from talk about it. It is then frozen."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.device import Device
from earlyrisk.model.embedding import embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.files import private_folder
from earlyrisk.model.pacing import passes
from earlyrisk.model.progress import progress
from earlyrisk.model.training.examples import Example, doubting_loss
from earlyrisk.model.training.lessons import Lesson, Lessons, Task
from earlyrisk.model.training.loop import mixed_precision
from earlyrisk.model.tuning import for_fine_tuning
from earlyrisk.model.vectors import Vectors

log = logging.getLogger(__name__)

_ROUNDS = 4
_RATE, _HEAD_RATE = 1e-4, 2e-3
_PASS_TOKENS, _PASSES_PER_STEP = 1_024, 3
_HEAD_SCALE = 12  # Vectors have unit length, so the head's inputs would otherwise be tiny.
_ANCHOR_WEIGHT = 2.0
_NO_OPINION = Example("", 0)


def adapt(
    base: Encoder,
    tasks: Sequence[Task],
    out: Path,
    *,
    seed: int = 0,
    cache: Path | None = DEFAULT_CACHE,
) -> None:
    """Write to `out` a sentence-transformers folder: `base`, adapted to all tasks at once."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    lessons, student = Lessons(tasks, random), _Student(base, len(tasks))
    for number in range(_ROUNDS):
        log.info("Adapting the encoder, round %d of %d.", number + 1, _ROUNDS)
        planned = lessons.draw()
        windows = [own[0] for own in base.windows([lesson.text for lesson in planned])]
        anchored = [
            each.text for each, lesson in zip(windows, planned, strict=True) if lesson.anchored
        ]
        anchors = dict(zip(anchored, embed(base, anchored, cache=cache), strict=True))
        # Jitter mixes texts of about one length, which would otherwise come in runs of a kind.
        groups = list(
            passes([len(each.ids) + int(random.integers(3)) for each in windows], _PASS_TOKENS)
        )
        with progress("Adapting the encoder", len(groups)) as advance:
            for done, position in enumerate(random.permutation(len(groups)), 1):
                student.learn(
                    [replace(planned[i], text=windows[i].text) for i in groups[position]], anchors
                )
                if done % _PASSES_PER_STEP == 0 or done == len(groups):
                    student.step((number + done / (len(groups) + 1)) / _ROUNDS)
                advance(1)
    draft = private_folder(out.with_name(f".{out.name}"))  # `out` exists only once it is whole.
    student.save(draft)
    draft.rename(out)


class _Student:
    """A copy of the encoder in fp32, under a linear head for each task."""

    def __init__(self, base: Encoder, tasks: int) -> None:
        self._device = base.device
        self._encoder = Encoder(str(base.folder), Device(base.device.place, "fp32"))
        # Word vectors stay as they are: most words occur too seldom here to be moved soundly.
        self._moving = for_fine_tuning(self._encoder.module, embeddings=False)
        self._head = nn.Linear(base.dimension, tasks).to(base.device.place)
        parts = [{"params": self._moving}, {"params": list(self._head.parameters())}]
        self._optimiser = torch.optim.AdamW(parts, fused=True)

    def learn(self, batch: Sequence[Lesson], anchors: Mapping[str, Vectors]) -> None:
        with mixed_precision(self._device):
            vectors = self._encoder.plainly([lesson.text for lesson in batch]).float()
        loss = _label_loss(self._read(vectors), batch)
        if held := [row for row, lesson in enumerate(batch) if lesson.anchored]:
            before = vectors.new_tensor(np.array([anchors[batch[row].text][0] for row in held]))
            drift = 1 - functional.cosine_similarity(vectors[held], before)
            loss = loss + _ANCHOR_WEIGHT * drift.sum()
        torch.autograd.backward(loss / 32)

    def step(self, done: float) -> None:
        """The rate climbs for the first thirtieth of the run, and then falls to nothing."""
        for group, rate in zip(self._optimiser.param_groups, (_RATE, _HEAD_RATE), strict=True):
            group["lr"] = rate * min(30 * done, 1 - done)
        nn.utils.clip_grad_norm_(self._moving, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()

    def save(self, folder: Path) -> None:
        copy.deepcopy(self._encoder.module).half().save(str(folder), create_model_card=False)

    def _read(self, vectors: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self._head(functional.normalize(vectors) * _HEAD_SCALE)
        return logits


def _label_loss(logits: torch.Tensor, batch: Sequence[Lesson]) -> torch.Tensor:
    tasks = range(logits.shape[1])
    rows = [[lesson.labels.get(task, _NO_OPINION) for task in tasks] for lesson in batch]
    labels, doubt, known = logits.new_tensor(
        [[(each.label, each.doubt, each is not _NO_OPINION) for each in row] for row in rows]
    ).unbind(-1)  # each (texts, tasks)
    return (doubting_loss(logits, labels, doubt) * known).sum()
