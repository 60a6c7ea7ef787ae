"""The streams of chunks, one for each start of a producer."""

import re
from collections.abc import Mapping

from mikiri_replay.store import Store, producer_of

MOST_HOST_STREAMS = 1000
_COPIED_AT_ONCE, _ANY_SIZE = 64, 1 << 30


class Producer:
    def __init__(self, store: Store, stream: str, guest: bool = False) -> None:
        self._store = store
        self._stream = stream
        self._listing = store.guest_streams(producer_of(stream)) if guest else store.streams

    def write(self, chunks: Mapping[int, bytes]) -> int:
        """Appends chunks by sequence number, and returns the last number that the learner read.

        The numbers make a retry harmless: the store passes over one that it has already seen.
        """
        return self._store.append(self._listing, self._stream, chunks)

    def unread(self) -> int:
        """How many chunks wait for the learner. Those that the store has lost do not count."""
        store = self._store
        if not (newest := store.newest(self._stream)):
            return 0
        return max(0, newest[0] - int(store.field(store.cursors, self._stream) or 0))


def stream_names(store: Store) -> list[str]:
    """A host's list counts only while it is short, and only for streams that are its own."""
    names = set(store.listed(store.streams))
    for guest in store.fields(store.guests):
        listed = store.listed(store.guest_streams(guest), MOST_HOST_STREAMS + 1)
        if len(listed) <= MOST_HOST_STREAMS:
            names.update(
                filter(re.compile(re.escape(guest).encode() + rb":\d{1,20}").fullmatch, listed)
            )
    return sorted(name.decode() for name in names)


def copy_streams(source: Store, target: Store) -> None:
    """If it is cut short, doing it again finishes it."""
    for stream in stream_names(source):
        last = 0
        while page := source.page({stream: last}, _COPIED_AT_ONCE, _ANY_SIZE):
            chunks = {each.number: each.data for each in page if isinstance(each.data, bytes)}
            Producer(target, stream).write(chunks)
            last = page[-1].number
