import os
import subprocess
import sys
import threading
from argparse import REMAINDER, SUPPRESS, ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import psutil

from mikiri.cli.arguments import natural, window_size
from mikiri.cli.parser import parse
from mikiri_core.errors import MikiriError
from mikiri_core.process import DETACHED


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", choices=["boss", "enemies", "duel"], default="boss")
    add("--size", metavar="WxH", type=window_size, default=(1280, 720))
    add("--seed", metavar="N", type=natural)
    add("--truth", metavar="FILE", type=Path, help="log keys, bars and results as JSON lines")
    add("--ends-with", type=natural, help=SUPPRESS)
    add("--train", nargs=REMAINDER, help="let an agent learn it; train's options follow")


def run(args: Namespace) -> None:
    if args.train is None:
        _play(args)
    else:
        _train(args)


def _play(args: Namespace) -> None:
    from mikiri_actors.arena.window import play

    if args.ends_with:
        threading.Thread(target=_end_with, args=[args.ends_with], daemon=True).start()
    try:
        play(args.mode, args.size, args.seed, args.truth)
    except RuntimeError as error:  # pygame's own error is one.
        raise MikiriError(f"Cannot open the arena's window: {error}") from error


def _end_with(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(pid).wait()
    os._exit(0)


def _train(args: Namespace) -> None:
    profile = "duel" if args.mode == "duel" else "arena"
    train_args = parse(["train", profile, "--host", *args.train], started=args.started)
    options = {
        "mode": args.mode,
        "size": "x".join(map(str, args.size)),
        "seed": args.seed,
        "truth": args.truth,
        "ends-with": os.getpid(),
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    # Ctrl-C must not close the window before the host has let go.
    command = [sys.executable, "-m", "mikiri", "arena", *flags]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **DETACHED) as window:
        try:
            train_args.command(train_args)
        finally:
            window.terminate()
