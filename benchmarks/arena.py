"""Blind play in the arena and the host's timing, through real capture and keys.

It opens the arena on the current display, so leave the keyboard and mouse alone, or use Xvfb.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.blind import blind_play
from benchmarks.running import running
from mikiri import profiles

MIKIRI = sys.executable, "-m", "mikiri"


def timing(rate: int, minutes: float, size: str) -> None:
    """A host joins a run that is learning on the same machine, and prints its clock at the end."""
    with tempfile.TemporaryDirectory() as scratch:
        profile, run = Path(scratch, "arena.toml"), Path(scratch, "run")
        profile.write_text(
            profiles.find("arena").read_text().replace("rate = 10", f"rate = {rate}")
        )
        with (
            running("arena", "--size", size),
            running("train", profile, "--run", run, "--minutes", minutes),
        ):
            while not (run / "redis" / "url").exists():
                time.sleep(1)
            invite = subprocess.check_output([*MIKIRI, "invite", "bench", run], text=True)
            subprocess.run([*MIKIRI, "host", profile, "--join", invite], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="1280x720")
    tasks = parser.add_subparsers(dest="task", required=True)
    blind = tasks.add_parser("blind")
    blind.add_argument("policies", nargs="+", help="random, or the name of one action")
    blind.add_argument("--fights", type=int, default=10)
    timed = tasks.add_parser("timing")
    timed.add_argument("--rate", type=int, default=20)
    timed.add_argument("--minutes", type=float, default=2)
    args = parser.parse_args()
    if args.task == "blind":
        with running("arena", "--size", args.size):
            blind_play("arena", args.policies, args.fights)
    else:
        timing(args.rate, args.minutes, args.size)
