"""An `ig` selection step and a training epoch, against the plain ways to do them."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import nn

from benchmarks import baselines
from benchmarks.data import MINILM, Data, row
from benchmarks.speed.load import seconds
from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.device import Device
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.model import Model
from earlyrisk.model.network import pad
from earlyrisk.model.reading import read
from earlyrisk.model.selection import MostAttributed
from earlyrisk.model.training import subjects
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.train import epochs


def selection(data: Data, _: Path, count: int = 120) -> None:
    """The paper's depression model, K = 32, on the first 33 posts of test subjects."""
    folder = baselines.MODELS / "paper-depression"
    train, valid, test = (data.corpus("depression", name) for name in ("train", "valid", "test"))
    baselines.paper(train, valid, "depression", folder)
    model = Model.load(folder)
    exact = Model.load(folder, partial(Encoder, device=Device.choose(precision="fp32")))
    histories = [own for own in subjects.texts_of(test) if len(own) > model.config.k][:count]
    sets = [read(model, own[: model.config.k + 1], cache=DEFAULT_CACHE) for own in histories]
    dropped: list[int] = []
    kept: list[list[int]] = []

    def plainly() -> None:
        for own in sets:
            posts, mask = pad([own], exact.device.place)
            shares = IntegratedGradients(exact.network).attribute(posts, 0.0, None, (mask,))
            dropped.append(int(shares.sum(-1).argmin()))

    theirs, ours = (
        seconds(plainly),
        seconds(lambda: kept.extend(MostAttributed().keep(model, sets))),
    )
    same = np.mean([place not in own for place, own in zip(dropped, kept, strict=True)])
    row("Captum, 50 steps, fp32", f"{1_000 * theirs / len(sets):.1f} ms a set")
    row("an `ig` step", f"{1_000 * ours / len(sets):.1f} ms a set", f"{theirs / ours:.1f}x")
    row("the same post dropped", f"{same:.1%} of {len(sets)} steps")


def training(data: Data, _: Path, count: int = 3) -> None:
    """Epochs of the paper's recipe on cached MiniLM vectors."""
    corpus = subjects.usable(data.corpus("depression", "train"), "training")
    recipe, encoder = Recipe.named("paper", encoder=MINILM, epochs=count), Encoder(MINILM)
    embedded = subjects.Subjects.embedded(corpus, encoder, DEFAULT_CACHE)
    theirs = seconds(partial(_plain_loop, embedded, recipe, encoder.device.place))
    run = epochs(corpus, recipe, encoder, DEFAULT_CACHE)
    next(run)  # Reading the cache, which the plain loop is spared too.
    ours = seconds(partial(list, run))
    row("a plain fp32 loop", f"{theirs / count:.1f} s an epoch")
    row("`train --recipe paper`", f"{ours / count:.1f} s an epoch", f"{theirs / ours:.1f}x")


def _plain_loop(embedded: subjects.Subjects, recipe: Recipe, place: torch.device) -> None:
    layer = nn.TransformerEncoderLayer(recipe.width, 8, 4 * recipe.width, batch_first=True)
    layers = nn.TransformerEncoder(layer, recipe.layers, enable_nested_tensor=False)
    project, head = nn.Linear(len(embedded.posts[0][0]), recipe.width), nn.Linear(recipe.width, 1)
    optimiser = torch.optim.AdamW(nn.ModuleList([project, layers, head]).to(place).parameters())
    histories = [torch.tensor(np.array(own), device=place).float() for own in embedded.posts]
    labels = torch.tensor(embedded.labels, device=place).float()
    loss = nn.BCEWithLogitsLoss(pos_weight=(1 - labels).sum() / labels.sum())
    for _ in range(recipe.epochs):
        for batch in torch.split(torch.randperm(len(labels)), recipe.batch_size):
            sets = [histories[i][torch.randperm(len(histories[i]))[: recipe.k]] for i in batch]
            posts = nn.utils.rnn.pad_sequence(sets, batch_first=True)
            mask = posts.any(-1, keepdim=True)
            hidden = layers(project(posts), src_key_padding_mask=~mask.squeeze(-1))
            optimiser.zero_grad()
            loss(head((hidden * mask).sum(1) / mask.sum(1)).squeeze(-1), labels[batch]).backward()
            optimiser.step()
