"""The newest state of a run, for anyone with its URL: the manifest, the status and the weights."""

from pydantic import ValidationError

from mikiri_core.chunk import WeightsVersion
from mikiri_core.config.cluster import Actors
from mikiri_core.errors import MikiriError
from mikiri_core.migrations import UPGRADE_NOTICE
from mikiri_core.spec import Manifest
from mikiri_replay.store import Server, Store

RUNS = "mikiri:runs"
# Long enough for Ray to start, during which nothing is posted.
ALIVE_S = 30
REQUEST_S = 10


def announce(store: Store, manifest: Manifest) -> None:
    with store.talk() as client:
        client.sadd(RUNS, store.run_id)
        client.mset({store.notice: UPGRADE_NOTICE, store.manifest: manifest.model_dump_json()})


def update(store: Store, status: str, owner: str | None) -> None:
    """`owner` tells the supervisor from one on a copy of its folder. An ended run has none."""
    with store.talk() as client:
        pipeline = client.pipeline(transaction=False).set(store.status, status)
        if owner:
            pipeline.set(store.alive, owner, ex=ALIVE_S)
        else:
            pipeline.delete(store.alive)
        pipeline.execute()


def owner(store: Store) -> str | None:
    with store.talk() as client:
        name = client.get(store.alive)
    return name.decode() if name else None


def server_life(store: Store) -> tuple[str, bool]:
    """A name that changes when the server restarts, and whether the run is announced there."""
    with store.talk() as client:
        pipeline = client.pipeline(transaction=False).info("server").exists(store.manifest)
        server, has_run = pipeline.execute()
    return str(server.get("run_id")), bool(has_run)


def ask_for_actors(store: Store, actors: Actors) -> None:
    with store.talk() as client:
        client.set(store.request, actors, ex=REQUEST_S)


def take_request(store: Store) -> str | None:
    with store.talk() as client:
        request = client.getdel(store.request)
    return request.decode(errors="replace") if request else None


def read_manifest(store: Store) -> Manifest:
    with store.talk() as client:
        if client.get(store.notice) not in (None, UPGRADE_NOTICE):
            raise MikiriError("The run is on another version of mikiri. Upgrade the older side.")
        text = client.get(store.manifest)
    if not text:
        raise MikiriError(f"Redis at {store.address} does not hold the run {store.run_id}.")
    try:
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise MikiriError("The run needs a newer mikiri. Upgrade it on this machine.") from error


def run_ids(server: Server) -> list[str]:
    with server.talk() as client:
        return sorted(run_id.decode() for run_id in client.smembers(RUNS))


def read_status(store: Store) -> tuple[bytes | None, bool]:
    """The last status, and whether its supervisor is still posting."""
    with store.talk() as client:
        status, alive = client.mget(store.status, store.alive)
    return status, bool(alive)


# Weights change several times a second and are worthless after a restart, so they are kept out
# of the append-only file.
_WRITE_UNLOGGED = """
redis.set_repl(redis.REPL_NONE)
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'data', ARGV[2])
"""


def publish_weights(store: Store, version: WeightsVersion, data: bytes) -> None:
    with store.talk() as client:
        client.eval(_WRITE_UNLOGGED, 1, store.weights, "{} {}".format(*version), data)


def stored_version(store: Store) -> WeightsVersion | None:
    with store.talk() as client:
        text = client.hget(store.weights, "token")
    return WeightsVersion(*map(int, text.split())) if text else None


def weights_other_than(store: Store, version: WeightsVersion | None) -> bytes | None:
    """The stored weights if they are not these. After a restart, other can also mean older."""
    if stored_version(store) in (version, None):
        return None
    with store.talk() as client:
        data: bytes | None = client.hget(store.weights, "data")
    return data
