"""Time the product and its baselines, in one run and on the same real posts."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from benchmarks.data import Data, parser, row
from benchmarks.speed import commands, community, routes, scale, steps, throughput
from earlyrisk.model.device import Device

PARTS: dict[str, Callable[[Data, Path], None]] = {
    "default": throughput.default_server,
    "minilm": throughput.every_post,
    "roberta": partial(throughput.every_post, encoder="FacebookAI/roberta-base", users=24),
    "ig": steps.selection,
    "train": steps.training,
    "scale": scale.large_stores,
    "start": commands.start,
    "routes": routes.routes,
    "commands": commands.research,
    "members": community.members,
    "upkeep": community.upkeep,
    "million": scale.a_million_posts,
}

arguments = parser(__doc__)
arguments.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
options = arguments.parse_args()
print(f"{Device.choose()}, {torch.get_num_threads()} threads")
for name in options.only:
    print()
    row(name)
    with tempfile.TemporaryDirectory() as folder:
        PARTS[name](options.data, Path(folder))
