"""Opens the store that a URL names."""

from pathlib import Path

from mikiri_replay.redis_store import RedisStore
from mikiri_replay.sqlite_store import SCHEME, SqliteStore
from mikiri_replay.store import Store


def open_store(url: str, run_id: str) -> Store:
    if url.startswith(SCHEME):
        return SqliteStore(Path(url.removeprefix(SCHEME)), run_id)
    return RedisStore(url, run_id)
