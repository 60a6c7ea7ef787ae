"""A run's part of a Redis server."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, cast
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from mikiri_core.errors import MikiriError
from mikiri_replay.store import Refused, ReplayDown, Store, Stored, producer_of

CONNECT_TIMEOUT_S = 3
REPLY_TIMEOUT_S = 5
OLDEST_REDIS = 7
RUNS = "mikiri:runs"

# A full Redis takes no write at all, so a replay keeps to this share of the room that other data
# leaves under `maxmemory`. It never shrinks below the second share of it all.
ROOM_SHARE, SURE_SHARE = 0.8, 0.1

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
# Weights change several times a second, so they are kept out of the append-only file.
_WRITE_UNLOGGED = """
redis.set_repl(redis.REPL_NONE)
redis.call('HSET', KEYS[1], unpack(ARGV))
"""


class Server:
    """A Redis server, which may hold several runs."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname and parts.scheme != "unix":
                raise ValueError("it names no host")
            self.url = url
            self.address = parts.netloc.rpartition("@")[2] or parts.path
            self._client = redis.Redis.from_url(
                url,
                protocol=2,
                socket_connect_timeout=CONNECT_TIMEOUT_S,
                socket_timeout=REPLY_TIMEOUT_S,
                socket_keepalive=False,
                retry=Retry(NoBackoff(), 0),  # Callers idle and come back; they must not block.
            )
            # This opens no socket, but fails on an unknown option in the URL's query.
            pool = self._client.connection_pool
            pool.connection_class(**pool.connection_kwargs)
        except (ValueError, TypeError, redis.RedisError):
            # The cause is left out, since it may quote a part of the password.
            raise MikiriError(
                "That is not a Redis URL. One looks like redis://:password@host:6379, or"
                " rediss://:password@host:6379?ssl_ca_certs=FILE. Write # ? / in a password"
                " as %23 %3F %2F."
            ) from None

    @contextmanager
    def talk(self) -> Iterator[Any]:
        """The client, with its errors turned into ours."""
        try:
            yield self._client
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError) as error:
            raise Refused(f"Redis at {self.address} refused access: {error}") from error
        except redis.RedisError as error:
            raise ReplayDown(f"Cannot use Redis at {self.address}: {error}") from error

    def ping(self) -> None:
        with self.talk() as client:
            client.ping()

    def check_version(self) -> None:
        with self.talk() as client:
            version = str(client.info("server")["redis_version"])
        if int(version.partition(".")[0]) < OLDEST_REDIS:
            raise MikiriError(
                f"Redis at {self.address} is {version}. mikiri needs {OLDEST_REDIS} or later."
            )

    def life(self) -> str:
        with self.talk() as client:
            return str(client.info("server").get("run_id"))

    def run_ids(self) -> list[str]:
        with self.talk() as client:
            return sorted(run_id.decode() for run_id in client.smembers(RUNS))

    def close(self) -> None:
        self._client.close()


