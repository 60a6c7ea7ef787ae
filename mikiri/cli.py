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

PROFILE_HELP = "arena, sekiro, elden-ring, dark-souls-2, or a TOML file"
RUN_HELP = "a run folder or a Redis URL (default: $MIKIRI_RUN, then the only live local run)"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1, not {text!r}")
    return int(text)


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a whole number from 0, not {text!r}")
    return int(text)


def window_size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not all(side.isdecimal() and 100 <= int(side) <= 8192 for side in (width, height)):
        raise argparse.ArgumentTypeError(f"give a size such as 1280x720, not {text!r}")
    return int(width), int(height)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="mikiri", description="Learn games from pixels.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    train = command("train", "train an agent, or go on with a run")
    add = train.add_argument
    add(
        "target",
        metavar="PRESET|FILE",
        help="breakout, any ALE ROM name, gym:ID, a profile or a TOML file",
    )
    add("--run", metavar="DIR", type=Path, help="the run folder (default: runs/PRESET)")
    add("--minutes", metavar="M", type=float, help="the whole run's budget in time")
    add("--steps", metavar="N", type=positive, help="the whole run's budget in env steps")
    add("--algo", help="the algorithm (default: dqn)")
    add("--actors", metavar="N", type=positive, help="actors (default: fill the cluster)")
    add("--seed", metavar="N", type=natural, help="the seed (default: 1)")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change any setting")
    add("--redis", metavar="URL", help="use this Redis rather than start one")
    add("--host", action="store_true", help="play the profile's game on this machine's screen")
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

    add = command("invite", "let one game host join a run").add_argument
    add("name", metavar="NAME", help="the host's name; inviting it again ends its old invite")
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)
    add("--address", metavar="HOST:PORT", help="how the host reaches Redis, if not as we do")
    add("--revoke", action="store_true", help="end the invite, and cut the host off")

    add = command("host", "play a real game on this screen, for a run").add_argument
    add("profile", metavar="PROFILE", help=PROFILE_HELP)
    add("--join", metavar="INVITE", help="what `mikiri invite` printed (default: $MIKIRI_INVITE)")
    add("--dry-run", action="store_true", help="watch and decide, but press and send nothing")

    hud = command("hud", "work with a game's bars").add_subparsers(required=True)
    add = hud.add_parser("read", help="read the bars in screenshots").add_argument
    add("profile", metavar="PROFILE", help=PROFILE_HELP)
    add("images", metavar="IMAGE", nargs="+", help="a screenshot of the game's picture alone")
    add("--draw", metavar="DIR", type=Path, help="save copies here, with the readings drawn in")
    add("--json", action="store_true", help="print JSON")

    add = command("arena", "open mikiri's own small fighting game").add_argument
    add("--mode", choices=["boss", "enemies"], default="boss")
    add("--size", metavar="WxH", type=window_size, default=(1280, 720))
    add("--seed", metavar="N", type=natural)
    add("--truth", metavar="FILE", type=Path, help="log keys, bars and results as JSON lines")
    add("--train", nargs=argparse.REMAINDER, help="let an agent learn it; train's options follow")
    return root


def main(argv: Sequence[str] | None = None) -> NoReturn:
    args = parser().parse_args(argv, argparse.Namespace(started=time.monotonic()))
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import_module(f"mikiri.commands.{args.command}").run(args)
    except (MikiriError, OSError) as error:
        if os.environ.get("MIKIRI_DEBUG"):
            raise
        sys.exit(" ".join(str(error).split()))
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(0)
