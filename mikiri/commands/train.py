import math
import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from mikiri import display, settings
from mikiri_actors.emulators import contract_of
from mikiri_cluster.folder import RunFolder
from mikiri_cluster.run import train
from mikiri_cluster.status import Status

FLAGS = {
    "minutes": "budget.minutes",
    "steps": "budget.steps",
    "algo": "learner.algo",
    "actors": "cluster.actors",
    "seed": "seed",
}


def run(args: Namespace) -> None:
    flags = [
        f"{key}={value}" for flag, key in FLAGS.items() if (value := vars(args)[flag]) is not None
    ]
    overrides = settings.parse_assignments(args.set + flags)
    folder = RunFolder(args.run or settings.default_folder(args.target, overrides.get("seed")))
    config = settings.resolve(args.target, overrides, folder)
    contract = contract_of(config.env)
    with display.progress() as watch:
        status = train(
            config,
            contract,
            folder,
            redis_url=args.redis,
            ray_address=args.ray,
            serial=args.serial,
            watch=watch,
            started=args.started,
        )
    print(display.table(display.describe(status)))
    print(f"\nThe run is in {folder.path}. Next:")
    for command, purpose in _next_steps(args, folder.path, status):
        print(f"  {shlex.join([_program(), *command])}\n      {purpose}")


def _next_steps(args: Namespace, folder: Path, status: Status) -> list[tuple[list[str], str]]:
    again = ["train", args.target, "--run", str(folder)]
    if status.state != "finished":
        more = again, "goes on from here"
    elif args.steps:
        more = [*again, "--steps", str(2 * status.env_steps)], "trains as long again"
    else:
        more = [*again, "--minutes", str(math.ceil(status.wall_s / 30 - 0.5) or 1)], "trains longer"
    return [
        (["eval", str(folder), "--video", "game.mp4"], "scores the agent and films a game"),
        more,
    ]


def _program() -> str:
    """After `make train` the virtual environment is not active, and `mikiri` is not on PATH."""
    return "mikiri" if shutil.which("mikiri") or Path(sys.argv[0]).suffix else sys.argv[0]
