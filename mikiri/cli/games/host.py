from argparse import ArgumentParser, Namespace
from contextlib import closing

from mikiri import profiles
from mikiri.cli import display
from mikiri.cli.arguments import PROFILE_HELP
from mikiri.cli.games.common import (
    as_train_would,
    given_invite,
    join,
    keep_playing,
    random_policy,
    rows_without_a_run,
)
from mikiri_actors.screen.actor import NoRun, ScreenActor
from mikiri_actors.screen.profile import Profile
from mikiri_core.errors import MikiriError
from mikiri_core.process import mikiri_home, use_threads
from mikiri_learner.algorithms import make_policy
from mikiri_replay.invites import Invite

DRY_RUN = "This is a dry run: nothing is pressed or sent."


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("profile", metavar="PROFILE", help=PROFILE_HELP)
    add("--join", metavar="INVITE", help="what `mikiri invite` printed (default: $MIKIRI_INVITE)")
    add("--dry-run", action="store_true", help="watch and decide, but press and send nothing")


def run(args: Namespace) -> None:
    profile = (profiles.load if args.dry_run else profiles.load_to_play)(args.profile)
    if text := given_invite(args.join):
        _host(profile, Invite.parse(text), args.dry_run)
    elif args.dry_run:
        _look(args.profile, profile)
    else:
        raise MikiriError("Give --join INVITE. `mikiri invite NAME`, beside the run, makes one.")


def _host(profile: Profile, invite: Invite, dry_run: bool) -> None:
    store = join(invite)
    use_threads(1)  # The game needs the rest.
    from mikiri_actors.screen.host.host import Host  # It imports PyTorch, which is slow.

    with closing(Host(profile, store, invite.name, mikiri_home(), make_policy, dry_run)) as host:
        note = DRY_RUN if dry_run else ""
        keep_playing(profile, host.step, lambda: display.describe_host(host.beat()), note)
    rows = display.describe_host(host.beat())
    print(display.table({name: rows[name] for name in ("clock", "link")}))


def _look(source: str, profile: Profile) -> None:
    config, spec = as_train_would(source, profile)
    use_threads(1)

    policy = random_policy(config, spec)
    with closing(ScreenActor(profile, spec, policy, NoRun(), mikiri_home(), dry_run=True)) as actor:
        keep_playing(profile, actor.step, lambda: rows_without_a_run(actor.beat()), DRY_RUN)
    print(display.table(rows_without_a_run(actor.beat())))
