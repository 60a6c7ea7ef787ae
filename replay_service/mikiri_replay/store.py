"""The connection to one run's part of Redis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from mikiri_core.errors import MikiriError

CONNECT_TIMEOUT_S = 3
REPLY_TIMEOUT_S = 5
OLDEST_REDIS = 7


class ReplayDown(MikiriError):
    """Redis cannot be used at the moment. Trying again later is safe."""


class Refused(MikiriError):
    """Redis does not accept these credentials, or not for this command."""


class Server:
    """A Redis server, which may hold several runs."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname and parts.scheme != "unix":
                raise ValueError("it names no host")
            self.url = url
            # Messages name the server by this, never by the URL, which may hold a password.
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

    def close(self) -> None:
        self._client.close()


class Store(Server):
    """One run's keys."""

    def __init__(self, url: str, run_id: str) -> None:
        super().__init__(url)
        self.run_id = run_id
        self.prefix = f"mikiri:{run_id}:"
        self.manifest = self.prefix + "manifest:2"
        self.notice = self.prefix + "manifest"  # Where hosts of an earlier release look.
        self.status = self.prefix + "status"
        self.alive = self.prefix + "alive"
        self.weights = self.prefix + "weights"
        self.cursors = self.prefix + "cursors"
        self.streams = self.prefix + "streams"
        self.guests = self.prefix + "guests"
        self.request = self.prefix + "request"
        self.over = self.prefix + "over"

    def guest_streams(self, name: str) -> str:
        """A host lists its streams apart, since it may write nothing that others share."""
        return f"{self.streams}:{name}"

    def host(self, name: str) -> str:
        return f"{self.prefix}host:{name}"

    def stream(self, name: str) -> str:
        return f"{self.prefix}stream:{name}"


def stream_name(producer: str, start: int) -> str:
    """Names of one producer's streams sort in the order of its starts."""
    return f"{producer}:{start:013d}"


def producer_of(stream: str) -> str:
    return stream.rpartition(":")[0]


def sequence_number(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
