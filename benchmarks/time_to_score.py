"""Trains mikiri and its peers one after the other, for the same time on the same cores.

Each run's result goes to benchmarks/results/MACHINE, and that machine's table and plot in the docs
are made from all the results there.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.report import LOOKS, RESULTS, write_report
from benchmarks.running import family_total, memory

AGENTS = ("mikiri", "sb3-ppo", "sb3-envpool", "sb3-dqn", "rllib-appo")
TRAINED_WITHOUT_STICKY = ("mikiri-classic", "sb3-ppo", "sb3-dqn", "rllib-appo")
FLAGS = {
    "dqn": ["--algo", "dqn"],
    "ac": ["--algo", "ac"],
    "serial": ["--serial"],
    "classic": ["--preset", "breakout-classic"],
}
EPISODES = 30
CURVE_EVERY_S = 10
CURVE_GAMES = 50


def commands(agent: str, game: str, folder: Path) -> tuple[list[str], list[str]]:
    """How to train the agent, and how to evaluate it."""
    family, _, kind = agent.partition("-")
    if family != "mikiri":
        program = [sys.executable, "-m", f"benchmarks.{family}"]
        rest = [kind, game, "--run", str(folder)]
        return [*program, "train", *rest], [*program, "eval", *rest]
    program = [sys.executable, "-m", "mikiri"]
    train = [*program, "train", game, "--run", str(folder), *FLAGS.get(kind, [])]
    return train, [*program, "eval", str(folder), "--json"]


def run_for_peak_memory(command: list[str]) -> int:
    process, peak = psutil.Popen(command, stdout=sys.stderr), 0
    while process.poll() is None:
        peak = max(peak, family_total([process], memory))
        with suppress(psutil.TimeoutExpired):
            process.wait(10)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return peak


def curve_of(episodes: Path) -> list[tuple[float, int, float]]:
    """Seconds, steps and the mean score of the last games, from the first game to the last."""
    with episodes.open() as file:
        rows = [(row["wall_s"], row["env_steps"], row["score"]) for row in csv.DictReader(file)]
    wall_s, steps, scores = np.array(rows, float).T
    marks = np.arange(wall_s[0], wall_s[-1] + CURVE_EVERY_S, CURVE_EVERY_S)
    return [
        (wall_s[end - 1], int(steps[end - 1]), round(scores[:end][-CURVE_GAMES:].mean(), 1))
        for end in np.unique(wall_s.searchsorted(marks, side="right"))
    ]


def measure(agent: str, game: str, seed: int, minutes: float, folder: Path) -> dict[str, Any]:
    train, evaluate = commands(agent, game, folder)
    peak = run_for_peak_memory([*train, "--seed", str(seed), "--minutes", str(minutes)])
    scoring = [*evaluate, "--episodes", str(EPISODES), "--sticky"]
    return {
        "game": game,
        "agent": agent,
        "seed": seed,
        "minutes": minutes,
        "cores": len(psutil.Process().cpu_affinity()),
        "peak_bytes": peak,
        "trained_sticky": agent not in TRAINED_WITHOUT_STICKY,
        "sticky_scores": json.loads(subprocess.check_output(scoring))["scores"],
        "curve": curve_of(folder / "episodes.csv"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machine", default="mine", help="a name for this machine's results")
    parser.add_argument("--games", nargs="+", default=["breakout"])
    parser.add_argument("--minutes", type=float, nargs="+", default=[15])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--agents", nargs="*", choices=LOOKS, default=AGENTS)
    parser.add_argument("--keep", type=Path, help="keep the run folders here")
    args = parser.parse_args()

    (results := RESULTS / args.machine).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for seed, game, minutes, agent in product(
            args.seeds, args.games, args.minutes, args.agents
        ):
            name = f"{game}-{agent}-{minutes:g}min-seed{seed}"
            result = measure(agent, game, seed, minutes, (args.keep or Path(scratch)) / name)
            (results / f"{name}.json").write_text(json.dumps(result) + "\n")
    print(write_report(args.machine))


if __name__ == "__main__":
    main()
