"""A comparison's curves, by time and by steps."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from mikiri.reports.text import NAMES, Figures
from mikiri_core.errors import MikiriError

SUFFIXES = (".png", ".svg", ".pdf")
DASHES = ("-", "--", ":", "-.")
COLOURS = 10


@rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def draw(result: Figures, path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise MikiriError(f"{path}: a picture's name must end in {' or '.join(SUFFIXES)}.")
    groups = result["groups"]
    measures = [measure for measure in NAMES if any(measure in group for group in groups)]
    height = 3.2 * len(measures) + 0.22 * len(groups) + 0.6
    figure = Figure(figsize=(10, height), layout="constrained")
    rows = figure.subplots(len(measures), 2, sharex="col", sharey="row", squeeze=False)
    looks = [Line2D([], [], c=f"C{n}", ls=DASHES[n // COLOURS % 4]) for n in range(len(groups))]

    for measure, (by_time, by_steps) in zip(measures, rows, strict=True):
        for group, look in zip(groups, looks, strict=True):
            if measure in group:
                _plot(by_time, group[measure]["curves"]["wall_s"], 60, look)
                _plot(by_steps, group[measure]["curves"]["env_steps"], 1, look)
        by_time.set_ylabel(f"{NAMES[measure]}, last {result['window']} games")
        if measure == "win_rate":
            by_time.set_ylim(-0.03, 1.03)
            by_time.yaxis.set_major_formatter(PercentFormatter(1))
    by_time.set_xlabel("minutes")
    by_steps.set_xlabel("env steps")
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))

    labels = [f"{group['label']}: {_shown(len(group['runs']), result)}" for group in groups]
    figure.legend(looks, labels, loc="outside upper left", frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def _shown(runs: int, result: Figures) -> str:
    if runs == 1:
        return "one run"
    return f"mean of {runs} runs, and its {result['confidence']:.0%} interval"


def _plot(axes: Axes, curve: list[Figures], unit: int, look: Line2D) -> None:
    at, mean, low, high = (
        np.array([point[key] for point in curve], float) for key in ("at", "mean", "low", "high")
    )
    axes.plot(at / unit, mean, color=look.get_color(), linestyle=look.get_linestyle())
    axes.fill_between(at / unit, low, high, color=look.get_color(), alpha=0.18, linewidth=0)
    axes.grid(True, alpha=0.25)
