"""How soon the dashboard opens a million games, and what an open page costs training."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from subprocess import PIPE

import numpy as np

from benchmarks.running import PAST_WARM_UP, running
from tests.browser import chromium
from tests.command import saved_status
from tests.made_runs import made_run
from tests.waiting import wait_until

SCREEN = {"width": 1280, "height": 900}


def opening(browser, scratch, games):
    scores = np.random.default_rng(0).integers(400, size=games)
    run = made_run(scratch / "large", scores, ["death", "victory"] * (games // 2)).path
    for _ in range(3):
        page = browser.new_page(viewport=SCREEN)
        began = time.perf_counter()
        with running("dashboard", run, stdout=PIPE) as server:
            url = server.stdout.readline().strip()
            serving = time.perf_counter()
            page.goto(url, wait_until="commit")
            # The table is filled last, after the charts.
            wait_until(page.locator("#players td").count)
            drawn = time.perf_counter()
            page.close()
        print(
            f"{games:,} games: drawn {drawn - began:.2f} s after the command,"
            f" of which the page took {drawn - serving:.2f} s"
        )


def steps_per_s(run, seconds):
    before = saved_status(run)
    time.sleep(seconds)
    after = saved_status(run)
    return (after["env_steps"] - before["env_steps"]) / (after["wall_s"] - before["wall_s"])


def cost(browser, scratch, game, pairs, seconds):
    """The page is open and shut in turn, since the rate drifts as the agent learns."""
    run, rates = scratch / "live", {"open": [], "shut": []}
    with running("train", game, "--run", run):
        wait_until(lambda: saved_status(run).get("env_steps", 0) > PAST_WARM_UP, 300)
        with running("dashboard", run, stdout=PIPE) as server:
            url, page = server.stdout.readline().strip(), browser.new_page(viewport=SCREEN)
            for _ in range(pairs):
                page.goto(url)
                page.locator("#actions .taken").wait_for(timeout=120_000)
                rates["open"].append(steps_per_s(run, seconds))
                page.goto("about:blank")
                rates["shut"].append(steps_per_s(run, seconds))
    for name, each in rates.items():
        print(f"steps a second with the page {name}:", *(f"{rate:,.0f}" for rate in each))
    lost = 1 - statistics.fmean(rates["open"]) / statistics.fmean(rates["shut"])
    print(f"An open page, with its browser on this machine, costs {lost:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--game", default="breakout")
    parser.add_argument("--pairs", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        opening(browser, Path(scratch), args.games)
        cost(browser, Path(scratch), args.game, args.pairs, args.seconds)
