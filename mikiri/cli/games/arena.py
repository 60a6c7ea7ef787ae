import subprocess
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from mikiri.cli.arguments import natural, window_size
from mikiri.cli.parser import parse
from mikiri_core.errors import MikiriError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", choices=["boss", "enemies", "duel"], default="boss")
    add("--size", metavar="WxH", type=window_size, default=(1280, 720))
    add("--seed", metavar="N", type=natural)
    add("--truth", metavar="FILE", type=Path, help="log keys, bars and results as JSON lines")
    add("--train", nargs=REMAINDER, help="let an agent learn it; train's options follow")


def run(args: Namespace) -> None:
    if args.train is None:
        _play(args)
    else:
        _train(args)


def _play(args: Namespace) -> None:
    from mikiri_actors.arena.window import play

    try:
        play(args.mode, args.size, args.seed, args.truth)
    except RuntimeError as error:  # pygame's own error is one.
        raise MikiriError(f"Cannot open the arena's window: {error}") from error


def _train(args: Namespace) -> None:
    from mikiri_cluster.exit_cleanup import ExitCleanup

    profile = "duel" if args.mode == "duel" else "arena"
    train_args = parse(["train", profile, "--host", *args.train], started=args.started)
    options = {
        "mode": args.mode,
        "size": "x".join(map(str, args.size)),
        "seed": args.seed,
        "truth": args.truth,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    # A session of its own keeps Ctrl-C from closing the window before the host has let go.
    with subprocess.Popen(
        [sys.executable, "-m", "mikiri", "arena", *flags], start_new_session=True
    ) as window:
        try:
            with closing(ExitCleanup("kill", window.pid)):
                train_args.command(train_args)
        finally:
            window.terminate()
