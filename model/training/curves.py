"""An ablation's results: every point as CSV, and the paper's Figures 2 and 3."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earlyrisk.model.files import replacing
from earlyrisk.model.tabular import write_rows
from earlyrisk.model.training.ablate import Point


def write_curves(points: Sequence[Point], out: Path) -> None:
    write_rows(out / "curves.csv", Point, points)
    epochs = sorted({point.epoch for point in points})
    curves: dict[str, dict[int, list[float]]] = {}
    for point in points:
        curves.setdefault(point.encoder, {}).setdefault(point.k, []).append(point.f1)

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for encoder, by_k in curves.items():
        mean, deviation = np.mean([*by_k.values()], axis=0), np.std([*by_k.values()], axis=0)
        axes.plot(epochs, mean, label=_short(encoder))
        axes.fill_between(epochs, mean - deviation, mean + deviation, alpha=0.2)
    _label(axes, "Encoders: mean and standard deviation over K")
    _save(figure, out / "encoders.png")

    figure = Figure(figsize=(5 * len(curves), 3.6), layout="constrained")
    [row] = figure.subplots(ncols=len(curves), sharey=True, squeeze=False)
    for axes, (encoder, by_k) in zip(row, curves.items(), strict=True):
        for k, curve in by_k.items():
            axes.plot(epochs, curve, label=f"K = {k}")
        _label(axes, _short(encoder))
    _save(figure, out / "k.png")


def _short(encoder: str) -> str:
    return Path(encoder).name.replace("$", r"\$")


def _label(axes: Axes, title: str) -> None:
    axes.set(title=title, xlabel="epoch", ylabel="validation F1", ylim=(0, 1))
    axes.grid(alpha=0.3)
    axes.legend(ncols=2, fontsize="small")


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=110)
