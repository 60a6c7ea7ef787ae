"""The command line's grammar. Commands are imported only once chosen, so that --help is quick."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from mikiri_core.errors import MikiriError

RUN_HELP = "a run folder or a Redis URL (default: $MIKIRI_RUN, then the only live local run)"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1, not {text!r}")
    return int(text)


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number from 0, not {text!r}")
    return int(text)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="mikiri", description="Learn games from pixels.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")

    train = command("train", "train an agent, or go on with a run")
    add = train.add_argument
    add("target", metavar="PRESET|FILE", help="breakout, any ALE ROM name, gym:ID or a TOML file")
    add("--run", metavar="DIR", type=Path, help="the run folder (default: runs/PRESET)")
    add("--minutes", metavar="M", type=float, help="the whole run's budget in time")
    add("--steps", metavar="N", type=positive, help="the whole run's budget in env steps")
    add("--algo", help="the algorithm (default: dqn)")
    add("--actors", metavar="N", type=positive, help="actors (default: fill the cluster)")
    add("--seed", metavar="N", type=natural, help="the seed (default: 1)")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change any setting")
    add("--redis", metavar="URL", help="use this Redis rather than start one")
    where = train.add_mutually_exclusive_group().add_argument
    where("--ray", metavar="ADDRESS", help="use this Ray cluster rather than start one")
    where("--serial", action="store_true", help="one process and no Ray; repeatable with --steps")

    add = command("eval", "score the newest checkpoint on whole games").add_argument
    add("run", metavar="RUN", nargs="?", help="a run folder")
    add("--episodes", metavar="N", type=positive, default=30, help="games (default: 30)")
    add("--sticky", action="store_true", help="ALE repeats an action a quarter of the time")
    add("--seed", metavar="N", type=natural, default=0, help="picks the games (default: 0)")
    add("--video", metavar="FILE", type=Path, help="film the first game, as .mp4 or .webm")
    add("--json", action="store_true", help="print JSON")

    add = command("status", "show how a live or finished run is doing").add_argument
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)
    add("--json", action="store_true", help="print JSON")
    return root


def main(argv: Sequence[str] | None = None) -> NoReturn:
    args = parser().parse_args(argv, argparse.Namespace(started=time.monotonic()))
    try:
        import_module(f"mikiri.commands.{args.command}").run(args)
    except (MikiriError, OSError) as error:
        if os.environ.get("MIKIRI_DEBUG"):
            raise
        sys.exit(" ".join(str(error).split()))
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)
