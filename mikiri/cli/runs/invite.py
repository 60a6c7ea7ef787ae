import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from mikiri import runs
from mikiri.cli.arguments import RUN_HELP
from mikiri_cluster.redis_server import EVERYWHERE, LOOPBACK
from mikiri_core.config.run import REAL_GAME
from mikiri_core.errors import MikiriError
from mikiri_replay import invites, run_state
from mikiri_replay.redis_store import RedisStore


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the host's name; inviting it again ends its old invite")
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)
    add("--address", metavar="HOST:PORT", help="how the host reaches Redis, if not as we do")
    add("--revoke", action="store_true", help="end the invite, and cut the host off")


def run(args: Namespace) -> None:
    with closing(runs.live_store(runs.named_or_only(args.run))) as store:
        game = run_state.read_manifest(store).spec.game
        if not game.startswith(REAL_GAME):
            raise MikiriError(f"The run plays {game}, which is not a game that a host plays.")
        if not isinstance(store, RedisStore):
            raise MikiriError("A local run has one host, its own. Invites need a run on Redis.")
        if args.revoke:
            invites.revoke(store, args.name)
            return
        # Inside a container, only Compose knows where Redis is published.
        published = os.environ.get("MIKIRI_PUBLISHED", "").replace(EVERYWHERE, LOOPBACK)
        address = args.address or published or store.address
        print(invites.invite(store, store.url, args.name, address))
    # The invite alone goes to stdout, so that a script can take it.
    print(
        f"\nOn the game's PC: mikiri host {game.removeprefix(REAL_GAME)} --join INVITE",
        file=sys.stderr,
    )
    if address.startswith(LOOPBACK):
        print(
            "It works on this machine only. For another, train with --set cluster.listen=ADDRESS,"
            " or start Compose with MIKIRI_LISTEN=ADDRESS.",
            file=sys.stderr,
        )
