"""A game host's link. A thread does all the waiting, since the game does not wait."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from mikiri_actors.screen.host.spool import Spool
from mikiri_core.chunk import Chunk, ChunkCodec, WeightsVersion
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec
from mikiri_replay import hosts
from mikiri_replay.run_state import weights_other_than
from mikiri_replay.store import Refused, ReplayDown, Store, stream_name
from mikiri_replay.streams import Producer

EXCHANGE_EVERY_S = 0.5
CHUNKS_PER_WRITE = 16
LATEST_FILM_EVERY_S = 60
# A Redis that has just restarted has forgotten the invites, until the supervisor writes them.
REFUSED_PATIENCE_S = 10


class HostLink:
    must_wait = False

    def __init__(self, store: Store, name: str, spec: EnvSpec, spool: Spool | None) -> None:
        """With no spool nothing is sent: in a dry run, the actions were not really taken."""
        self.state = "connecting"
        self.run_is_over = False
        self._store = store
        self._name = name
        self._codec = ChunkCodec(spec)
        self._spool = spool
        fitting = hosts.MOST_UNREAD_BYTES // self._codec.max_bytes
        self._window = max(1, min(hosts.MOST_UNREAD_CHUNKS, fitting))
        self._producers: dict[int, Producer] = {}  # By start. A spool may hold several.
        self._played: deque[Chunk] = deque()
        self._weights: deque[bytes] = deque(maxlen=1)
        self._films: deque[hosts.Film] = deque(maxlen=1)
        self._best_filmed = self._filmed_at = -math.inf
        self._version: WeightsVersion | None = None
        self._error: Exception | None = None
        self._admitted_at = time.monotonic()
        self._spooling = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_exchanging, daemon=True)

    def start(self, beat: Callable[[], hosts.HostHeartbeat]) -> None:
        self._beat = beat
        self._thread.start()

    @property
    def spooled(self) -> int:
        return len(self._spool or ())

    def send(self, chunks: list[Chunk]) -> None:
        if self._spool is not None:
            self._played.extend(chunks)
            # An episode that has ended must not be lost with this process, and no tick is waiting.
            if any(chunk.episode for chunk in chunks):
                self._spool_played()

    def send_film(self, film: hosts.Film) -> None:
        """Each best one goes, and another now and then."""
        is_due = not self._films and time.monotonic() > self._filmed_at + LATEST_FILM_EVERY_S
        if film.score > self._best_filmed or is_due:
            self._best_filmed = max(self._best_filmed, film.score)
            self._filmed_at = time.monotonic()
            self._films.append(film)

    def sync(self, version: WeightsVersion | None) -> bytes | None:
        if self._error:
            raise self._error
        self._version = version
        return self._weights.pop() if self._weights else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._store.close()

    def _keep_exchanging(self) -> None:
        try:
            while not self._closing.is_set():
                self._exchange(last=False)
                self._closing.wait(EXCHANGE_EVERY_S)
        except Exception as error:
            self._error = error
            self._closing.wait()
        # Whatever happens now, the spool keeps what Redis does not get.
        with suppress(MikiriError, OSError):
            self._exchange(last=True)

    def _exchange(self, last: bool) -> None:
        self._spool_played()
        try:
            self._upload()
            if self._films:
                hosts.post_film(self._store, self._name, self._films.pop())
            if last:
                return hosts.leave(self._store, self._name)
            self.run_is_over = hosts.beat(self._store, self._name, self._beat())
            if weights := weights_other_than(self._store, self._version):
                self._weights.append(weights)
            self.state, self._admitted_at = "up", time.monotonic()
        except ReplayDown:
            self.state, self._admitted_at = "down", time.monotonic()
        except Refused as error:
            self.state = "refused"
            if time.monotonic() - self._admitted_at > REFUSED_PATIENCE_S:
                raise MikiriError("The invite has been revoked or replaced.") from error

    def _spool_played(self) -> None:
        with self._spooling:
            while self._played and self._spool is not None:
                self._spool.add(self._codec.encode(self._played.popleft()))

    def _upload(self) -> None:
        while self._spool:
            with self._spooling:
                start, chunks = self._spool.oldest(min(CHUNKS_PER_WRITE, self._window))
            producer = Producer(self._store, stream_name(self._name, start), guest=True)
            self._producers[start] = producer
            if sum(each.unread() for each in self._producers.values()) >= self._window:
                return
            producer.write(chunks)
            with self._spooling:
                self._spool.remove(start, chunks)
