"""A run's store in one SQLite file, for the processes of one machine."""

import errno
import math
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mikiri_core.errors import MikiriError
from mikiri_replay.store import ReplayDown, Store, Stored

SCHEME = "sqlite:"
BUSY_S = 5

# With a write-ahead log, readers never wait, and a kill or a power cut leaves a sound file.
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = 64000000;
CREATE TABLE IF NOT EXISTS fields (key, name, expires_at, value, PRIMARY KEY (key, name));
CREATE TABLE IF NOT EXISTS streams (stream PRIMARY KEY, listing, last_number);
CREATE TABLE IF NOT EXISTS chunks (stream, number, data, PRIMARY KEY (stream, number));
"""
_PLAIN = ""  # The one field of a plain value.


class SqliteStore(Store):
    def __init__(self, path: Path, run_id: str) -> None:
        super().__init__(run_id)
        self.address = str(path.absolute())
        self.url = SCHEME + self.address
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def ping(self) -> None:
        self._rows("SELECT 1 FROM streams LIMIT 1")

    def life(self) -> str:
        return self.address

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def get(self, key: str) -> bytes | None:
        return self.field(key, _PLAIN)

    def peek(self, key: str, most_bytes: int) -> tuple[bytes, float]:
        query = "SELECT substr(value, 1, ?), expires_at - ? FROM fields WHERE key = ?"
        found = self._rows(query, most_bytes, time.time(), key)
        return next(((start, left_s) for start, left_s in found if left_s > 0), (b"", 0))

    def put(self, key: str, value: bytes | str, for_s: int | None = None) -> None:
        self._put("REPLACE", key, {_PLAIN: value}, time.time() + (for_s or math.inf))

    def take(self, key: str) -> bytes | None:
        if self.get(key) is None:  # It is asked often, and a look holds up no writer.
            return None
        with self._transaction() as database:
            value = self.get(key)
            database.execute("DELETE FROM fields WHERE key = ?", [key])
        return value

    def delete(self, key: str) -> None:
        self._rows("DELETE FROM fields WHERE key = ?", key)

    def field(self, key: str, name: str) -> bytes | None:
        query = "SELECT value FROM fields WHERE key = ? AND name = ? AND expires_at > ?"
        return next((value for (value,) in self._rows(query, key, name, time.time())), None)

    def fields(self, key: str) -> dict[str, bytes]:
        return dict(self._rows("SELECT name, value FROM fields WHERE key = ?", key))

    def put_fields(
        self, key: str, fields: Mapping[str, bytes | str], is_lasting: bool = True
    ) -> None:
        self._put("REPLACE", key, fields)

    def add_field(self, key: str, name: str, value: str) -> None:
        self._put("INSERT OR IGNORE", key, {name: value})

    def append(self, listing: str, stream: str, chunks: Mapping[int, bytes]) -> int:
        with self._transaction() as database:
            found = self._rows("SELECT last_number FROM streams WHERE stream = ?", stream)
            last = found[0][0] if found else 0
            new = [(stream, number, data) for number, data in chunks.items() if number > last]
            database.executemany("INSERT INTO chunks VALUES (?, ?, ?)", new)
            database.execute(
                "REPLACE INTO streams VALUES (?, ?, ?)", [stream, listing, max([last, *chunks])]
            )
            return int(self.field(self.cursors, stream) or 0)

    def listed(self, listing: str, most: int | None = None) -> list[bytes]:
        query = "SELECT stream FROM streams WHERE listing = ? LIMIT ?"
        return [stream.encode() for (stream,) in self._rows(query, listing, most or -1)]

    def page(self, after: Mapping[str, int], count: int, most_bytes: int) -> list[Stored]:
        query = (
            "SELECT number, CASE WHEN length(data) <= ? THEN data ELSE length(data) END"
            " FROM chunks WHERE stream = ? AND number > ? ORDER BY number LIMIT ?"
        )
        return [
            Stored(stream, number, True, data)
            for stream, last in after.items()
            for number, data in self._rows(query, most_bytes, stream, last, count)
        ]

    def fetch(self, wanted: Iterable[tuple[str, int]]) -> list[bytes]:
        query = "SELECT data FROM chunks WHERE stream = ? AND number = ?"
        return [next((data for (data,) in self._rows(query, *each)), b"") for each in wanted]

    def newest(self, stream: str) -> tuple[int, bytes] | None:
        query = "SELECT number, data FROM chunks WHERE stream = ? ORDER BY number DESC LIMIT 1"
        return next(iter(self._rows(query, stream)), None)

    def room_for(self, held_bytes: int) -> float:
        return math.inf

    def trim(self, stream: str, through: int) -> int:
        self._rows("DELETE FROM chunks WHERE stream = ? AND number <= ?", stream, through)
        return int(self._rows("SELECT count(*) FROM chunks WHERE stream = ?", stream)[0][0])

    def delete_stream(self, stream: str) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM chunks WHERE stream = ?", [stream])
            database.execute("DELETE FROM streams WHERE stream = ?", [stream])
            database.execute(
                "DELETE FROM fields WHERE (key, name) = (?, ?)", [self.cursors, stream]
            )

    def _put(
        self, verb: str, key: str, fields: Mapping[str, bytes | str], expires_at: float = math.inf
    ) -> None:
        rows = [
            (key, name, expires_at, value.encode() if isinstance(value, str) else value)
            for name, value in fields.items()
        ]
        with self._transaction() as database:
            database.executemany(f"{verb} INTO fields VALUES (?, ?, ?, ?)", rows)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._open() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._open() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """The connection, with its errors turned into ours."""
        try:
            with self._lock:
                if not self._connection:
                    connection = sqlite3.connect(
                        self.address, BUSY_S, isolation_level=None, check_same_thread=False
                    )
                    connection.executescript(_SETUP)
                    self._connection = connection
                yield self._connection
        except sqlite3.OperationalError as error:
            is_full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
            cause = os.strerror(errno.ENOSPC) if is_full else error
            raise ReplayDown(f"Cannot use {self.address}: {cause}.") from error
        except sqlite3.DatabaseError as error:
            raise MikiriError(
                f"{self.address} is damaged: {error}. Move it away to go on without that replay."
            ) from error
