"""Invites: Redis users that let a host on another machine write its own keys, and no others."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from mikiri_core.errors import MikiriError
from mikiri_replay.hosts import guests
from mikiri_replay.redis_store import RedisStore

_NAME = r"(?!actor-)[A-Za-z0-9_-]{1,32}"
_INVITE = re.compile(
    rf"rediss?://(?P<run_id>[0-9a-f]+)\.(?P<name>{_NAME}):[0-9a-f]{{48}}@[^\s/]+(/\d*)?"
)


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


def invite(store: RedisStore, url: str, name: str, address: str | None = None) -> str:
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


def revoke(store: RedisStore, name: str) -> None:
    with store.talk() as client:
        if not client.hget(store.guests, name):
            raise MikiriError(f'The run has no invite named "{name}".')
    _set_digest(store, name, "")


def disconnect(store: RedisStore, name: str) -> None:
    """Closes its connections too, and works on a full Redis. `restore_invites` undoes it."""
    with store.talk() as client:
        client.acl_deluser(_user(store, name))


def restore_invites(store: RedisStore, known: Mapping[str, str] | None = None) -> None:
    """Redis forgets its users when it restarts. `known` is for one that forgets everything."""
    with store.talk() as client:
        listed = guests(store)
        for name, digest in ({**(known or {})} | listed).items():
            if name not in listed:
                client.hsetnx(store.guests, name, digest)
            if digest:
                rules = _rules(store, name, digest)
                client.execute_command("ACL SETUSER", _user(store, name), *rules)


def _user(store: RedisStore, name: str) -> str:
    return f"{store.run_id}.{name}"


def _set_digest(store: RedisStore, name: str, digest: str) -> None:
    disconnect(store, name)  # It goes first, so a refusal leaves nothing to restore.
    with store.talk() as client:
        client.hset(store.guests, name, digest)
    restore_invites(store)


def _rules(store: RedisStore, name: str, digest: str) -> list[str]:
    # Each bracket pairs commands with the only keys that they may touch.
    return [
        *("reset", "on", f"#{digest}", "+ping", "+select", "+multi", "+exec"),
        f"(+xadd +xrevrange ~{store.stream(name)}:*)",
        f"(+sadd ~{store.guest_streams(name)})",
        f"(+set +del ~{store.host(name)} ~{store.film(name)})",
        f"(+get %R~{store.manifest} %R~{store.notice} %R~{store.over})",
        f"(+hget %R~{store.weights} %R~{store.cursors})",
    ]
