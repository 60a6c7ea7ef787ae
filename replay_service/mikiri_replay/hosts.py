"""Game hosts in Redis: their invites, and their signs of life."""

import hashlib
import re
import secrets
import socket
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from mikiri_core.errors import MikiriError
from mikiri_replay.store import Store

BEAT_S = 5
MAX_BEAT_BYTES = 8192
# A host keeps on its own disk what would leave more than this unread.
MOST_UNREAD_CHUNKS, MOST_UNREAD_BYTES = 256, 64_000_000

_NAME = r"(?!actor-)[A-Za-z0-9_-]{1,32}"
_INVITE = re.compile(
    rf"rediss?://(?P<run_id>[0-9a-f]+)\.(?P<name>{_NAME}):[0-9a-f]{{48}}@[^\s/]+(/\d*)?"
)

# A host's words end up on the user's terminal, so they may hold no control characters.
Text = Annotated[str, Field(pattern=r"^[^\p{Cc}]{0,80}$")]


class HostHeartbeat(BaseModel, allow_inf_nan=False):
    name: Text
    where: Text = Field(default_factory=lambda: socket.gethostname()[:80])
    doing: Text
    rate: float
    ticks: int
    missed: int
    latency_ms: float
    readings: dict[Text, float | None]
    action: Text | None
    link: Text
    spooled: int
    weights: int
    is_playing: bool = True


class Invite(NamedTuple):
    """An invite is a Redis URL, whose user is named after the run and the host."""

    url: str
    run_id: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "Invite":
        found = _INVITE.fullmatch(text.strip())
        if not found:
            raise MikiriError("That is not a whole invite. Copy all that `mikiri invite` printed.")
        return cls(found[0], found["run_id"], found["name"])


def invite(store: Store, url: str, name: str, address: str | None = None) -> str:
    """Makes an invite to the server at `url`, in place of any earlier one of this name."""
    if not re.fullmatch(_NAME, name):
        raise MikiriError(
            'A host\'s name is up to 32 of A-Z, a-z, 0-9, "_" and "-", and not actor-N.'
        )
    password, parts = secrets.token_hex(24), urlsplit(url)
    text = (
        f"{parts.scheme}://{_user(store, name)}:{password}@{address or store.address}{parts.path}"
    )
    if not _INVITE.fullmatch(text):
        raise MikiriError("An invite needs an address of the form HOST:PORT.")
    _set_digest(store, name, hashlib.sha256(password.encode()).hexdigest())
    return text


def revoke(store: Store, name: str) -> None:
    with store.talk() as client:
        if not client.hget(store.guests, name):
            raise MikiriError(f'The run has no invite named "{name}".')
    _set_digest(store, name, "")


def disconnect(store: Store, name: str) -> None:
    """Closes its connections too, and works on a full Redis. `restore_invites` undoes it."""
    with store.talk() as client:
        client.acl_deluser(_user(store, name))


def enlist(store: Store, name: str) -> None:
    """Makes known a host that needs no invite, because the run itself started it."""
    with store.talk() as client:
        client.hsetnx(store.guests, name, "")


def guests(store: Store) -> dict[str, str]:
    """The digest of each host's invite. It is empty where the host has none."""
    with store.talk() as client:
        return {n.decode(): digest.decode() for n, digest in client.hgetall(store.guests).items()}


def restore_invites(store: Store, known: Mapping[str, str] | None = None) -> None:
    """Redis forgets its users when it restarts. `known` is for one that forgets everything."""
    with store.talk() as client:
        listed = guests(store)
        for name, digest in ({**(known or {})} | listed).items():
            if name not in listed:
                client.hsetnx(store.guests, name, digest)
            if digest:
                rules = _rules(store, name, digest)
                client.execute_command("ACL SETUSER", _user(store, name), *rules)


def beat(store: Store, name: str, news: HostHeartbeat) -> bool:
    """Returns whether the run is over."""
    with store.talk() as client:
        pipeline = client.pipeline(transaction=False)
        pipeline.set(store.host(name), news.model_dump_json(), ex=BEAT_S)
        return bool(pipeline.get(store.over).execute()[-1])


def leave(store: Store, name: str) -> None:
    with store.talk() as client:
        client.delete(store.host(name))


def live_hosts(store: Store) -> list[HostHeartbeat]:
    return [news for news, _ in last_beats(store, guests(store))]


def last_beats(store: Store, names: Iterable[str]) -> list[tuple[HostHeartbeat, float]]:
    """What each live host last said, and how many seconds ago."""
    beats = []
    with store.talk() as client:
        for name in sorted(names):
            key, pipeline = store.host(name), client.pipeline(transaction=False)
            text, left_ms = pipeline.getrange(key, 0, MAX_BEAT_BYTES).pttl(key).execute()
            try:
                news = HostHeartbeat.model_validate_json(text)
            except ValidationError:  # It is silent, or it talks nonsense.
                continue
            beats.append((news.model_copy(update={"name": name}), max(0, BEAT_S - left_ms / 1000)))
    return beats


def set_over(store: Store, over: bool) -> None:
    with store.talk() as client:
        client.set(store.over, "yes" if over else "")


def _user(store: Store, name: str) -> str:
    return f"{store.run_id}.{name}"


def _set_digest(store: Store, name: str, digest: str) -> None:
    disconnect(store, name)  # It goes first, so a refusal leaves nothing to restore.
    with store.talk() as client:
        client.hset(store.guests, name, digest)
    restore_invites(store)


def _rules(store: Store, name: str, digest: str) -> list[str]:
    # Each bracket pairs commands with the only keys that they may touch.
    return [
        *("reset", "on", f"#{digest}", "+ping", "+select", "+multi", "+exec"),
        f"(+xadd +xrevrange ~{store.stream(name)}:*)",
        f"(+sadd ~{store.guest_streams(name)})",
        f"(+set +del ~{store.host(name)})",
        f"(+get %R~{store.manifest} %R~{store.notice} %R~{store.over})",
        f"(+hget %R~{store.weights} %R~{store.cursors})",
    ]
