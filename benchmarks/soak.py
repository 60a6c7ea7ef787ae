"""A long run whose actor or host is killed now and then. It prints what must level off.

python -m benchmarks.soak breakout
python -m benchmarks.soak arena    # Needs a display, such as Xvfb.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from benchmarks.running import family_total, is_actor, memory, running
from mikiri.runs import live_store
from tests.command import mikiri, saved_status
from tests.waiting import wait_until

COLUMNS = "Minute", "Memory MB", "Disk MB", "Descriptors", "Streams", "Restarts", "Steps", "Score"


def usage(parents, run):
    held, descriptors = (family_total(parents, each) for each in (memory, psutil.Process.num_fds))
    disk = 0
    for path in run.rglob("*"):
        with suppress(FileNotFoundError):
            disk += path.stat().st_size
    status = saved_status(run)
    with closing(live_store(str(run))) as store, store.talk() as client:
        streams = len(list(client.scan_iter(_type="stream")))
    counts = status["restarts"], status["env_steps"], round(status["score"] or 0, 1)
    return round(held / 1e6), round(disk / 1e6), descriptors, streams, *counts


def soak(game, minutes, every, more, run):
    with ExitStack() as cleanup:
        supervisor = cleanup.enter_context(running("train", game, "--run", run, *more))
        wait_until(lambda: saved_status(run).get("hardware"), 300)
        if has_host := game == "arena":
            cleanup.enter_context(running("arena", "--size", "640x360"))
            join = "host", game, "--join", mikiri("invite", "soak", run).strip()
        print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
        for turn in range(1, round(minutes / every) + 1):
            host = cleanup.enter_context(running(*join)) if has_host else None
            time.sleep(60 * every)
            row = f"{turn * every:g}", *usage([supervisor, *filter(None, [host])], run)
            print("|", " | ".join(map(str, row)), "|", flush=True)
            (host or next(filter(is_actor, supervisor.children(recursive=True)))).kill()
    print("Kept:", *sorted(path.relative_to(run) for path in run.rglob("*") if path.is_file()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("game")
    parser.add_argument("--minutes", type=float, default=90)
    parser.add_argument("--every", type=float, default=5, help="minutes between kills")
    args, for_train = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        soak(args.game, args.minutes, args.every, for_train, Path(scratch, "run"))
