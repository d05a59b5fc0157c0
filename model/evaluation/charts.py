"""The report's charts, as inline SVG.

Run names are left to the page's legend: matplotlib would read `$` in them as mathematics, and its
fonts lack most scripts.
"""

import io
import re
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import NDArray

# Okabe and Ito's colours, which readers with colour blindness can tell apart, then dashes.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ((), (4, 2), (1, 1.5), (6, 1.5, 1, 1.5))
_INK, _RULE = "#57606a", "#e3e6ea"


def line_style(run: int) -> tuple[str, tuple[float, ...]]:
    """The colour and dashes of the run at this position."""
    turn, colour = divmod(run, len(_COLOURS))
    return _COLOURS[colour], _DASHES[turn % len(_DASHES)]


def threshold_chart(
    key: str,
    thresholds: NDArray[np.float64],
    curves: Sequence[Sequence[float | None]],
    *,
    logit: bool,
) -> str:
    """One measure against the threshold, with a gap wherever it is undefined."""
    figure, axes = _blank(3.1, 2.2, "threshold (log-odds scale)" if logit else "threshold")
    for run, curve in enumerate(curves):
        colour, dashes = line_style(run)
        axes.plot(thresholds, np.array(curve, dtype=np.float64), color=colour, dashes=dashes)
    if logit:
        axes.set_xscale("logit")
        axes.set_xticks([0.01, 0.1, 0.5, 0.9, 0.99, 0.9999])
    axes.set_xlim(thresholds[0], thresholds[-1])
    bounded = key not in ("erde_5", "erde_50", "latency_tp")
    axes.set_ylim(0, 1.03 if bounded else None)
    return _svg(figure, axes, key)


def delay_chart(key: str, delays: Sequence[NDArray[np.int64]], subjects: int, writings: int) -> str:
    """The share of `subjects` alerted so far, against the number of writings seen."""
    figure, axes = _blank(6.2, 2.7, "writings seen")
    end = max(writings, 10)
    for run, seqs in enumerate(delays):
        colour, dashes = line_style(run)
        steps = np.unique([1, *seqs, end])
        shares = np.searchsorted(np.sort(seqs), steps, side="right") / subjects
        axes.step(steps, shares, where="post", color=colour, dashes=dashes, clip_on=False)
    axes.set_xscale("log")
    if end <= 5000:
        axes.set_xticks([digit * 10**power for power in range(4) for digit in (1, 2, 5)])
    axes.set_xlim(1, end)
    axes.set_ylim(0, 1 if key == "positives" else max(0.01, axes.get_ylim()[1]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(figure, axes, key)


def _blank(width: float, height: float, xlabel: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel(xlabel, color=_INK, fontsize=10)
    axes.tick_params(length=0, labelcolor=_INK, labelsize=9.5, pad=5)
    axes.grid(color=_RULE)
    axes.spines[:].set_visible(False)
    return figure, axes


def _svg(figure: Figure, axes: Axes, key: str) -> str:
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    text = io.StringIO()
    # A fixed salt and no metadata make the page the same every time.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": key}):
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", metadata=metadata)
    svg = text.getvalue()
    # Every chart numbers its groups from 1, and ids in one page must differ.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
