import math
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mikiri import settings
from mikiri.cli import display
from mikiri.cli.arguments import natural, positive
from mikiri.reports.diagnosis import diagnosis
from mikiri.training import train
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.redis_url import without_password
from mikiri_cluster.run_folder.status import Status
from mikiri_core.config.run import REAL_GAME
from mikiri_core.process import command_line
from mikiri_learner.algorithms import ALGORITHMS

_PASSED_ON = (
    *("run", "minutes", "steps", "algo", "actors", "seed", "preset", "start_from", "demos"),
    *("redis", "ray", "serial", "local", "host", "started"),
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "target",
        metavar="PRESET|FILE",
        help="breakout, any ALE ROM name, gym:ID, a profile or a TOML file",
    )
    add("--run", metavar="DIR", type=Path, help="the run folder (default: runs/PRESET)")
    add("--minutes", metavar="M", type=float, help="the whole run's budget in time")
    add("--steps", metavar="N", type=positive, help="the whole run's budget in env steps")
    add("--algo", choices=list(ALGORITHMS), help="the algorithm (default: by preset)")
    add("--actors", metavar="N", type=positive, help="actors (default: fill the cluster)")
    add("--seed", metavar="N", type=natural, help="the seed (default: 1)")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change any setting")
    add("--preset", metavar="NAME|FILE", help="add these settings, such as post-dqn or post-ac")
    add(
        "--from", dest="start_from", metavar="RUN", help="start from a run's or an export's weights"
    )
    add("--demos", metavar="FILE", nargs="+", default=[], help="learn from `mikiri record`'s files")
    add("--redis", metavar="URL", help="use this Redis, or `own` to start one")
    add("--host", action="store_true", help="play the profile's game on this machine's screen")
    add("--local", action="store_true", help="neither Ray nor Redis, as always on Windows")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--ray", metavar="ADDRESS", help="use this Ray cluster rather than start one")
    where("--serial", action="store_true", help="one process and no Ray; repeatable with --steps")


def run(args: Namespace) -> None:
    options = {name: vars(args)[name] for name in _PASSED_ON}
    overrides = settings.parse_assignments(args.set)
    with display.progress() as watch:
        path, status = train(args.target, settings=overrides, watch=watch, **options)
    print(display.report(status, diagnosis(status, RunFolder(path))))
    print(f"\nThe run is in {path}. Next:")
    for command, purpose in _next_steps(args, path, status):
        print(f"  {command_line([_program(), *command])}\n      {purpose}")


def _next_steps(args: Namespace, folder: Path, status: Status) -> list[tuple[list[str], str]]:
    again, budget = _same_command(args, folder), RunFolder(folder).config().budget
    if budget.spent(status.env_steps, status.wall_s) < 1:
        more = again, "goes on from here"
    elif budget.steps and status.env_steps >= budget.steps:
        more = [*again, "--steps", str(2 * status.env_steps)], "trains as long again"
    else:
        more = [*again, "--minutes", str(math.ceil(status.wall_s / 30 - 0.5) or 1)], "trains longer"
    if status.game.startswith(REAL_GAME):
        return [(["eval", str(folder)], "scores the agent, in the game on this screen"), more]
    return [
        (["eval", str(folder), "--video", "game.mp4"], "scores the agent and films a game"),
        more,
    ]


def _same_command(args: Namespace, folder: Path) -> list[str]:
    """Less its budget, which the run keeps, and what counts only at the start."""
    command = ["train", args.target, "--run", str(folder)]
    values = {
        "preset": args.preset,
        "redis": args.redis and without_password(args.redis),
        "ray": args.ray,
    }
    kept = [
        ("set", each) for each in args.set if "budget" not in settings.parse_assignments([each])
    ]
    for flag, value in (*values.items(), *kept):
        command += [f"--{flag}", value] if value else []
    return command + [f"--{flag}" for flag in ("serial", "local", "host") if vars(args)[flag]]


def _program() -> str:
    """After `make train` the virtual environment is not active, and `mikiri` is not on PATH."""
    return "mikiri" if shutil.which("mikiri") or Path(sys.argv[0]).suffix else sys.argv[0]
