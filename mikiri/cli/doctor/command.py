import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from functools import partial

from mikiri import profiles
from mikiri.cli.arguments import PROFILE_HELP, positive
from mikiri.cli.doctor import machine
from mikiri.cli.doctor.finding import Finding
from mikiri.cli.doctor.trial import Trial
from mikiri.cli.doctor.window import check_window
from mikiri.cli.games.common import as_train_would, given_invite
from mikiri_actors.screen.profile import Profile
from mikiri_core.process import mikiri_home, use_threads

LONGEST_TRIAL_S = 300


def _seconds(text: str) -> int:
    if (seconds := positive(text)) > LONGEST_TRIAL_S:
        raise ArgumentTypeError(f"give at most {LONGEST_TRIAL_S}, not {text!r}")
    return seconds


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("profile", metavar="PROFILE", nargs="?", help=PROFILE_HELP)
    add("--join", metavar="INVITE", help="check the link to this run (default: $MIKIRI_INVITE)")
    add("--redis", metavar="URL", help="check this Redis rather than start one")
    add("--seconds", metavar="N", type=_seconds, default=30, help="of trial play (default: 30)")
    skippable = ["keys", "redis", "ray", "gpu"]
    add("--skip", action="append", choices=skippable, default=[], help="leave a check out")
    add("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> None:
    findings = []
    for finding in _findings(args):
        # Another program's error can run over several lines.
        findings.append(finding := finding._replace(detail=" ".join(finding.detail.split())))
        if not args.json:
            print(f"{finding.result:<8} {finding.check}: {finding.detail}", flush=True)
            if finding.cure:
                print(f"{'':<8} {finding.cure}")
    is_well = all(finding.result != "failed" for finding in findings)
    if args.json:
        print(json.dumps({"ok": is_well, "checks": [finding._asdict() for finding in findings]}))
    if not is_well:
        sys.exit(1)


def _findings(args: Namespace) -> Iterator[Finding]:
    profile = profiles.load(args.profile) if args.profile else None
    if profile:
        yield from _game(args, profile)
    if invite := given_invite(args.join):
        yield machine.check_link(invite, profile)
    training: dict[str, Callable[[], Finding]] = {
        "redis": partial(machine.check_redis, args.redis),
        "ray": machine.check_ray,
        "gpu": machine.check_gpu,
    }
    for name, check in training.items():
        if name in args.skip:
            yield Finding(name, "skipped", "as asked")
        elif invite:
            yield Finding(name, "skipped", "run the doctor where the learner runs")
        elif sys.platform == "win32" and name != "gpu":
            yield Finding(name, "skipped", "a run on Windows does without it")
        else:
            yield check()


def _game(args: Namespace, profile: Profile) -> Iterator[Finding]:
    config, spec = as_train_would(args.profile, profile)
    if not profile.calibrated:
        cure = f"Fit it with `mikiri calibrate {args.profile}`."
        yield Finding("profile", "failed", "it is not calibrated, so it will not play", cure)
    presses = profile.calibrated and "keys" not in args.skip
    plan = f"play at random ({profile.stop_key.upper()} stops)" if presses else "watch"
    print(f"Click the game, in a fight. The doctor will {plan}.", file=sys.stderr, flush=True)

    can_play = True
    for finding in check_window(profile.window, args.seconds):
        can_play &= finding.result == "ok" or finding.check not in ("window", "capture")
        yield finding
    if not can_play:
        checks = ("bars", "keys", "tick")
        yield from (Finding(check, "skipped", "the game cannot be seen") for check in checks)
        return
    use_threads(1)
    yield from Trial(profile, mikiri_home(), presses).run(spec, config, args.seconds)
