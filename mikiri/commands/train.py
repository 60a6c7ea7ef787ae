import math
import os
import shlex
import shutil
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from mikiri import display, profiles, settings
from mikiri_actors.emulators import contract_of
from mikiri_actors.game.profile import Profile
from mikiri_actors.game.spool import host_home
from mikiri_cluster.crew import Hosting
from mikiri_cluster.folder import RunFolder
from mikiri_cluster.run import train
from mikiri_cluster.status import Status
from mikiri_core.config import REAL_GAME, Config
from mikiri_core.errors import MikiriError
from mikiri_core.manifest import Contract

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
    contract, hosting = _game(args, config)
    if folder.holds_a_run:
        print(f"Going on with the run in {folder.path}. Another --run starts a new one.")
    with display.progress() as watch:
        status = train(
            config,
            contract,
            folder,
            redis_url=args.redis,
            ray_address=args.ray,
            serial=args.serial,
            hosting=hosting,
            watch=watch,
            started=args.started,
        )
    print(display.table(display.describe(status)))
    print(f"\nThe run is in {folder.path}. Next:")
    for command, purpose in _next_steps(args, folder.path, status):
        print(f"  {shlex.join([_program(), *command])}\n      {purpose}")


def _game(args: Namespace, config: Config) -> tuple[Contract, Hosting | None]:
    env = config.env
    if args.host and (args.serial or args.ray or not env.is_real_game):
        raise MikiriError("--host needs a game profile, and goes with neither --serial nor --ray.")
    if not env.is_real_game:
        return contract_of(env), None
    source = settings.profile_of(args.target, config)
    profile = (profiles.load_to_play if args.host else profiles.load)(source)
    contract = profile.contract(env.size, env.colour, env.stack)
    if args.host:
        return contract, Hosting(partial(profiles.load_to_play, source), host_home())
    return contract, Hosting(partial(_nodes_own_profile, profile.name))


def _nodes_own_profile(name: str) -> Profile:
    return profiles.load_to_play(os.environ.get("MIKIRI_PROFILE", name))


def _next_steps(args: Namespace, folder: Path, status: Status) -> list[tuple[list[str], str]]:
    again = ["train", args.target, "--run", str(folder), *(["--host"] if args.host else [])]
    if status.state != "finished":
        more = again, "goes on from here"
    elif args.steps:
        more = [*again, "--steps", str(2 * status.env_steps)], "trains as long again"
    else:
        more = [*again, "--minutes", str(math.ceil(status.wall_s / 30 - 0.5) or 1)], "trains longer"
    if status.game.startswith(REAL_GAME):
        return [more]
    return [
        (["eval", str(folder), "--video", "game.mp4"], "scores the agent and films a game"),
        more,
    ]


def _program() -> str:
    """After `make train` the virtual environment is not active, and `mikiri` is not on PATH."""
    return "mikiri" if shutil.which("mikiri") or Path(sys.argv[0]).suffix else sys.argv[0]
