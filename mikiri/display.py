"""A run's status as text: live while it trains, and once for `mikiri status`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from mikiri_cluster.journal import RECENT_GAMES
from mikiri_cluster.status import Status

LINE_EVERY_S = 10
CURVE_WIDTH = 40
_BARS = "▁▂▃▄▅▆▇█"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def describe(status: Status) -> dict[str, str]:
    left = "" if status.left_s is None else f", {clock(status.left_s)} left"
    score = "no game is over yet"
    if status.score is not None:
        recent = min(RECENT_GAMES, status.games)
        score = f"{status.score:,.1f} over the last {recent} games, best {status.best_score:g}"
    steps = f"{status.env_steps:,}"
    if status.limit:
        steps += f" at {status.steps_per_s:,.0f} a second, limited by the {status.limit}"
    rows = {
        "run": f"{status.game}, {status.state}",
        "time": clock(status.wall_s) + left,
        "score": score,
        "steps": steps,
        "learner": f"{status.updates:,} updates, epsilon {status.epsilon:.3f}"
        + (f" ({status.hardware})" if status.hardware else ""),
        "actors": str(status.actors),
        "replay": f"{status.replay_steps:,} steps in {status.replay_bytes / 1e6:,.1f} MB",
    }
    if status.restarts or status.bad_chunks:
        rows["faults"] = f"{status.restarts} restarts, {status.bad_chunks} bad chunks"
    return rows


def table(rows: dict[str, str]) -> str:
    return "\n".join(f"{name:<8} {text}" for name, text in rows.items())


def curve(scores: list[float]) -> str:
    shown = scores[:: -(-len(scores) // CURVE_WIDTH)]
    low, span = min(shown), max(shown) - min(shown) or 1
    return "".join(_BARS[round((score - low) / span * (len(_BARS) - 1))] for score in shown)


@contextmanager
def live(first: str) -> Iterator[Callable[[str], None]]:
    """A block of text that is redrawn in place, with warnings printed above it."""
    with Live(Text(first), auto_refresh=False, transient=True) as block:
        yield lambda text: block.update(Text(text), refresh=True)


@contextmanager
def progress() -> Iterator[Callable[[Status], None]]:
    """Yields what to call with each new status. A log file gets a line now and then."""
    scores: list[float] = []
    printed_at = -float("inf")

    def print_line(status: Status) -> None:
        nonlocal printed_at
        if time.monotonic() - printed_at >= LINE_EVERY_S:
            printed_at, rows = time.monotonic(), describe(status)
            print(f"{rows['time']} | score {rows['score']} | steps {rows['steps']}", flush=True)

    def redraw(status: Status) -> None:
        rows = describe(status)
        if status.score is not None:
            scores.append(status.score)
            rows["curve"] = curve(scores)
        show(table(rows) + "\nCtrl-C saves and stops.")

    if Console().is_terminal:
        with live("Starting...") as show:
            yield redraw
    else:
        yield print_line
