"""The streams of chunks, one for each start of a producer: all that replay asks of its store."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import redis

from mikiri_replay.store import Store, producer_of, sequence_number

# A full Redis takes no write at all, so a replay keeps to this share of the room that other data
# leaves under `maxmemory`. It never shrinks below the second share of it all.
ROOM_SHARE, SURE_SHARE = 0.8, 0.1
MOST_HOST_STREAMS = 1000

_LAST_SUFFIX = 2**64 - 1
# An entry that is too large, or is not one chunk, comes back as its size alone.
# `pcall`, because the stream of a faulty host may be at the last id that there is.
_READ_PAGES = """
local count, most_bytes, found = ARGV[1], tonumber(ARGV[2]), {}
for stream, key in ipairs(KEYS) do
    for _, entry in ipairs(redis.pcall('XRANGE', key, ARGV[2 + stream], '+', 'COUNT', count)) do
        local fields, size = entry[2], 0
        for _, field in ipairs(fields) do size = size + #field end
        local fits = #fields == 2 and fields[1] == 'chunk' and size <= most_bytes
        table.insert(found, {stream, entry[1], fits and fields[2] or size})
    end
end
return found
"""


class Stored(NamedTuple):
    stream: str
    number: int
    is_numbered: bool  # Its id is a sequence number, as a sound producer's are.
    data: bytes | int  # Its size alone, if it is too large or is not one chunk.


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


class Streams:
    """A reader's side."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        store = self._store
        with store.talk() as client:
            names = client.smembers(store.streams)
            for guest in client.hkeys(store.guests):
                listed = client.srandmember(
                    store.guest_streams(guest.decode()), MOST_HOST_STREAMS + 1
                )
                if len(listed) <= MOST_HOST_STREAMS:
                    own = re.compile(re.escape(guest) + rb":\d{1,20}")
                    names.update(filter(own.fullmatch, listed))
        return sorted(name.decode() for name in names)

    def page(self, after: Mapping[str, int], count: int, most_bytes: int) -> list[Stored]:
        """Up to `count` entries of each of these streams, from after these numbers."""
        names = list(after)
        starts = (f"({number}-{_LAST_SUFFIX}" for number in after.values())
        with self._store.talk() as client:
            keys = map(self._store.stream, names)
            reply = client.eval(_READ_PAGES, len(names), *keys, count, most_bytes, *starts)
        return [
            Stored(names[position - 1], sequence_number(entry_id), entry_id.endswith(b"-0"), data)
            for position, entry_id, data in reply
        ]

    def fetch(self, wanted: Iterable[tuple[str, int]]) -> list[bytes]:
        """By stream and number. One that is gone is empty."""
        with self._store.talk() as client:
            pipeline = client.pipeline(transaction=False)
            for stream, number in wanted:
                pipeline.xrange(self._store.stream(stream), f"{number}-0", f"{number}-0")
            return [
                found[0][1].get(b"chunk", b"") if found else b"" for found in pipeline.execute()
            ]

    def newest(self, stream: str) -> tuple[int, bytes] | None:
        with self._store.talk() as client:
            for entry_id, fields in client.xrevrange(self._store.stream(stream), count=1):
                return sequence_number(entry_id), fields.get(b"chunk", b"")
        return None

    def post_cursors(self, cursors: Mapping[str, int]) -> None:
        with self._store.talk() as client:
            client.hset(self._store.cursors, mapping=cursors)

    def room_for(self, held_bytes: int) -> float:
        """How large a replay may be that now holds so much."""
        with self._store.talk() as client:
            memory = client.info("memory")
        if not (most := memory.get("maxmemory")):
            return math.inf
        others = memory["used_memory"] - memory.get("mem_not_counted_for_evict", 0) - held_bytes
        return float(max(ROOM_SHARE * (most - others), SURE_SHARE * most))

    def trim(self, stream: str, through: int) -> int:
        """Deletes its entries up to this number, and returns how many are left."""
        with self._store.talk() as client:
            key, pipeline = self._store.stream(stream), client.pipeline(transaction=False)
            pipeline.xtrim(key, minid=f"{through}-{_LAST_SUFFIX}", approximate=False)
            return int(pipeline.xlen(key).execute()[-1])

    def delete(self, stream: str) -> None:
        store = self._store
        with store.talk() as client:
            pipeline = client.pipeline(transaction=False)
            pipeline.delete(store.stream(stream)).srem(store.streams, stream)
            pipeline.srem(store.guest_streams(producer_of(stream)), stream)
            pipeline.hdel(store.cursors, stream).execute()
