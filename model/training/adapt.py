"""Fine-tuning an encoder to tell a writer's own trouble from talk about it. It is then frozen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel

from earlyrisk.model.device import Device
from earlyrisk.model.embedding import DEFAULT_CACHE, embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.files import private_folder
from earlyrisk.model.pacing import passes
from earlyrisk.model.progress import progress
from earlyrisk.model.training.examples import Example, doubting_loss
from earlyrisk.model.training.lessons import Lesson, Task, lessons
from earlyrisk.model.training.loop import mixed_precision

_RATE, _HEAD_RATE = 7e-5, 2e-3
_PASS_TOKENS, _PASSES_PER_STEP = 768, 3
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
    """Write to `out` a sentence-transformers folder: `base`, adapted to all the tasks at once."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    planned = lessons(tasks, random)
    first_windows = [base.windows(lesson.text)[0] for lesson in planned]
    anchored = [
        text for (text, _), each in zip(first_windows, planned, strict=True) if each.anchored
    ]
    anchors = dict(zip(anchored, embed(base, anchored, cache=cache), strict=True))
    student = Encoder(str(base.folder), Device(base.device.place, "fp32"))
    for module in student.module.modules():
        if isinstance(module, PreTrainedModel) and base.device.place.type == "cpu":
            module.set_attn_implementation("eager")  # Its gradient is much the faster in bf16.
        # Word vectors stay as they are: most words occur too seldom here to be moved soundly.
        if not isinstance(module, nn.Embedding) and not any(module.children()):
            module.requires_grad_()
    head = nn.Linear(base.dimension, len(tasks)).to(base.device.place)
    moving = [weights for weights in student.module.parameters() if weights.requires_grad]
    parts = [{"params": moving}, {"params": list(head.parameters())}]
    optimiser = torch.optim.AdamW(parts, fused=True)
    # Jitter mixes texts of about the same length, which would otherwise come in runs of a kind.
    groups = list(
        passes([len(ids) + int(random.integers(4)) for _, ids in first_windows], _PASS_TOKENS)
    )
    with progress("Adapting the encoder", len(groups)) as advance:
        for number, position in enumerate(random.permutation(len(groups)), 1):
            texts = [first_windows[i][0] for i in groups[position]]
            batch = [planned[i] for i in groups[position]]
            with mixed_precision(base.device):
                vectors = functional.normalize(student.plainly(texts).float())
            loss = _label_loss(head(vectors * 12), batch)
            if held := [row for row, lesson in enumerate(batch) if lesson.anchored]:
                before = vectors.new_tensor(np.array([anchors[texts[row]][0] for row in held]))
                drift = 1 - functional.cosine_similarity(vectors[held], before)
                loss = loss + _ANCHOR_WEIGHT * drift.sum()
            (loss / 32).backward()  # type: ignore[no-untyped-call]
            if number % _PASSES_PER_STEP == 0:
                done = number / (len(groups) + 1)
                for group, rate in zip(optimiser.param_groups, (_RATE, _HEAD_RATE), strict=True):
                    group["lr"] = rate * min(done / 0.05, (1 - done) / 0.95)
                nn.utils.clip_grad_norm_(moving, 1.0)
                optimiser.step()
                optimiser.zero_grad()
            advance(1)
    draft = private_folder(out.with_name(f".{out.name}"))  # `out` exists only once it is whole.
    student.module.half().save(str(draft), create_model_card=False)
    draft.rename(out)


def _label_loss(logits: torch.Tensor, batch: Sequence[Lesson]) -> torch.Tensor:
    tasks = range(logits.shape[1])
    rows = [[lesson.labels.get(task, _NO_OPINION) for task in tasks] for lesson in batch]
    labels, doubt, known = logits.new_tensor(
        [[(each.label, each.doubt, each is not _NO_OPINION) for each in row] for row in rows]
    ).unbind(-1)  # each (texts, tasks)
    return (doubting_loss(logits, labels, doubt) * known).sum()
