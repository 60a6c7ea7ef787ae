"""What the replay service asks of the place where a run's chunks and state are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mikiri_core.errors import MikiriError


class ReplayDown(MikiriError):
    """The store cannot be used at the moment. Trying again later is safe."""


class Refused(MikiriError):
    """The store does not accept these credentials, or not for this command."""


class Stored(NamedTuple):
    stream: str
    number: int
    is_numbered: bool  # Its id is a sequence number, as a sound producer's are.
    data: bytes | int  # Its size alone, if it is too large or is not one chunk.


class Store(ABC):
    """One run's values, tables of fields, and streams of chunks. Any thread may use it."""

    url: str
    address: str  # Messages give this, never the URL, which may hold a password.

    def __init__(self, run_id: str) -> None:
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

    def film(self, name: str) -> str:
        return f"{self.prefix}film:{name}"

    def stream(self, name: str) -> str:
        return f"{self.prefix}stream:{name}"

    @abstractmethod
    def ping(self) -> None: ...

    @abstractmethod
    def life(self) -> str:
        """A name that changes when the store restarts, and may have forgotten things."""

    @abstractmethod
    def close(self) -> None:
        """It opens again if it is used again."""

    @abstractmethod
    def get(self, key: str) -> bytes | None: ...

    @abstractmethod
    def peek(self, key: str, most_bytes: int) -> tuple[bytes, float]:
        """The start of a value that a host wrote, and the seconds until it expires."""

    @abstractmethod
    def put(self, key: str, value: bytes | str, for_s: int | None = None) -> None: ...

    @abstractmethod
    def take(self, key: str) -> bytes | None:
        """Gets and deletes it in one step."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def field(self, key: str, name: str) -> bytes | None: ...

    @abstractmethod
    def fields(self, key: str) -> dict[str, bytes]: ...

    @abstractmethod
    def put_fields(
        self, key: str, fields: Mapping[str, bytes | str], is_lasting: bool = True
    ) -> None:
        """All or none. Those that need not last may be gone after a restart."""

    @abstractmethod
    def add_field(self, key: str, name: str, value: str) -> None:
        """Unless it is there."""

    @abstractmethod
    def append(self, listing: str, stream: str, chunks: Mapping[int, bytes]) -> int:
        """Adds chunks by number, all or none, and returns the stream's cursor.

        A number no higher than one that the stream has ever had is passed over.
        """

    @abstractmethod
    def listed(self, listing: str, most: int | None = None) -> list[bytes]:
        """The streams that were appended to under this listing."""

    @abstractmethod
    def page(self, after: Mapping[str, int], count: int, most_bytes: int) -> list[Stored]:
        """Up to `count` entries of each of these streams, from after these numbers."""

    @abstractmethod
    def fetch(self, wanted: Iterable[tuple[str, int]]) -> list[bytes]:
        """By stream and number. One that is gone is empty."""

    @abstractmethod
    def newest(self, stream: str) -> tuple[int, bytes] | None: ...

    @abstractmethod
    def room_for(self, held_bytes: int) -> float:
        """How large a replay may be that now holds so much."""

    @abstractmethod
    def trim(self, stream: str, through: int) -> int:
        """Deletes its entries up to this number, and returns how many are left."""

    @abstractmethod
    def delete_stream(self, stream: str) -> None:
        """With its cursor, and its place in any listing."""


def stream_name(producer: str, start: int) -> str:
    """Names of one producer's streams sort in the order of its starts."""
    return f"{producer}:{start:013d}"


def producer_of(stream: str) -> str:
    return stream.rpartition(":")[0]
