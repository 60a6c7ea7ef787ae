"""How chunks leave an actor and weights reach it."""

from contextlib import suppress
from typing import Protocol

from mikiri_core.chunk import Chunk, ChunkCodec, WeightsVersion
from mikiri_core.spec import EnvSpec
from mikiri_replay.run_state import weights_other_than
from mikiri_replay.store import ReplayDown, Store
from mikiri_replay.streams import Producer

CHUNKS_PER_WRITE = 4


class Link(Protocol):
    must_wait: bool

    def send(self, chunks: list[Chunk]) -> None: ...

    def sync(self, version: WeightsVersion | None) -> bytes | None:
        """Returns weights if there are others than this version."""

    def close(self) -> None: ...


class PacedLink:
    """An emulator's link. It has the actor wait while the learner is behind or Redis is down."""

    def __init__(self, store: Store, stream: str, spec: EnvSpec, window: int, envs: int) -> None:
        self.must_wait = True
        self.envs = envs
        self.steps = 0
        self.weights: WeightsVersion | None = None
        self._store = store
        self._producer = Producer(store, stream)
        self._codec = ChunkCodec(spec)
        self._window = window
        self._number = self._synced_at = 0
        self._unsent: dict[int, bytes] = {}
        self._ended_envs: set[int] | None = None

    def wind_down(self) -> None:
        """From now on it sends only the episodes that are under way. `envs` counts them down."""
        self._ended_envs = set()
        if not self.steps:
            self.envs = 0

    def send(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            if self._ended_envs is not None:
                if chunk.env_index in self._ended_envs or not self.envs:
                    continue
                if chunk.episode:
                    self._ended_envs.add(chunk.env_index)
                    self.envs -= 1
            self.steps += len(chunk)
            self._number += 1
            self._unsent[self._number] = self._codec.encode(chunk)
        # An episode that has ended must not be lost with this process.
        if any(chunk.episode for chunk in chunks):
            try:
                self._write()
            except ReplayDown:
                self.must_wait = True

    def sync(self, version: WeightsVersion | None) -> bytes | None:
        self.weights = version
        if version and not self.must_wait and self._number - self._synced_at < CHUNKS_PER_WRITE:
            return None
        self._synced_at = self._number
        try:
            unread = self._write() if self._unsent else self._producer.unread()
            self.must_wait = unread >= self._window
            return weights_other_than(self._store, version)
        except ReplayDown:
            self.must_wait = True
            return None

    def close(self) -> None:
        with suppress(ReplayDown):
            self._write()
        self._store.close()

    def _write(self) -> int:
        cursor = self._producer.write(self._unsent)
        self._unsent.clear()
        return self._number - cursor
