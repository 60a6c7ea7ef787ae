"""The streams of chunks, one for each start of a producer."""

from collections.abc import Mapping
from typing import NamedTuple

import redis

from mikiri_replay.store import Store, producer_of, sequence_number


class Producer:
    def __init__(self, store: Store, stream: str, guest: bool = False) -> None:
        self._store = store
        self._stream = stream
        self._key = store.stream(stream)
        self._list = store.guest_streams(producer_of(stream)) if guest else store.streams

    def write(self, chunks: Mapping[int, bytes]) -> int:
        """Appends chunks by sequence number, and returns the last number that the learner read.

        The numbers make a retry harmless: Redis refuses an id that it has already seen.
        """
        with self._store.talk() as client:
            # In a transaction, a full Redis cannot refuse one chunk and take the next, after
            # which the first would pass for a duplicate.
            transaction = client.pipeline(transaction=True)
            transaction.sadd(self._list, self._stream)
            for number, data in chunks.items():
                transaction.xadd(self._key, {"chunk": data}, id=f"{number}-0")
            transaction.hget(self._store.cursors, self._stream)
            *replies, cursor = transaction.execute(raise_on_error=False)
            for reply in replies:
                if isinstance(reply, redis.RedisError) and "equal or smaller" not in str(reply):
                    raise reply
        return int(cursor or 0)

    def unread(self) -> int:
        """How many chunks wait for the learner. Those that Redis has lost do not count."""
        with self._store.talk() as client:
            pipeline = client.pipeline(transaction=False)
            pipeline.xrevrange(self._key, count=1).hget(self._store.cursors, self._stream)
            newest, cursor = pipeline.execute()
        return max(0, sequence_number(newest[0][0]) - int(cursor or 0)) if newest else 0


class Newest(NamedTuple):
    name: str  # No other chunk of the run has it.
    data: bytes


def all_streams(store: Store) -> list[str]:
    with store.talk() as client:
        guests = (name.decode() for name in client.hkeys(store.guests))
        names = client.sunion(store.streams, *map(store.guest_streams, guests))
    return sorted(name.decode(errors="replace") for name in names)


def current_streams(store: Store) -> dict[str, str]:
    """The stream of each producer's latest start, by producer."""
    return {producer_of(stream): stream for stream in all_streams(store)}


def newest_chunk(store: Store, stream: str) -> Newest | None:
    with store.talk() as client:
        for entry_id, fields in client.xrevrange(store.stream(stream), count=1):
            return Newest(f"{stream}/{entry_id.decode()}", fields.get(b"chunk", b""))
    return None
