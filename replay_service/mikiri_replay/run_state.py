"""The newest state of a run, for anyone with its URL: the manifest, the status and the weights."""

from pydantic import ValidationError

from mikiri_core.chunk import WeightsVersion
from mikiri_core.config.cluster import Actors
from mikiri_core.errors import MikiriError
from mikiri_core.migrations import UPGRADE_NOTICE
from mikiri_core.spec import Manifest
from mikiri_replay.store import Store

# Long enough for Ray to start, during which nothing is posted.
ALIVE_S = 30
REQUEST_S = 10


def announce(store: Store, manifest: Manifest) -> None:
    store.put(store.notice, UPGRADE_NOTICE)
    store.put(store.manifest, manifest.model_dump_json())


def is_announced(store: Store) -> bool:
    return bool(store.peek(store.manifest, 1)[0])


def update(store: Store, status: str, owner: str | None) -> None:
    """`owner` tells the supervisor from one on a copy of its folder. An ended run has none."""
    store.put(store.status, status)
    if owner:
        store.put(store.alive, owner, ALIVE_S)
    else:
        store.delete(store.alive)


def owner(store: Store) -> str | None:
    name = store.get(store.alive)
    return name.decode() if name else None


def ask_for_actors(store: Store, actors: Actors) -> None:
    store.put(store.request, str(actors), REQUEST_S)


def take_request(store: Store) -> str | None:
    request = store.take(store.request)
    return request.decode(errors="replace") if request else None


def read_manifest(store: Store) -> Manifest:
    if store.get(store.notice) not in (None, UPGRADE_NOTICE):
        raise MikiriError("The run is on another version of mikiri. Upgrade the older side.")
    if not (text := store.get(store.manifest)):
        raise MikiriError(f"The store at {store.address} does not hold the run {store.run_id}.")
    try:
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise MikiriError("The run needs a newer mikiri. Upgrade it on this machine.") from error


def read_status(store: Store) -> tuple[bytes | None, bool]:
    """The last status, and whether its supervisor is still posting."""
    is_alive = bool(owner(store))
    return store.get(store.status), is_alive


def publish_weights(store: Store, version: WeightsVersion, data: bytes) -> None:
    fields: dict[str, bytes | str] = {"token": "{} {}".format(*version), "data": data}
    store.put_fields(store.weights, fields, is_lasting=False)


def stored_version(store: Store) -> WeightsVersion | None:
    text = store.field(store.weights, "token")
    return WeightsVersion(*map(int, text.split())) if text else None


def weights_other_than(store: Store, version: WeightsVersion | None) -> bytes | None:
    """The stored weights if they are not these. After a restart, other can also mean older."""
    return None if stored_version(store) in (version, None) else store.field(store.weights, "data")
