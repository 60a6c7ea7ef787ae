import math
import re
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

from mikiri import profiles
from mikiri.cli import display
from mikiri.cli.arguments import PROFILE_HELP
from mikiri.cli.games.common import as_train_would, keep_playing
from mikiri_actors.screen.actor import NoRun, ScreenActor
from mikiri_actors.screen.controller.controls import Action
from mikiri_actors.screen.controller.human_input import MOUSE_MOTION, HumanInput
from mikiri_actors.screen.profile import Profile
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.process import command_line, mikiri_home
from mikiri_core.recording import SUFFIX, RecordingWriter
from mikiri_core.spec import ACTION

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
    for name in (n for g in profile.action_groups.values() for n, each in g.items() if each.at):
        raise MikiriError(f'The action "{name}" moves the pointer, which cannot be recorded.')
    human = HumanInput(profile)
    _, spec = as_train_would(args.profile, profile, args.set, args.run, args.preset)
    wanted_steps = 60 * args.minutes * profile.rate if args.minutes else math.inf

    with (
        closing(RecordingWriter(args.out or _new_path(profile), spec)) as writer,
        closing(
            ScreenActor(profile, spec, None, NoRun(writer.add), mikiri_home(), human=human)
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

        print(f"These inputs are recorded: {_controls(profile)}.", flush=True)
        keep_playing(profile, step, rows, "Start each fight yourself.")

    if not writer.steps:
        raise MikiriError(f"Nothing was recorded. The last state was: {actor.beat().doing}.")
    print(display.table(_summary(writer, human, profile)))
    if human.presses <= human.unfitted.total() - human.unfitted[MOUSE_MOTION]:
        print(
            "None of the profile's keys was pressed, so this would teach the agent to stand still."
        )
    train = ["mikiri", "train", args.profile, "--demos", str(writer.path)]
    train += ["--run", str(args.run)] if args.run else []
    train += ["--preset", args.preset] if args.preset else []
    train += [word for each in args.set for word in ("--set", each)]
    print(f"\nThe recording is in {writer.path}. Next:\n  {command_line(train)}")


def _new_path(profile: Profile) -> Path:
    name = re.sub(r"[^\w-]+", "-", profile.name)
    return RECORDINGS / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIX}"


def _controls(profile: Profile) -> str:
    actions = [item for group in profile.action_groups.values() for item in group.items()]
    return ", ".join(f"{_inputs(each)} ({name})" for name, each in actions if not each.is_idle)


def _inputs(action: Action) -> str:
    chords = ([*each.keys, *[MOUSE_MOTION] * any(each.move)] for each in action.presses)
    return " then ".join("+".join(chord) for chord in chords if chord)


def _length(writer: RecordingWriter, profile: Profile) -> str:
    return f"{display.clock(writer.steps * profile.tick_s)} of play, in {writer.steps:,} steps"


def _summary(writer: RecordingWriter, human: HumanInput, profile: Profile) -> dict[str, str]:
    ends = Counter(episode.cause for episode in writer.episodes)
    rows = {
        "recorded": _length(writer, profile),
        "fights": ", ".join(f"{times} {end}" for end, times in ends.most_common()) or "none ended",
    }
    shares = (writer.choices[place] / writer.steps for place in count())
    for group, actions in profile.action_groups.items():
        heading = "actions" if group == ACTION else f"{group}:"
        rows[heading] = ", ".join(f"{next(shares):.0%} {name}" for name in actions)
    unfitted = ", ".join(f"{name} {times:,} times" for name, times in human.unfitted.most_common())
    return rows | {"presses": f"{human.presses:,}", "unfitted": unfitted or "nothing"}
