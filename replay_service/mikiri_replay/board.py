"""What the supervisor posts for anyone who has only the Redis URL."""

from mikiri_core.manifest import Manifest
from mikiri_replay.store import Server, Store

RUNS = "mikiri:runs"
ALIVE_S = 10


def post(store: Store, manifest: Manifest, status: str, alive: bool) -> None:
    """Writes everything each time, which also repairs a Redis that has restarted empty."""
    with store.talk() as client:
        pipeline = client.pipeline(transaction=False)
        pipeline.sadd(RUNS, store.run_id)
        pipeline.set(store.manifest, manifest.model_dump_json()).set(store.status, status)
        if alive:
            pipeline.set(store.alive, 1, ex=ALIVE_S)
        else:
            pipeline.delete(store.alive)
        pipeline.execute()


def run_ids(server: Server) -> list[str]:
    with server.talk() as client:
        return sorted(run_id.decode() for run_id in client.smembers(RUNS))


def read_status(store: Store) -> tuple[bytes | None, bool]:
    """The last status, and whether its supervisor is still posting."""
    with store.talk() as client:
        status, alive = client.mget(store.status, store.alive)
    return status, bool(alive)
