"""Times each feature through the command and through the Python API, on a small and a large input.

RUN is a finished Breakout run. The `tick` rows need a display of at least 3840x2160, such as Xvfb.
"""

import argparse
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import mikiri
from benchmarks.running import running
from mikiri import profiles
from tests import command
from tests.made_runs import made_run
from tests.waiting import wait_until

CARTPOLE, PAN = "gym:CartPole-v1", "gym:benchmarks.photographic:Pan-v0"
TICKS = 50


def seconds(call, *arguments, **options):
    began = time.perf_counter()
    call(*arguments, **options)
    return f"{time.perf_counter() - began:.2f} s"


typed = partial(seconds, command.mikiri)


def start_up(scratch, _):
    for number, game in enumerate((CARTPOLE, "breakout")):
        by_command = typed("train", game, "--steps", 1, "--run", scratch / f"new{number}")
        yield game, by_command, seconds(mikiri.train, game, steps=1, run=scratch / f"api{number}")


def resume(scratch, trained):
    for run in (small_run(scratch), shutil.copytree(trained, scratch / "copy")):
        game, steps = (command.saved_status(run)[key] for key in ("game", "env_steps"))
        by_command = typed("train", game, "--steps", steps + 1, "--run", run)
        more = command.saved_status(run)["env_steps"] + 1
        yield f"{steps:,} steps", by_command, seconds(mikiri.train, game, steps=more, run=run)


def evaluate(scratch, trained):
    for name, run, games in (("CartPole", small_run(scratch), 1), ("Breakout", trained, 30)):
        by_command = typed("eval", run, "--episodes", games)
        yield f"{games} of {name}", by_command, seconds(mikiri.evaluate, run, games)


def status(scratch, _):
    for games in (100, 1_000_000):
        yield f"{games:,} games", typed("status", made_up(scratch / f"status{games}", games)), ""


def compare(scratch, _):
    picture = scratch / "compare.png"
    for games in (100, 200_000):
        runs = [made_up(scratch / f"compare{games}-{seed}", games, seed) for seed in range(6)]
        yield f"6 runs of {games:,} games", typed("compare", *runs, "--picture", picture), ""


def hud_read(scratch, _):
    from benchmarks.photographic import Pan

    for count, size in ((1, (1280, 720)), (50, (3840, 2160))):
        cv2.imwrite(path := str(scratch / "shot.jpg"), cv2.resize(Pan.world, size))
        yield f"{count} of {size[1]}p", typed("hud", "read", "sekiro", *[path] * count), ""


def export(scratch, trained):
    for name, run in (("CartPole", small_run(scratch)), ("Breakout", trained)):
        by_command = typed("export", run, "--to", scratch / name)
        yield name, by_command, seconds(mikiri.export, run, scratch / f"{name}-api")


def tick(scratch, _):
    """CPU time to capture, read the HUD, choose and press."""
    with running("train", "arena", "--serial", "--run", run := scratch / "arena"):
        wait_until(lambda: command.saved_status(run).get("hardware"))
    agent, tick_s = mikiri.load(run), profiles.load("arena").tick_s
    for size in ("1280x720", "3840x2160"):
        with running("arena", "--size", size):
            with running("play", run) as player:
                time.sleep(10)
                before = sum(player.cpu_times()[:2])
                time.sleep(TICKS * tick_s)
                by_command = sum(player.cpu_times()[:2]) - before
            with agent.make_env() as env:
                over, began = True, time.process_time()
                for _ in range(TICKS):
                    if over:
                        seen, _ = env.reset()
                    seen, _, *ends, _ = env.step(agent(seen))
                    over = any(ends)
                by_api = time.process_time() - began
        yield size, *(f"{1000 * spent / TICKS:.1f} ms" for spent in (by_command, by_api))


def photographic(scratch, _):
    def rate(run):
        rows = command.episodes(run)
        steps, wall_s = (float(rows[-1][k]) - float(rows[0][k]) for k in ("env_steps", "wall_s"))
        return f"{steps / wall_s:,.0f} steps a second"

    for size in (64, 128):
        run, setting = scratch / f"pan{size}", f"env.size={size}"
        command.mikiri("train", PAN, "--minutes", 0.6, "--run", run, "--set", setting)
        yield f"{size}x{size}, colour", rate(run), ""


def small_run(scratch):
    return mikiri.train(CARTPOLE, steps=2000, run=scratch / "small", serial=True).path


def made_up(path, games, seed=0):
    return made_run(path, np.random.default_rng(seed).integers(400, size=games), seed=seed).path


FEATURES = start_up, resume, evaluate, status, compare, hud_read, export, tick, photographic

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--only", nargs="+", choices=[feature.__name__ for feature in FEATURES])
    args = parser.parse_args()
    print("| Feature | Input | Command | API |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for feature in FEATURES:
            if not args.only or feature.__name__ in args.only:
                for row in feature(Path(folder), args.run):
                    print("|", " | ".join([feature.__name__, *row]), "|", flush=True)
