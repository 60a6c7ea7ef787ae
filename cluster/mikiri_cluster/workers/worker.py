"""One learner or actor in a process of its own, and the supervisor's handle on it."""

import logging
import time
from collections import deque
from collections.abc import Callable
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple

from mikiri_cluster.awake import awake_s
from mikiri_cluster.workers.assignment import ActorAssignment
from mikiri_cluster.workers.pool import IDLE_S, SLICE_S, ActorProgress, WorkerFactory
from mikiri_cluster.workers.runtime import SILENCE, Process, Unreachable
from mikiri_core.process import use_threads
from mikiri_learner.messages import LearnerCommand, Report
from mikiri_replay.store import ReplayDown

START_PATIENCE_S = 300
SETTLED_SLICES = 20

# With the next slice already queued, a worker never waits for the supervisor. It also stops by
# itself when the supervisor is gone.
_QUEUED_SLICES = 2
_MOST_WARNINGS = 100

log = logging.getLogger("mikiri")


class Heartbeat(NamedTuple):
    load: float
    report: Report | None
    progress: ActorProgress | None = None
    trouble: str | None = None  # Why it did nothing, if that is more than waiting its turn.
    warnings: tuple[str, ...] = ()  # Nobody reads a worker's own log.


class Worker:
    """Only the learner is given commands."""

    def start(
        self, factory: WorkerFactory, make: Callable[[WorkerFactory], Any], threads: int
    ) -> None:
        use_threads(threads)
        self._warnings = BufferingHandler(_MOST_WARNINGS)
        log.addHandler(self._warnings)
        self._store = factory.store()
        self._role = make(factory)

    def use_threads(self, threads: int) -> None:
        use_threads(threads)

    def reshare(self, start: int, actors: int) -> None:
        self._role.reshare(start, actors)

    def work(self, command: LearnerCommand | None) -> Heartbeat:
        began, idle_s, has_worked = time.monotonic(), 0.0, False
        while (now := time.monotonic()) < began + SLICE_S:
            if self._role.step():
                has_worked = True
            else:
                if not (command and self._role.use_spare_time()):
                    time.sleep(IDLE_S)
                idle_s += time.monotonic() - now
        warnings = tuple(record.getMessage() for record in self._warnings.buffer)
        self._warnings.flush()
        return Heartbeat(
            load=1 - idle_s / (now - began),
            report=command and self._role.report(command),
            progress=self._role.progress() if isinstance(self._role, ActorAssignment) else None,
            trouble=None if has_worked else self._trouble(),
            warnings=warnings,
        )

    def finish(self, command: LearnerCommand | None) -> Heartbeat:
        self.close()
        return Heartbeat(0, command and self._role.report(command))

    def close(self) -> None:
        self._role.close()

    def _trouble(self) -> str | None:
        try:
            self._store.ping()
        except ReplayDown as error:
            return str(error).rstrip(".")
        return None


class RemoteWorker:
    def __init__(
        self,
        process: Process,
        factory: WorkerFactory,
        make: Callable[[WorkerFactory], Any],
        threads: int,
        patience_s: float,
    ) -> None:
        self.good_slices = 0
        self.heartbeat: Heartbeat | None = None
        self.heard_at = 0.0
        self.process = process
        self._calls = deque([process.call("start", factory, make, threads)])
        self._threads = threads
        self._patience_s = patience_s
        self._reshares: set[Any] = set()
        self._well_at = awake_s()

    @property
    def is_opening(self) -> bool:
        """Loading PyTorch, a replay or many games takes far longer than a slice of work."""
        return not self.heartbeat or bool(self._calls and self._calls[0] in self._reshares)

    @property
    def started_well(self) -> bool:
        """Whatever ends it later, another like it is worth starting."""
        progress = self.heartbeat and self.heartbeat.progress
        return self.good_slices >= SETTLED_SLICES or bool(progress and progress.steps)

    def wait(self, limit_s: float) -> None:
        self.process.wait(self._calls[0], limit_s)

    def assign(self, command: LearnerCommand | None) -> None:
        while len(self._calls) < _QUEUED_SLICES:
            self._calls.append(self.process.call("work", command))

    def use_threads(self, threads: int) -> None:
        if threads != self._threads:
            self._threads = threads
            self._calls.append(self.process.call("use_threads", threads))

    def reshare(self, start: int, actors: int) -> None:
        self._calls.append(self.process.call("reshare", start, actors))
        self._reshares.add(self._calls[-1])

    def finish(self, command: LearnerCommand | None) -> None:
        self._calls.append(self.process.call("finish", command))

    def collect(self, reports: list[Report], wait: bool = False) -> None:
        """Adds the answers that have come to `reports`. With `wait`, it waits for them all."""
        while self._calls:
            try:
                heartbeat = self.process.answer(self._calls[0], self._patience_s if wait else 0)
            except TimeoutError:
                allowed_s = START_PATIENCE_S if self.is_opening else self._patience_s
                if wait or awake_s() - self._well_at > allowed_s:
                    raise Unreachable(
                        (self.heartbeat and self.heartbeat.trouble) or SILENCE
                    ) from None
                return
            self._reshares.discard(self._calls.popleft())
            self.heard_at = awake_s()
            if heartbeat:
                self.heartbeat = heartbeat
                reports.extend(filter(None, [heartbeat.report]))
                for warning in heartbeat.warnings:
                    log.warning(warning)
            if not (heartbeat and heartbeat.trouble):
                self.good_slices += bool(heartbeat)
                self.excuse()

    def excuse(self) -> None:
        """Forgives the silence so far."""
        self._well_at = awake_s()