class RedisStore(Server, Store):
    def __init__(self, url: str, run_id: str) -> None:
        Server.__init__(self, url)
        Store.__init__(self, run_id)

    def list_the_run(self) -> None:
        with self.talk() as client:
            client.sadd(RUNS, self.run_id)

    def get(self, key: str) -> bytes | None:
        with self.talk() as client:
            return cast(bytes | None, client.get(key))

    def peek(self, key: str, most_bytes: int) -> tuple[bytes, float]:
        with self.talk() as client:
            pipeline = client.pipeline(transaction=False)
            start, left_ms = pipeline.getrange(key, 0, most_bytes - 1).pttl(key).execute()
        return start, left_ms / 1000

    def put(self, key: str, value: bytes | str, for_s: int | None = None) -> None:
        with self.talk() as client:
            client.set(key, value, ex=for_s)

    def take(self, key: str) -> bytes | None:
        with self.talk() as client:
            return cast(bytes | None, client.getdel(key))

    def delete(self, key: str) -> None:
        with self.talk() as client:
            client.delete(key)

    def field(self, key: str, name: str) -> bytes | None:
        with self.talk() as client:
            return cast(bytes | None, client.hget(key, name))

    def fields(self, key: str) -> dict[str, bytes]:
        with self.talk() as client:
            return {name.decode(): value for name, value in client.hgetall(key).items()}

    def put_fields(
        self, key: str, fields: Mapping[str, bytes | str], is_lasting: bool = True
    ) -> None:
        with self.talk() as client:
            if is_lasting:
                client.hset(key, mapping=fields)
            else:
                client.eval(_WRITE_UNLOGGED, 1, key, *chain(*fields.items()))

    def add_field(self, key: str, name: str, value: str) -> None:
        with self.talk() as client:
            client.hsetnx(key, name, value)

    def append(self, listing: str, stream: str, chunks: Mapping[int, bytes]) -> int:
        with self.talk() as client:
            # In a transaction, a full Redis cannot refuse one chunk and take the next, after
            # which the first would pass for a duplicate.
            transaction = client.pipeline(transaction=True)
            transaction.sadd(listing, stream)
            for number, data in chunks.items():
                transaction.xadd(self.stream(stream), {"chunk": data}, id=f"{number}-0")
            transaction.hget(self.cursors, stream)
            *replies, cursor = transaction.execute(raise_on_error=False)
            for reply in replies:
                if isinstance(reply, redis.RedisError) and "equal or smaller" not in str(reply):
                    raise reply
        return int(cursor or 0)

    def listed(self, listing: str, most: int | None = None) -> list[bytes]:
        with self.talk() as client:
            return list(client.srandmember(listing, most) if most else client.smembers(listing))

    def page(self, after: Mapping[str, int], count: int, most_bytes: int) -> list[Stored]:
        names = list(after)
        starts = (f"({number}-{_LAST_SUFFIX}" for number in after.values())
        with self.talk() as client:
            keys = map(self.stream, names)
            reply = client.eval(_READ_PAGES, len(names), *keys, count, most_bytes, *starts)
        return [
            Stored(names[position - 1], sequence_number(entry_id), entry_id.endswith(b"-0"), data)
            for position, entry_id, data in reply
        ]

    def fetch(self, wanted: Iterable[tuple[str, int]]) -> list[bytes]:
        with self.talk() as client:
            pipeline = client.pipeline(transaction=False)
            for stream, number in wanted:
                pipeline.xrange(self.stream(stream), f"{number}-0", f"{number}-0")
            return [
                found[0][1].get(b"chunk", b"") if found else b"" for found in pipeline.execute()
            ]

    def newest(self, stream: str) -> tuple[int, bytes] | None:
        with self.talk() as client:
            for entry_id, fields in client.xrevrange(self.stream(stream), count=1):
                return sequence_number(entry_id), fields.get(b"chunk", b"")
        return None

    def room_for(self, held_bytes: int) -> float:
        with self.talk() as client:
            memory = client.info("memory")
        if not (most := memory.get("maxmemory")):
            return math.inf
        others = memory["used_memory"] - memory.get("mem_not_counted_for_evict", 0) - held_bytes
        return float(max(ROOM_SHARE * (most - others), SURE_SHARE * most))

    def trim(self, stream: str, through: int) -> int:
        with self.talk() as client:
            key, pipeline = self.stream(stream), client.pipeline(transaction=False)
            pipeline.xtrim(key, minid=f"{through}-{_LAST_SUFFIX}", approximate=False)
            return int(pipeline.xlen(key).execute()[-1])

    def delete_stream(self, stream: str) -> None:
        with self.talk() as client:
            pipeline = client.pipeline(transaction=False)
            pipeline.delete(self.stream(stream)).srem(self.streams, stream)
            pipeline.srem(self.guest_streams(producer_of(stream)), stream)
            pipeline.hdel(self.cursors, stream).execute()


def sequence_number(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
