"""Finding the run that a user means, and reading its status."""

import os
from contextlib import closing
from pathlib import Path

from mikiri_cluster.run_folder.folder import RunFolder, live_folders
from mikiri_cluster.run_folder.redis_url import VARIABLE, live_url
from mikiri_cluster.run_folder.status import Status
from mikiri_core.errors import MikiriError
from mikiri_replay import run_state
from mikiri_replay.redis_store import RedisStore, Server
from mikiri_replay.sqlite_store import SqliteStore
from mikiri_replay.store import Store


def is_url(run: str) -> bool:
    return "://" in run


def named_or_only(run: str | None) -> str:
    if run := run or os.environ.get("MIKIRI_RUN"):
        return run
    paths = [str(folder.path) for folder in live_folders()]
    if len(paths) != 1:
        found = f"Several runs are live ({', '.join(paths)})" if paths else "No run is live here"
        raise MikiriError(f"{found}. Name a run folder or a Redis URL.")
    return paths[0]


def folder_named(run: str | None) -> str:
    if is_url(where := named_or_only(run)):
        raise MikiriError("Checkpoints are in the run folder, so give that, not a Redis URL.")
    return where


def live_store(run: str) -> Store:
    """The store of a live run, from its folder or its URL. The caller closes it."""
    found = status(run)
    if not found.is_live:
        raise MikiriError(f"The run is {found.state}, and this needs one that is live.")
    if not is_url(run) and (folder := RunFolder(Path(run))).launch().is_local:
        return SqliteStore(folder.database, found.run_id)
    url = run.partition("#")[0] if is_url(run) else live_url(RunFolder(Path(run)).redis)
    if not url:
        raise MikiriError(f"The run's Redis is the one in its {VARIABLE}. Set that here too.")
    return RedisStore(url, found.run_id)


def status(run: str) -> Status:
    if not is_url(run):
        return RunFolder(Path(run)).status()
    url, _, wanted = run.partition("#")
    with closing(Server(url)) as server:
        run_ids = [run_id for run_id in server.run_ids() if wanted in ("", run_id)]
    live: list[Status] = []
    ended: list[Status] = []
    for run_id in run_ids:
        with closing(RedisStore(url, run_id)) as store:
            text, alive = run_state.read_status(store)
        if text:
            (live if alive else ended).append(Status.model_validate_json(text))
    found = live or [each.at_rest() for each in ended]
    if not found:
        raise MikiriError(f"Redis at {server.address} holds no run {wanted}".rstrip() + ".")
    if found[1:]:
        names = ", ".join(f"#{each.run_id} ({each.game})" for each in found)
        raise MikiriError(f"Redis at {server.address} holds several runs. Add to its URL: {names}.")
    return found[0]
