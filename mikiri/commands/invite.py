import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from mikiri import runs
from mikiri_cluster.folder import RunFolder
from mikiri_cluster.redis_process import LOOPBACK, saved_url
from mikiri_core.config import REAL_GAME
from mikiri_core.errors import MikiriError
from mikiri_replay import hosts
from mikiri_replay.store import Store


def run(args: Namespace) -> None:
    where = runs.named_or_only(args.run)
    status = runs.status(where)
    if status.state not in ("starting", "training"):
        raise MikiriError(f"The run is {status.state}. Invites are made while it trains.")
    if not status.game.startswith(REAL_GAME):
        raise MikiriError(f"The run plays {status.game}, which is not a game that a host plays.")
    url = where.partition("#")[0] if runs.is_url(where) else saved_url(RunFolder(Path(where)).redis)
    if not url:
        raise MikiriError("The run uses a Redis of yours. Give that URL in place of the folder.")

    with closing(Store(url, status.run_id)) as store:
        if args.revoke:
            hosts.revoke(store, args.name)
            return
        print(hosts.invite(store, url, args.name, args.address))
    # The invite alone goes to stdout, so that a script can take it.
    print(
        f"\nOn the game's PC: mikiri host {status.game.removeprefix(REAL_GAME)} --join INVITE",
        file=sys.stderr,
    )
    if (args.address or store.address).startswith(LOOPBACK):
        print(
            "It works on this machine only. For another, train with --set cluster.listen=ADDRESS.",
            file=sys.stderr,
        )
