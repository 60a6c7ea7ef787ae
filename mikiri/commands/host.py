import os
from argparse import Namespace
from contextlib import closing

from mikiri import display, profiles
from mikiri_actors.game.spool import host_home
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.signals import stop_on_signals
from mikiri_core.threads import use_threads
from mikiri_replay.hosts import Invite
from mikiri_replay.store import Refused, Store


def run(args: Namespace) -> None:
    profile = (profiles.load if args.dry_run else profiles.load_to_play)(args.profile)
    text = args.join or os.environ.get("MIKIRI_INVITE")
    if not text:
        raise MikiriError("Give --join INVITE. `mikiri invite NAME`, beside the run, makes one.")
    invite = Invite.parse(text)
    store = Store(invite.url, invite.run_id)
    try:
        store.ping()
    except Refused as error:
        raise MikiriError("The run does not accept this invite. Make a new one.") from error

    use_threads(1)  # The game needs the rest.
    from mikiri_actors.game.host import Host  # It imports PyTorch, which is slow.

    hint = f"{profile.stop_key.upper()} stops and {profile.pause_key.upper()} pauses."
    if args.dry_run:
        hint += " This is a dry run: nothing is pressed or sent."
    with (
        stop_on_signals() as stop,
        closing(Host(profile, store, invite.name, host_home(), args.dry_run)) as host,
        display.live(lambda: display.describe_host(host.beat()), hint),
    ):
        try:
            while not stop.is_set():
                host.step()
        except Stopped as reason:
            print(reason)
    rows = display.describe_host(host.beat())
    print(display.table({name: rows[name] for name in ("clock", "link")}))
