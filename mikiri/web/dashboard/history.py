"""A run's games, thinned to what a chart can show."""

import time
from typing import Any

import numpy as np

from mikiri.reports.curves import Episodes, recent_mean, window_starts, winning_endings
from mikiri.reports.diagnosis import Diagnosis, diagnosis
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import RECENT_EPISODES, Status

POINTS = 300
RATE_POINTS = 60
# A summary of a live run is kept for this many times as long as it took to make.
REST = 200


class History:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._episodes = Episodes(folder.episodes)
        self._summary: dict[str, Any] = {}
        self._made_for: object = None
        self._rest_until = 0.0

    def summary(self, status: Status) -> dict[str, Any]:
        wanted = status.run_id, status.games
        if wanted != self._made_for and not (
            status.is_live and time.monotonic() < self._rest_until
        ):
            began = time.thread_time()
            self._episodes.catch_up()
            self._summary, self._made_for = self._summarise(status.score_breaks), wanted
            self._rest_until = time.monotonic() + REST * (time.thread_time() - began)
        return self._summary

    def diagnosis(self, status: Status) -> Diagnosis:
        """Of the games that the last summary had."""
        return diagnosis(status, self._folder, self._episodes)

    def _summarise(self, breaks: list[int]) -> dict[str, Any]:
        episodes, games = self._episodes, len(self._episodes)
        if not games:
            return {"games": 0}
        # The window grows with the run: a short one shows its progress, and in a long one every
        # game is in some point's mean.
        window = max(min(RECENT_EPISODES, 5 + games // 5), -(-games // (POINTS - 1)))
        played = _spread(games, POINTS)
        curves = {axis: episodes[axis][played - 1] for axis in ("wall_s", "env_steps")}
        scores = episodes["score"]
        curves["score"] = recent_mean(scores, played, window, breaks)
        firsts = window_starts(played, window, breaks)
        ordered = [np.sort(scores[first:last]) for first, last in zip(firsts, played, strict=True)]
        curves["era"] = np.searchsorted(breaks, played)  # The line is broken between eras.
        curves["low"] = np.array([each[len(each) // 10] for each in ordered])
        curves["high"] = np.array([each[-1 - len(each) // 10] for each in ordered])
        config, spec = self._folder.config(), self._folder.manifest().spec
        if wins := winning_endings(config, spec, episodes):
            curves["win_rate"] = recent_mean(episodes.ended_as(wins), played, window, breaks)
        return {
            "games": games,
            "window": window,
            "wins": sorted(wins),
            "curves": {name: values.tolist() for name, values in curves.items()},
            "rate": self._rate(),
            "players": self._players(max(breaks, default=0)),
        }

    def _rate(self) -> dict[str, list[float]]:
        """Games that are reported together share a time, so the last of them gives its steps."""
        times = self._episodes["wall_s"]
        lasts = np.flatnonzero(np.diff(times, append=np.inf) > 0)
        marks = lasts[_spread(len(lasts), min(RATE_POINTS, len(lasts) // 4 + 2)) - 1]
        wall_s, env_steps = times[marks], self._episodes["env_steps"][marks]
        return {
            "wall_s": wall_s[1:].tolist(),
            "env_steps": env_steps[1:].tolist(),
            "steps_per_s": (np.diff(env_steps) / np.diff(wall_s)).tolist(),
        }

    def _players(self, last_break: int) -> list[dict[str, Any]]:
        names, actors = list(self._episodes.actors), self._episodes["actor"]
        recent = slice(max(last_break, len(actors) - RECENT_EPISODES * len(names)), None)
        games = np.bincount(actors, minlength=len(names)).tolist()
        lately = np.bincount(actors[recent], minlength=len(names))
        sums = np.bincount(actors[recent], self._episodes["score"][recent], len(names))
        return [
            {"name": name, "finished": count, "score": float(total / late) if late else None}
            for name, count, late, total in zip(names, games, lately, sums, strict=True)
        ]


def _spread(count: int, most: int) -> np.ndarray:
    """Up to `most` whole numbers from 1 to `count`, both included."""
    return np.unique(np.linspace(1, count, most).round().astype(int))
