"""A run's status as text: live while it trains, and once for `mikiri status`."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.text import Text

from mikiri_cluster.run_folder.status import RECENT_EPISODES, Player, Status
from mikiri_core.chunk import printable
from mikiri_core.config.run import REAL_GAME
from mikiri_core.spec import ACTION
from mikiri_replay.hosts import HostHeartbeat

if TYPE_CHECKING:
    from mikiri.reports.diagnosis import Diagnosis

LINE_EVERY_S = 10
CURVE_WIDTH = 40
MOST_SHOWN = 20
_BARS = "▁▂▃▄▅▆▇█"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def points(score: float) -> str:
    return f"{score:.3g}" if 0 < abs(score) < 1 else f"{score:,.1f}"


def describe(status: Status) -> dict[str, str]:
    left = "" if status.left_s is None else f", {clock(status.left_s)} left"
    score = "no game is over yet"
    if status.score is not None:
        recent = min(RECENT_EPISODES, status.comparable_games)
        score = f"{points(status.score)} over the last {recent} games, best {status.best_score:g}"
    if earlier := status.games - status.comparable_games:
        score += f" (the {earlier:,} games before a change of settings are left out)"
    steps, wanted = f"{status.env_steps:,}", status.wanted_actors
    if status.limit:
        steps += f" at {status.steps_per_s:,.0f} a second, limited by the {status.limit}"
    rows = {
        "run": f"{status.game}, {status.state}",
        "time": clock(status.wall_s) + left,
        "score": score,
        "steps": steps,
        "learner": f"{status.updates:,} updates, {status.samples_per_step:.3g} samples a step,"
        f" epsilon {status.epsilon:.3f}" + (f" ({status.hardware})" if status.hardware else ""),
        "actors": str(status.actors)
        + (f" of {wanted}" if status.is_live and wanted not in ("auto", status.actors) else ""),
        "replay": f"{status.replay_steps:,} steps in {status.replay_bytes / 1e6:,.1f} MB",
    }
    if status.game.startswith(REAL_GAME):
        del rows["actors"]
        if status.ends:
            rows["fights"] = _shares(status.ends)
        for host in status.hosts:
            about = describe_host(host)
            rows[f"host {host.name}"] = f"{about['doing']}; {about['clock']}"
        if not status.hosts and status.state == "training":
            rows["hosts"] = "none yet. `mikiri invite NAME` makes an invite for one"
    if status.restarts or status.bad_chunks:
        rows["faults"] = f"{status.restarts} restarts, {status.bad_chunks} bad chunks"
    if status.error:
        rows["error"] = status.error
    return rows


def report(status: Status, found: "Diagnosis") -> str:
    """All that `describe` has, and then whether the run learns."""
    rows, lately = describe(status), status.lately
    if status.ends and not status.game.startswith(REAL_GAME):
        rows["endings"] = _shares(status.ends)
    if total_s := sum(status.host_s.values()):
        spent = (f"{clock(s)} {name} ({s / total_s:.0%})" for name, s in status.host_s.items())
        rows["spent"] = ", ".join(spent)
    if lately.terms:
        paid = (f"{1000 * term.reward:+.3g} {name}" for name, term in lately.terms.items())
        rows["reward"] = f"{', '.join(paid)}, in 1,000 recent steps"
    lines = [table(rows)]
    for group, shares in list(lately.choices.items())[:MOST_SHOWN]:
        lines.append(table({"choices": f"{group}: " * (group != ACTION) + _shares(shares)}))
    if verdict := found["verdict"]:
        lines.append(f"\n{verdict['sentence']}")
    lines += [f"Warning: {text}" for text in found["warnings"]]
    # Names come from profiles, which get shared.
    return "\n".join(map(printable, "\n".join(lines).split("\n")))


def _shares(shares: Mapping[str, float]) -> str:
    largest = sorted(shares.items(), key=lambda each: -each[1])[:MOST_SHOWN]
    return ", ".join(f"{share:.0%} {name}" for name, share in largest)


def players_table(players: Sequence[Player]) -> str:
    rows = [("name", "state", "where", "games", "steps/s", "weight lag", "last heard")]
    rows += [
        (
            player.name,
            player.state,
            player.where or "-",
            str(player.games),
            f"{player.steps_per_s:,.0f}",
            "-" if player.weight_lag is None else str(player.weight_lag),
            "never" if player.heard_s is None else f"{player.heard_s:.1f} s ago",
        )
        for player in players
    ]
    return "\n".join(aligned(rows, gap=2))


def aligned(rows: Sequence[Sequence[str]], gap: int) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in rows]


def describe_host(host: HostHeartbeat) -> dict[str, str]:
    readings = (f"{n} {'unknown' if r is None else f'{r:.2f}'}" for n, r in host.readings.items())
    return {
        "doing": host.doing,
        "clock": f"{host.rate:.1f} Hz, {host.missed:,} of {host.ticks:,} ticks missed,"
        f" capture to key {host.latency_ms:.1f} ms (99th percentile)",
        "readings": ", ".join(readings),
        "action": host.action or "none",
        "link": f"{host.link}, weights {host.weights}, {host.spooled:,} chunks on disk",
    }


def table(rows: dict[str, str]) -> str:
    return "\n".join(f"{name:<8} {text}" for name, text in rows.items())


def curve(scores: list[float]) -> str:
    shown = scores[:: -(-len(scores) // CURVE_WIDTH)]
    low, span = min(shown), max(shown) - min(shown) or 1
    return "".join(_BARS[round((score - low) / span * (len(_BARS) - 1))] for score in shown)


@contextmanager
def live(rows: Callable[[], dict[str, str]], hint: str) -> Iterator[None]:
    """Shows the rows, in place on a terminal and as a line now and then in a log.

    A thread draws them, so that a slow or blocked console holds nothing up.
    """
    if Console().is_terminal:
        with Live(get_renderable=lambda: Text(f"{table(rows())}\n{hint}"), transient=True):
            yield
        return

    def print_lines() -> None:
        while not done.wait(LINE_EVERY_S):
            print(" | ".join(f"{name} {text}" for name, text in rows().items()), flush=True)

    done = threading.Event()
    printer = threading.Thread(target=print_lines, daemon=True)
    printer.start()
    try:
        yield
    finally:
        done.set()
        printer.join()


@contextmanager
def progress() -> Iterator[Callable[[Status], None]]:
    """Yields what to call with each new status."""
    scores: list[float] = []
    shown = {"run": "starting"}
    draws_curve = Console().is_terminal

    def watch(status: Status) -> None:
        nonlocal shown
        if draws_curve and status.score is not None:
            scores.append(status.score)
        shown = describe(status) | ({"curve": curve(scores)} if scores else {})

    with live(lambda: shown, "Ctrl-C saves and stops."):
        yield watch
