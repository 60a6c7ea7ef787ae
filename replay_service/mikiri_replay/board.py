"""What the supervisor posts for anyone who has only the Redis URL."""

from pydantic import ValidationError

from mikiri_core.errors import MikiriError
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


def read_manifest(store: Store) -> Manifest:
    with store.talk() as client:
        text = client.get(store.manifest)
    if not text:
        raise MikiriError(f"Redis at {store.address} does not hold the run {store.run_id}.")
    try:
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise MikiriError("The run has a format that this version of mikiri lacks.") from error


def run_ids(server: Server) -> list[str]:
    with server.talk() as client:
        return sorted(run_id.decode() for run_id in client.smembers(RUNS))


def read_status(store: Store) -> tuple[bytes | None, bool]:
    """The last status, and whether its supervisor is still posting."""
    with store.talk() as client:
        status, alive = client.mget(store.status, store.alive)
    return status, bool(alive)
