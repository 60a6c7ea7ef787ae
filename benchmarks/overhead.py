"""Where a default run's CPU time goes, and its actors' rate beside that of ALE alone."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
from ale_py.vector_env import AtariVectorEnv

from benchmarks.running import PAST_WARM_UP, is_actor, running
from mikiri_cluster.run_folder.folder import RunFolder
from tests.command import saved_status
from tests.waiting import wait_until


def bare_rate(game, count, seconds):
    """Steps for a second of CPU, with ALE's own preprocessing, no stack, and random actions."""
    envs, rng = AtariVectorEnv(game, count, num_threads=1, stack_num=1), np.random.default_rng(0)
    envs.reset(seed=0)
    began, steps = time.process_time(), 0
    while (spent := time.process_time() - began) < seconds:
        envs.step(rng.integers(envs.single_action_space.n, size=count))
        steps += count
    return steps / spent


def cpu_seconds(supervisor):
    spent = Counter()
    for process in (supervisor, *supervisor.children(recursive=True)):
        if process is supervisor:
            part = "supervisor"
        elif process.name().startswith("ray::Worker"):
            part = "actors" if is_actor(process) else "learner"
        else:
            part = "Redis" if process.name().endswith("-server") else "Ray"
        spent[part] += sum(process.cpu_times()[:2])
    return spent


def measure(game, seconds, run):
    with running("train", game, "--run", run) as supervisor:
        wait_until(lambda: saved_status(run).get("env_steps", 0) > PAST_WARM_UP, 300)
        cpu_before, before = cpu_seconds(supervisor), saved_status(run)
        time.sleep(seconds)
        cpu, after = cpu_seconds(supervisor) - cpu_before, saved_status(run)
    wall_s, steps = (after[key] - before[key] for key in ("wall_s", "env_steps"))
    for part, spent in cpu.most_common():
        print(f"{part}: {spent / wall_s / len(psutil.Process().cpu_affinity()):.1%} of the machine")
    ours, bare = steps / cpu["actors"], bare_rate(game, RunFolder(run).config().env.count, 8)
    print(f"Steps for a second of CPU: actors {ours:,.0f}, ALE {bare:,.0f}: {ours / bare:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="breakout")
    parser.add_argument("--seconds", type=float, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(args.game, args.seconds, Path(scratch, "run"))
