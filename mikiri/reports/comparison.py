"""The figures of a comparison. docs/compare.md describes them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mikiri.reports.curves import recent_mean, window_starts
from mikiri.reports.groups import Group, Run, grouped
from mikiri.reports.intervals import (
    CONFIDENCE,
    Estimate,
    difference,
    mean_of,
    rate_difference,
    rate_of,
)
from mikiri_core.errors import MikiriError, did_you_mean

AXES = ("wall_s", "env_steps")
CURVE_POINTS = 200
# Runs whose lengths differ by less than this ratio count as equally long.
SAME_LENGTH = 1.1


class Measure:
    """The score or the win rate of a group's runs, as a mean over each run's last games."""

    def __init__(self, runs: Sequence[Run], window: int, wins: set[str] | None) -> None:
        self._runs, self._window, self._is_rate = runs, window, wins is not None
        self._means = [
            recent_mean(
                run.episodes["score"] if wins is None else run.episodes.ended_as(wins),
                np.arange(1, len(run.episodes) + 1),
                window,
                run.status.score_breaks,
            )
            for run in runs
        ]

    def final(self) -> dict[str, Any]:
        played = [len(means) for means in self._means]
        return {**self._estimate(played), "runs": self._after(played)}

    def curve(self, axis: str) -> list[dict[str, Any]]:
        """It spans what all the runs cover, so that no point rests on fewer seeds than another."""
        start = max(run.episodes[axis][0] for run in self._runs)
        end = min(run.length(axis) for run in self._runs)
        places = np.unique(np.linspace(start, end, CURVE_POINTS if start <= end else 0))
        played = [np.searchsorted(run.episodes[axis], places, "right") for run in self._runs]
        return [
            {"at": at, **self._estimate(counts)}
            for at, counts in zip(places.tolist(), np.transpose(played).tolist(), strict=True)
        ]

    def reaching(self, target: float) -> dict[str, Any]:
        """Only a whole window counts, or one lucky first game would reach any win rate."""
        hits = []
        for run, means in zip(self._runs, self._means, strict=True):
            played = np.arange(1, len(means) + 1)
            games = played - window_starts(played, self._window, run.status.score_breaks)
            # A mean comes from a running sum, whose rounding must not miss a target just met.
            hits.append(np.flatnonzero((means >= target - 1e-9) & (games == self._window)))
        found: dict[str, Any] = {"target": target, "reached": sum(len(hit) > 0 for hit in hits)}
        for axis in AXES:
            each = [
                run.episodes[axis][hit[0]].item() if len(hit) else None
                for run, hit in zip(self._runs, hits, strict=True)
            ]
            # A mean of only the runs that got there would flatter the group.
            times = [value for value in each if value is not None]
            estimate = mean_of(times) if times == each else dict.fromkeys(Estimate.__annotations__)
            found[axis] = {**estimate, "runs": each}
            found[axis]["low"] = found[axis]["low"] and max(found[axis]["low"], 0)
        return found

    def _after(self, played: Sequence[int]) -> list[float]:
        return [float(means[games - 1]) for means, games in zip(self._means, played, strict=True)]

    def _estimate(self, played: Sequence[int]) -> Estimate:
        if not self._is_rate:
            return mean_of(self._after(played))
        return rate_of(self._after(played), sum(min(games, self._window) for games in played))


def compare(
    paths: Sequence[Path],
    window: int,
    targets: Mapping[str, float | None],
    wins: Sequence[str] = (),
    by: Sequence[str] = (),
) -> dict[str, Any]:
    """`targets` may hold a "score" and a "win_rate". `wins` overrides the endings that win."""
    runs = [Run(path) for path in {path.resolve(): path for path in paths}.values()]
    _settle_wins(runs, wins)
    if targets.get("win_rate") and not any(run.wins for run in runs):
        raise MikiriError("No game of these runs was won. Name the ending that wins with --win.")
    groups = grouped(runs, by)
    first, *others = described = [_describe(group, window, targets) for group in groups]
    for group, other in zip(groups[1:], others, strict=True):
        if group.runs[0].status.game == groups[0].runs[0].status.game:
            other["against_first"] = _against(other, first)
    notes = list(_notes(groups, window))
    return {
        "format": 1,
        "confidence": CONFIDENCE,
        "window": window,
        "groups": described,
        "notes": notes,
    }


def _settle_wins(runs: Sequence[Run], named: Sequence[str]) -> None:
    """A run that never won has a win rate of 0, if another run of its game shows what wins."""
    seen = {name for run in runs for name in (*run.episodes.endings, *run.wins)}
    for name in named:
        if name not in seen:
            raise MikiriError(f'--win: no game ended as "{name}".{did_you_mean(name, seen)}')
    by_game: dict[str, set[str]] = {}
    for run in runs:
        shared = by_game.setdefault(run.status.game, set(named))
        shared.update(() if named else run.wins)
        run.wins = shared


def _describe(group: Group, window: int, targets: Mapping[str, float | None]) -> dict[str, Any]:
    runs = group.runs
    found: dict[str, Any] = {
        "label": group.label,
        "settings": group.settings,
        "runs": [
            {"run": str(run.path), "seed": run.seed, "games": len(run.episodes)}
            | {"wall_s": run.length("wall_s"), "env_steps": int(run.length("env_steps"))}
            for run in runs
        ],
    }
    measures = {"score": Measure(runs, window, None)}
    if runs[0].wins:
        measures["win_rate"] = Measure(runs, window, runs[0].wins)
    for name, measure in measures.items():
        found[name] = measure.final() | {"curves": {axis: measure.curve(axis) for axis in AXES}}
        if (target := targets.get(name)) is not None:
            found[name]["to_target"] = measure.reaching(target)
    return found


def _against(ours: Mapping[str, Any], first: Mapping[str, Any]) -> dict[str, Estimate]:
    found = {"score": difference(ours["score"]["runs"], first["score"]["runs"])}
    if "win_rate" in ours:
        found["win_rate"] = rate_difference(ours["win_rate"], first["win_rate"])
    return found


def _notes(groups: Sequence[Group], window: int) -> Iterator[str]:
    """Reasons to doubt the figures."""
    runs = [run for group in groups for run in group.runs]
    for label, _, members in groups:
        if len(members) == 1:
            yield f"{label} has one run, so no interval: another seed may do quite otherwise."
        elif len({run.seed for run in members}) < len(members):
            yield f"{label} repeats a seed, so its interval may be too narrow. See --by."
    for run in runs:
        for game in filter(None, run.status.score_breaks):
            yield f"{run.path}'s scores change meaning after game {game:,}, so its means restart."
        if len(run.episodes) < window:
            yield f"{run.path} has only {len(run.episodes)} games, too few for --window {window}."
    lengths = ([run.length(axis) for run in runs] for axis in AXES)
    if all(max(each) > SAME_LENGTH * min(each) for each in lengths):
        yield "The runs differ in both time and steps, so the curves are fairer than the ends."
