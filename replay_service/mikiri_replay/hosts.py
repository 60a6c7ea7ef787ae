"""Game hosts in the store: who they are, their signs of life, and their films."""

import math
import socket
import struct
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from mikiri_replay.store import Store

BEAT_S = 5
MAX_BEAT_BYTES = 8192
# A host keeps on its own disk what would leave more than this unread.
MOST_UNREAD_CHUNKS, MOST_UNREAD_BYTES = 256, 64_000_000
MAX_FILM_BYTES, FILM_WAITS_S = 8 << 20, 60

_SCORE = struct.Struct("<d")

Activity = Literal["playing", "resetting", "paused"]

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
    activity: Activity = "playing"


class Film(NamedTuple):
    """One episode as a person would watch it."""

    score: float
    mp4: bytes


def enlist(store: Store, name: str) -> None:
    """Makes known a host that needs no invite, because the run itself started it."""
    store.add_field(store.guests, name, "")


def guests(store: Store) -> dict[str, str]:
    """The digest of each host's invite. It is empty where the host has none."""
    return {name: digest.decode() for name, digest in store.fields(store.guests).items()}


def beat(store: Store, name: str, news: HostHeartbeat) -> bool:
    """Returns whether the run is over."""
    store.put(store.host(name), news.model_dump_json(), BEAT_S)
    return bool(store.get(store.over))


def leave(store: Store, name: str) -> None:
    store.delete(store.host(name))


def live_hosts(store: Store) -> list[HostHeartbeat]:
    return [news for news, _ in last_beats(store, guests(store))]


def last_beats(store: Store, names: Iterable[str]) -> list[tuple[HostHeartbeat, float]]:
    """What each live host last said, and how many seconds ago."""
    beats = []
    for name in sorted(names):
        text, left_s = store.peek(store.host(name), MAX_BEAT_BYTES)
        try:
            news = HostHeartbeat.model_validate_json(text)
        except ValidationError:  # It is silent, or it talks nonsense.
            continue
        beats.append((news.model_copy(update={"name": name}), max(0, BEAT_S - left_s)))
    return beats


def post_film(store: Store, name: str, film: Film) -> None:
    store.put(store.film(name), _SCORE.pack(film.score) + film.mp4, FILM_WAITS_S)


def take_film(store: Store, name: str) -> Film | None:
    """One that is too large or is no MP4 is thrown away."""
    data, _ = store.peek(store.film(name), _SCORE.size + MAX_FILM_BYTES + 1)
    if not data:
        return None
    store.delete(store.film(name))
    mp4 = data[_SCORE.size :]
    if len(mp4) > MAX_FILM_BYTES or mp4[4:8] != b"ftyp":
        return None
    (score,) = _SCORE.unpack_from(data)
    return Film(score, mp4) if math.isfinite(score) else None


def set_over(store: Store, over: bool) -> None:
    store.put(store.over, "yes" if over else "")
