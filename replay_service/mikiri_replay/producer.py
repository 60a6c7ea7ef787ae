"""A producer's side of the replay: its stream of chunks."""

from collections.abc import Mapping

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
