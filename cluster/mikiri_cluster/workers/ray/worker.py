"""One learner or actor in a Ray process, and the supervisor's handle on it."""

import logging
import time
from collections import deque
from collections.abc import Callable
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple

import ray
from ray.exceptions import ActorUnavailableError, GetTimeoutError, RayError, RayTaskError

from mikiri_cluster.awake import awake_s
from mikiri_cluster.workers.assignment import ActorAssignment
from mikiri_cluster.workers.pool import IDLE_S, SLICE_S, ActorProgress, WorkerFactory
from mikiri_core.errors import MikiriError
from mikiri_core.process import use_threads
from mikiri_learner.messages import LearnerCommand, Report
from mikiri_replay.store import ReplayDown

START_PATIENCE_S = 300
SETTLED_SLICES = 20

# With the next slice already queued, a worker never waits for the supervisor. It also stops by
# itself when the supervisor is gone.
_QUEUED_SLICES = 2
_SILENCE = "it stopped answering"
_MOST_WARNINGS = 100

log = logging.getLogger("mikiri")


class Heartbeat(NamedTuple):
    load: float
    report: Report | None
    progress: ActorProgress | None = None
    trouble: str | None = None  # Why it did nothing, if that is more than waiting its turn.
    warnings: tuple[str, ...] = ()  # Nobody reads a worker's own log.


class Lost(Exception):
    """The worker has died or has failed."""


class Unreachable(Lost):
    """The worker has gone silent, and its whole node may have."""


class Worker:
    """Runs in Ray. Only the learner is given commands."""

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
        self._role.close()
        return Heartbeat(0, command and self._role.report(command))

    def _trouble(self) -> str | None:
        try:
            self._store.ping()
        except ReplayDown as error:
            return str(error).rstrip(".")
        return None


class RemoteWorker:
    def __init__(
        self,
        factory: WorkerFactory,
        make: Callable[[WorkerFactory], Any],
        threads: int,
        patience_s: float,
        **options: Any,
    ) -> None:
        self.good_slices = 0
        self.heartbeat: Heartbeat | None = None
        self.heard_at = 0.0
        self.cores: int = options["num_cpus"]
        remote_class: Any = ray.remote(Worker)
        self._worker = remote_class.options(**options).remote()
        self._calls = deque([self._worker.start.remote(factory, make, threads)])
        self._threads = threads
        self._patience_s = patience_s
        self._reshares: set[Any] = set()
        self._well_at = awake_s()

    @property
    def next_answer(self) -> Any:
        return self._calls[0]

    @property
    def is_opening(self) -> bool:
        """Loading PyTorch, a replay or many games takes far longer than a slice of work."""
        return not self.heartbeat or bool(self._calls and self._calls[0] in self._reshares)

    @property
    def started_well(self) -> bool:
        """Whatever ends it later, another like it is worth starting."""
        progress = self.heartbeat and self.heartbeat.progress
        return self.good_slices >= SETTLED_SLICES or bool(progress and progress.steps)

    def assign(self, command: LearnerCommand | None) -> None:
        while len(self._calls) < _QUEUED_SLICES:
            self._calls.append(self._worker.work.remote(command))

    def use_threads(self, threads: int) -> None:
        if threads != self._threads:
            self._threads = threads
            self._calls.append(self._worker.use_threads.remote(threads))

    def reshare(self, start: int, actors: int) -> None:
        self._calls.append(self._worker.reshare.remote(start, actors))
        self._reshares.add(self._calls[-1])

    def finish(self, command: LearnerCommand | None) -> None:
        self._calls.append(self._worker.finish.remote(command))

    def collect(self, reports: list[Report], wait: bool = False) -> None:
        """Adds the answers that have come to `reports`. With `wait`, it waits for them all."""
        while self._calls:
            try:
                heartbeat = ray.get(self._calls[0], timeout=self._patience_s if wait else 0)
            except GetTimeoutError:
                allowed_s = START_PATIENCE_S if self.is_opening else self._patience_s
                if wait or awake_s() - self._well_at > allowed_s:
                    raise Unreachable(
                        (self.heartbeat and self.heartbeat.trouble) or _SILENCE
                    ) from None
                return
            except RayTaskError as error:
                if isinstance(error.cause, MikiriError):
                    raise error.cause from None  # Another start would only say the same.
                raise Lost(f"{type(error.cause).__name__}: {error.cause}") from error
            except ActorUnavailableError as error:
                raise Unreachable(_SILENCE) from error
            except RayError as error:
                raise Lost("its process died") from error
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

    def kill(self) -> None:
        ray.kill(self._worker)
