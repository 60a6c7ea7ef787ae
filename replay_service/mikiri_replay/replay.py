"""The learner's side of the replay: reading new chunks, fetching old ones, and trimming."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from mikiri_core.chunk import BadChunk, ChosenBy, Chunk, ChunkCodec, End, Episode
from mikiri_core.config.run import ReplayConfig
from mikiri_replay.index import Entry, Index
from mikiri_replay.store import ReplayDown, Store, Stored, producer_of
from mikiri_replay.streams import stream_names

# A page of one stream holds as many chunks as could fill its share of this, within the bounds.
PAGE_BYTES = 64 << 20
FEWEST_PAGE_CHUNKS, MOST_PAGE_CHUNKS = 4, 256
# A stream that is gone may come back, after a power cut or on the run's other server. Its cursor
# is what keeps it from being counted again, so this many such cursors are kept.
KEPT_CURSORS = 2000


class Arrival(NamedTuple):
    """A chunk, seen for the first time. A bad one has a problem and no steps."""

    entry: Entry
    episode: Episode | None = None
    problem: str | None = None
    data: bytes = b""  # Encoded under the run's present spec.
    learner_start: int = 0  # Of the weights that played it.


class Replay:
    """The store holds the chunks; this holds where they are, and how far each stream is read."""

    def __init__(
        self, store: Store, codec: ChunkCodec, cap: ReplayConfig, cursors: Mapping[str, int]
    ) -> None:
        """`cursors` marks the chunks that an earlier learner read: they do not arrive again."""
        self.index = Index(cap)
        self.cursors = dict(cursors)
        self.streams: set[str] = set()  # Those in the store.
        self._store = store
        self._codec = codec
        self._evicted_to: dict[str, int] = {}
        self._loaded = False

    def read(self, keep: Callable[[int, Chunk], object] = lambda *_: None) -> list[Arrival]:
        """Indexes the next page of each stream. `keep` is given each good chunk and its place."""
        after = {stream: self.cursors.get(stream, 0) for stream in stream_names(self._store)}
        self.streams = set(after)
        if not self._loaded:
            self._load(after)
        arrivals = []
        for arrival, chunk in self._page(after):
            self.cursors[arrival.entry.stream] = arrival.entry.number
            self._evict(self.index.add(arrival.entry))
            if chunk:
                keep(self.index.newest_place, chunk)
                if not self._codec.is_current(arrival.data):
                    arrival = arrival._replace(data=self._codec.encode(chunk))
            arrivals.append(arrival)
        if read_to := {name: str(self.cursors[name]) for name in after if name in self.cursors}:
            # The arrivals must reach the caller even so, and the next read posts them all again.
            with suppress(ReplayDown):
                self._store.put_fields(self._store.cursors, read_to)
        return arrivals

    def fetch(self, wanted: Mapping[int, Entry]) -> Iterator[tuple[int, Chunk]]:
        """By place in the index. The store is the truth: what it has lost leaves the index."""
        found = self._store.fetch((entry.stream, entry.number) for entry in wanted.values())
        for place, data in zip(wanted, found, strict=True):
            try:
                yield place, self._codec.decode(data)
            except BadChunk:  # After a restart, another chunk may also have been given its id.
                self.index.remove(place)

    def trim(self, saved: Mapping[str, int]) -> None:
        """Deletes evicted chunks, but none past `saved`: a new learner must still count those."""
        newest = {producer_of(stream): stream for stream in sorted(self.cursors)}
        self._evict(self.index.shrink(self._store.room_for(self.index.bytes)))
        for stream, evicted_to in list(self._evicted_to.items()):
            left = self._store.trim(stream, min(evicted_to, saved.get(stream, 0)))
            # A producer's newest stream stays, since its last id is what refuses a retry.
            if not left and stream != newest.get(producer_of(stream)):
                self._store.delete_stream(stream)
                del self._evicted_to[stream]
        gone = [stream for stream in self.cursors if stream not in self.streams]
        for stream in gone[:-KEPT_CURSORS] if self._loaded else ():
            del self.cursors[stream]

    def _load(self, cursors: Mapping[str, int]) -> None:
        found = []
        for stream, cursor in cursors.items():
            if stream not in self.cursors:
                continue
            self._evicted_to[stream] = position = 0
            while position < cursor and (page := list(self._page({stream: position}))):
                found += [
                    (chunk.weights if chunk else (0, 0), arrival.entry)
                    for arrival, chunk in page
                    if arrival.entry.number <= cursor
                ]
                position = page[-1][0].entry.number
        # The weights that played a chunk are the only clock that all streams share.
        for _, entry in sorted(found):
            self._evict(self.index.add(entry))
        self._loaded = True

    def _page(self, after: Mapping[str, int]) -> Iterator[tuple[Arrival, Chunk | None]]:
        if after:
            most_bytes = self._codec.max_bytes
            count = PAGE_BYTES // (most_bytes * len(after))
            count = max(FEWEST_PAGE_CHUNKS, min(MOST_PAGE_CHUNKS, count))
            yield from map(self._decoded, self._store.page(after, count, most_bytes))

    def _decoded(self, stored: Stored) -> tuple[Arrival, Chunk | None]:
        """A bad chunk is indexed too, with no steps, so that it counts against the cap and goes."""
        stream, number, is_numbered, data = stored
        if isinstance(data, int):
            problem = f"its {data:,} bytes are not one chunk of at most {self._codec.max_bytes:,}"
            return Arrival(Entry(stream, number, 0, data), problem=problem), None
        try:
            if not is_numbered:
                raise BadChunk("its id is not a sequence number")
            chunk = self._codec.decode(data)
        except BadChunk as error:
            return Arrival(Entry(stream, number, 0, len(data)), problem=str(error)), None
        about = ChosenBy.PERSON in chunk.chosen_by, chunk.env_index, chunk.end == End.FULL
        entry = Entry(stream, number, len(chunk), len(data), *about)
        start = chunk.weights.learner_start
        return Arrival(entry, chunk.episode, None, data, start), chunk

    def _evict(self, entries: Iterable[Entry]) -> None:
        for stream, number, *_ in entries:
            self._evicted_to[stream] = max(number, self._evicted_to.get(stream, 0))
