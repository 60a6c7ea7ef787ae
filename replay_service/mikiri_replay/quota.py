"""What an invited host may keep in Redis. An ACL can confine it to its keys, but not bound them."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from mikiri_core.config.run import ReplayConfig
from mikiri_replay import hosts, invites
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.streams import MOST_HOST_STREAMS

# Redis's own cost of a stream, as a multiple of what it holds.
OVERHEAD = 1.25
# Bad chunks push good ones out of replay.
MOST_BAD_BYTES = 64_000_000
# A look scans the whole server, so the next waits this many times as long as it took.
REST = 20


class Quota:
    def __init__(self, store: RedisStore, cap: ReplayConfig) -> None:
        self.bad_bytes: Counter[str] = Counter()  # By producer.
        self._store = store
        self._cap_bytes = cap.megabytes * 1e6
        self._rests_until = -math.inf

    def enforce(self, names: Iterable[str], replay_bytes: int) -> Iterator[str]:
        """Cuts off those that are past a limit, and says why. A sound host never is.

        `replay_bytes` is above the cap only just after the cap has been lowered.
        """
        if (began := time.monotonic()) < self._rests_until:
            return
        most_bytes = OVERHEAD * max(self._cap_bytes, replay_bytes) + 2 * hosts.MOST_UNREAD_BYTES
        for name in names:
            if reason := self._excess(name, most_bytes):
                self._cut_off(name)
                yield f'The host "{name}" is cut off, and its invite is revoked: {reason}.'
        self._rests_until = began + REST * (time.monotonic() - began)

    def _excess(self, name: str, most_bytes: float) -> str | None:
        store = self._store
        if self.bad_bytes[name] > MOST_BAD_BYTES:
            return f"it has sent over {MOST_BAD_BYTES / 1e6:,.0f} MB of bad chunks"
        streams = list(islice(self._streams_of(name), MOST_HOST_STREAMS + 1))
        with store.talk() as client:
            if max(len(streams), client.scard(store.guest_streams(name))) > MOST_HOST_STREAMS:
                return f"it has over {MOST_HOST_STREAMS:,} streams"
            pipeline = client.pipeline(transaction=False)
            for key in (*streams, store.guest_streams(name), store.host(name), store.film(name)):
                pipeline.memory_usage(key, samples=0)
            if sum(filter(None, pipeline.execute())) > most_bytes:
                return f"it holds over {most_bytes / 1e6:,.0f} MB in Redis"
        return None

    def _cut_off(self, name: str) -> None:
        """Streams that the learner has begun to read stay, and it trims them as it does any."""
        store = self._store
        invites.disconnect(store, name)
        with store.talk() as client:
            begun = {
                store.stream(each.decode()).encode(): each for each in client.hkeys(store.cursors)
            }
            unread = set(self._streams_of(name)) - set(begun)
            client.delete(store.host(name), store.film(name), *unread)
            # A full Redis takes nothing new, so the list is pruned and not made afresh.
            if unwanted := client.smembers(store.guest_streams(name)) - set(begun.values()):
                client.srem(store.guest_streams(name), *unwanted)
        invites.revoke(store, name)
        del self.bad_bytes[name]

    def _streams_of(self, name: str) -> Iterator[bytes]:
        """Their keys, whether it has listed them or not."""
        with self._store.talk() as client:
            yield from client.scan_iter(f"{self._store.stream(name)}:*", count=1000)
