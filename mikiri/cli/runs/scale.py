import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, suppress

from mikiri import runs
from mikiri.cli.arguments import RUN_HELP, positive
from mikiri_cluster.run_folder.status import Status
from mikiri_cluster.workers.layout import MAX_ACTORS_PER_CORE
from mikiri_core.config.cluster import Actors
from mikiri_core.config.run import REAL_GAME
from mikiri_core.errors import MikiriError
from mikiri_replay import run_state
from mikiri_replay.store import ReplayDown

PATIENCE_S = 300
LOOK_EVERY_S = 0.25


def count_or_auto(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else positive(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("actors", metavar="N", type=count_or_auto, help="a number, or auto to fill the cluster")
    add("run", metavar="RUN", nargs="?", help=RUN_HELP)


def run(args: Namespace) -> None:
    """Returns once the actors are playing."""
    where, wanted = runs.named_or_only(args.run), args.actors
    with closing(runs.live_store(where)) as store:
        store.ping()
        news = _follow(f"{where.partition('#')[0]}#{store.run_id}" if runs.is_url(where) else where)
        _check(wanted, next(status for status in news if status.most_actors is not None))
        while (taken := next(news)).wanted_actors != wanted:
            with suppress(ReplayDown):
                run_state.ask_for_actors(store, wanted)
    status = next(s for s in news if s.wall_s > taken.wall_s and _has_settled(s, wanted))
    print(f"The run has {status.actors} actor{'s' * (status.actors > 1)}.")
    if status.actors > max(1, status.cores - 1):
        print(f"They and the learner share the {status.cores} cores that the run has.")


def _follow(where: str) -> Iterator[Status]:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        status = runs.status(where)
        if not status.is_live:
            raise MikiriError(status.error or f"The run is {status.state}.")
        yield status
        time.sleep(LOOK_EVERY_S)
    raise MikiriError(f"The run has not changed in {PATIENCE_S} s. See `mikiri status`.")


def _check(wanted: Actors, status: Status) -> None:
    if status.game.startswith(REAL_GAME):
        raise MikiriError("A real game has hosts, not actors. `mikiri invite NAME` adds one.")
    if not status.most_actors:
        raise MikiriError("A --serial run keeps its actors. Stop it, and go on with --actors N.")
    if wanted != "auto" and wanted > status.most_actors:
        lacks_cores = status.most_actors == MAX_ACTORS_PER_CORE * status.cores
        why = (
            f"{MAX_ACTORS_PER_CORE} for each core. Add nodes first."
            if lacks_cores
            else "one for each game. Stop it, and go on with a larger --set env.count=N."
        )
        raise MikiriError(f"The run can have at most {status.most_actors} actors: {why}")


def _has_settled(status: Status, wanted: Actors) -> bool:
    if status.wanted_actors != wanted:
        raise MikiriError(f"Someone has scaled the run to {status.wanted_actors} meanwhile.")
    is_starting = any(player.state == "starting" for player in status.players)
    return bool(status.actors) and wanted in ("auto", status.actors) and not is_starting
