"""The learner's side of the replay: reading new chunks, sampling and trimming."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mikiri_core.chunk import BadChunk, Chunk, ChunkCodec, Episode, WeightsVersion
from mikiri_core.config.run import ReplayConfig
from mikiri_core.spec import EnvSpec
from mikiri_replay.index import Entry, Index
from mikiri_replay.store import ReplayDown, Store, producer_of, sequence_number
from mikiri_replay.streams import all_streams

# A page of one stream holds as many chunks as could fill its share of this, within the bounds.
PAGE_BYTES = 64 << 20
FEWEST_PAGE_CHUNKS, MOST_PAGE_CHUNKS = 4, 256
# Past this share of Redis's `maxmemory`, the replay shrinks: a full Redis takes no write at all.
MEMORY_SHARE = 0.8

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


class Arrival(NamedTuple):
    """A chunk, seen for the first time. A bad one has a problem and no steps."""

    entry: Entry
    weights: WeightsVersion = WeightsVersion(0, 0)
    episode: Episode | None = None
    problem: str | None = None
    env_index: int = 0
    data: bytes = b""


class Replay:
    """Redis holds the chunks; this holds where they are, and how far each stream is read."""

    def __init__(
        self, store: Store, contract: EnvSpec, cap: ReplayConfig, cursors: Mapping[str, int]
    ) -> None:
        """`cursors` marks the chunks that an earlier learner read: they do not arrive again."""
        self.index = Index(cap)
        self.cursors = dict(cursors)
        self._store = store
        self._codec = ChunkCodec(contract)
        self._evicted_to: dict[str, int] = {}
        self._loaded = False

    def read(self) -> list[Arrival]:
        """Indexes the next page of each stream."""
        if not self._loaded:
            self._load()
        streams = all_streams(self._store)
        arrivals = list(self._page({stream: self.cursors.get(stream, 0) for stream in streams}))
        for arrival in arrivals:
            self.cursors[arrival.entry.stream] = arrival.entry.number
            self._evict(self.index.add(arrival.entry))
        if self.cursors:
            # The arrivals must reach the caller even so, and the next read posts them all again.
            with suppress(ReplayDown), self._store.talk() as client:
                client.hset(self._store.cursors, mapping=self.cursors)
        return arrivals

    def sample(self, count: int, rng: np.random.Generator) -> list[tuple[int, Chunk]]:
        """Chunks and their places in the index. It is short only if the replay is empty."""
        found: list[tuple[int, Chunk]] = []
        while len(found) < count and self.index.steps:
            found += self.fetch(self.index.draw(count - len(found), rng))
        return found

    def fetch(self, wanted: Sequence[tuple[int, Entry]]) -> list[tuple[int, Chunk]]:
        with self._store.talk() as client:
            pipeline = client.pipeline(transaction=False)
            for _, (stream, number, _, _) in wanted:
                pipeline.xrange(self._store.stream(stream), f"{number}-0", f"{number}-0")
            replies = pipeline.execute()
        found = []
        for (place, _), reply in zip(wanted, replies, strict=True):
            # After a restart, Redis may have lost a chunk, and then taken another under its id.
            with suppress(IndexError, KeyError, BadChunk):
                found.append((place, self._codec.decode(reply[0][1][b"chunk"])))
        # Redis is the truth: what it no longer has leaves the index.
        for place in dict(wanted).keys() - dict(found).keys():
            self.index.remove(place)
        return found

    def trim(self, saved: Mapping[str, int]) -> None:
        """Deletes evicted chunks, but none past `saved`: a new learner must still count those."""
        newest = {producer_of(stream): stream for stream in sorted(self.cursors)}
        with self._store.talk() as client:
            memory = client.info("memory")
            if most := memory.get("maxmemory"):
                counted = memory["used_memory"] - memory.get("mem_not_counted_for_evict", 0)
                if (excess := counted - MEMORY_SHARE * most) > 0:
                    self._evict(self.index.shrink(self.index.bytes - excess))
            for stream, evicted_to in list(self._evicted_to.items()):
                key, through = self._store.stream(stream), min(evicted_to, saved.get(stream, 0))
                pipeline = client.pipeline(transaction=False)
                pipeline.xtrim(key, minid=f"{through}-{_LAST_SUFFIX}", approximate=False)
                is_empty = pipeline.xlen(key).execute()[-1] == 0
                # A producer's newest stream stays, since its last id is what refuses a retry.
                if is_empty and stream != newest[producer_of(stream)]:
                    pipeline.delete(key).srem(self._store.streams, stream)
                    pipeline.srem(self._store.guest_streams(producer_of(stream)), stream)
                    pipeline.hdel(self._store.cursors, stream).execute()
                    del self.cursors[stream], self._evicted_to[stream]

    def _load(self) -> None:
        found = []
        for stream, cursor in self.cursors.items():
            self._evicted_to[stream] = position = 0
            while position < cursor and (page := list(self._page({stream: position}))):
                found += [
                    (each.weights, each.entry) for each in page if each.entry.number <= cursor
                ]
                position = page[-1].entry.number
        # The weights that played a chunk are the only clock that all streams share.
        for _, entry in sorted(found):
            self._evict(self.index.add(entry))
        self._loaded = True

    def _page(self, after: Mapping[str, int]) -> Iterator[Arrival]:
        if not after:
            return
        streams, most_bytes = list(after), self._codec.max_bytes
        count = PAGE_BYTES // (most_bytes * len(streams))
        with self._store.talk() as client:
            reply = client.eval(
                _READ_PAGES,
                len(streams),
                *map(self._store.stream, streams),
                max(FEWEST_PAGE_CHUNKS, min(MOST_PAGE_CHUNKS, count)),
                most_bytes,
                *(f"({number}-{_LAST_SUFFIX}" for number in after.values()),
            )
        for position, entry_id, data in reply:
            yield self._arrival(streams[position - 1], entry_id, data)

    def _arrival(self, stream: str, entry_id: bytes, data: bytes | int) -> Arrival:
        """A bad chunk is indexed too, with no steps, so that it counts against the cap and goes."""
        number = sequence_number(entry_id)
        if isinstance(data, int):
            problem = f"its {data:,} bytes are not one chunk of at most {self._codec.max_bytes:,}"
            return Arrival(Entry(stream, number, 0, data), problem=problem)
        try:
            if not entry_id.endswith(b"-0"):
                raise BadChunk("its id is not a sequence number")
            chunk = self._codec.decode(data)
        except BadChunk as error:
            return Arrival(Entry(stream, number, 0, len(data)), problem=str(error))
        entry = Entry(stream, number, len(chunk), len(data))
        return Arrival(entry, chunk.weights, chunk.episode, None, chunk.env_index, data)

    def _evict(self, entries: Iterable[Entry]) -> None:
        for stream, number, _, _ in entries:
            self._evicted_to[stream] = max(number, self._evicted_to.get(stream, 0))
