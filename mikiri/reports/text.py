"""A comparison as a table."""

from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import Any

from mikiri.cli.display import aligned, clock
from mikiri.reports.groups import setting

Figures = Mapping[str, Any]
Style = Callable[[float], str]

NAMES = {"score": "score", "win_rate": "win rate"}
STYLES: dict[str, Style] = {
    "score": lambda score: f"{score:,.0f}" if abs(score) >= 1000 else f"{score:.4g}",
    "win_rate": "{:.0%}".format,
    "wall_s": clock,
    "env_steps": "{:,.0f}".format,
}


def table(result: Figures) -> str:
    groups = result["groups"]
    rows = [dict(_cells(group)) for group in groups]
    headings = [*dict.fromkeys(heading for row in rows for heading in row)]
    cells = [headings, *([row.get(heading, "") for heading in headings] for row in rows)]
    lines = aligned(cells, gap=3)
    lines += [
        "",
        f"Means of each run's last {result['window']} training games."
        f" In brackets, {result['confidence']:.0%} intervals across runs.",
    ]
    for group in groups[1:]:
        lines += _against(group, groups[0])
    return "\n".join(lines + result["notes"])


def _cells(group: Figures) -> Iterator[tuple[str, str]]:
    runs = group["runs"]
    yield "group", group["label"]
    yield "runs", str(len(runs))
    axes = {"time": "wall_s", "steps": "env_steps"}
    for heading, axis in axes.items():
        yield heading, STYLES[axis](fmean(run[axis] for run in runs))
    measures = [measure for measure in NAMES if measure in group]
    for measure in measures:
        yield NAMES[measure], _estimate(group[measure], STYLES[measure])
    for measure in measures:
        if goal := group[measure].get("to_target"):
            for heading, axis in axes.items():
                text = f"{goal['reached']} of {len(runs)} reached it"
                if goal["reached"] == len(runs):
                    text = _estimate(goal[axis], STYLES[axis])
                yield f"{heading} to {STYLES[measure](goal['target'])}", text


def _against(group: Figures, first: Figures) -> Iterator[str]:
    for measure, gap in group.get("against_first", {}).items():
        verdict = "too few runs to tell"
        if gap["low"] is not None:
            verdict = "higher" if gap["low"] > 0 else "no clear difference"
            verdict = "lower" if gap["high"] < 0 else verdict
        figure = _estimate(gap, STYLES[measure])
        yield f"{group['label']} minus {first['label']}, in {NAMES[measure]}: {figure}, {verdict}."
    unnamed = [
        setting(key, value)
        for key, value in group["settings"].items()
        if value != first["settings"][key] and setting(key, value) not in group["label"]
    ]
    if unnamed:
        yield f"{group['label']} also has {', '.join(unnamed)}."


def _estimate(figures: Figures, style: Style) -> str:
    mean, low, high = figures["mean"], figures["low"], figures["high"]
    return style(mean) if low is None else f"{style(mean)} [{style(low)}, {style(high)}]"
