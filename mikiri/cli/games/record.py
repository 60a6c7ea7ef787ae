import math
import re
import shlex
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from contextlib import closing
from pathlib import Path

from mikiri import profiles
from mikiri.cli import display
from mikiri.cli.arguments import PROFILE_HELP
from mikiri.cli.games.common import as_train_would, keep_playing
from mikiri_actors.screen.actor import NoRun, ScreenActor
from mikiri_actors.screen.host.spool import host_home
from mikiri_actors.screen.human_input import HumanInput
from mikiri_actors.screen.profile import Profile
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.recording import SUFFIX, RecordingWriter

RECORDINGS = Path("recordings")


def _minutes(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) > 0):
        raise ArgumentTypeError(f"give a number above 0, not {text!r}")
    return float(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("profile", metavar="PROFILE", help=PROFILE_HELP)
    add("--out", metavar="FILE", type=Path, help="a new file (default: one in recordings/)")
    add("--minutes", metavar="M", type=_minutes, help="stop after this much recorded play")
    add("--run", metavar="DIR", type=Path, help="the run that it is for (default: runs/PROFILE)")
    add("--preset", metavar="NAME|FILE", help="as you will for train")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="as you will for train")


def run(args: Namespace) -> None:
    profile = profiles.load_to_play(args.profile)
    human = HumanInput(profile)
    _, spec = as_train_would(args.profile, profile, args.set, args.run, args.preset)
    wanted_steps = 60 * args.minutes * profile.rate if args.minutes else math.inf

    with (
        closing(RecordingWriter(args.out or _new_path(profile), spec)) as writer,
        closing(
            ScreenActor(profile, spec, None, NoRun(writer.add), host_home(), human=human)
        ) as actor,
    ):

        def step() -> None:
            if writer.is_full:
                raise Stopped("The recording is as large as one may be.")
            if writer.steps >= wanted_steps:
                raise Stopped("The time is up.")
            actor.step()

        def rows() -> dict[str, str]:
            about = display.describe_host(actor.beat())
            shown = {name: about[name] for name in ("doing", "readings", "action")}
            return shown | {"recorded": _length(writer, profile)}

        print(f"Only these keys are recorded: {_controls(profile)}.", flush=True)
        keep_playing(profile, step, rows, "Start each fight yourself.")

    if not writer.steps:
        raise MikiriError(f"Nothing was recorded. The last state was: {actor.beat().doing}.")
    print(display.table(_summary(writer, human, profile)))
    if not human.presses:
        print(
            "None of the profile's keys was pressed, so this would teach the agent to stand still."
        )
    train = ["mikiri", "train", args.profile, "--demos", str(writer.path)]
    train += ["--run", str(args.run)] if args.run else []
    train += ["--preset", args.preset] if args.preset else []
    train += [word for each in args.set for word in ("--set", each)]
    print(f"\nThe recording is in {writer.path}. Next:\n  {shlex.join(train)}")


def _new_path(profile: Profile) -> Path:
    name = re.sub(r"[^\w-]+", "-", profile.name)
    return RECORDINGS / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIX}"


def _controls(profile: Profile) -> str:
    actions = profile.actions.items()
    return ", ".join(f"{'+'.join(each.keys)} ({name})" for name, each in actions if each.keys)


def _length(writer: RecordingWriter, profile: Profile) -> str:
    return f"{display.clock(writer.steps * profile.tick_s)} of play, in {writer.steps:,} steps"


def _summary(writer: RecordingWriter, human: HumanInput, profile: Profile) -> dict[str, str]:
    ends = Counter(episode.cause for episode in writer.episodes)
    shares = (
        f"{writer.choices[n] / writer.steps:.0%} {name}" for n, name in enumerate(profile.actions)
    )
    return {
        "recorded": _length(writer, profile),
        "fights": ", ".join(f"{count} {end}" for end, count in ends.most_common()) or "none ended",
        "actions": ", ".join(shares),
        "presses": f"{human.presses:,}, of which {human.presses_lost:,} fitted no step's action",
    }
