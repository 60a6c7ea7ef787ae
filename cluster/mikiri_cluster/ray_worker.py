"""One learner or actor in a Ray process, and the supervisor's handle on it."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError

from mikiri_cluster.crew import IDLE_S, SHIFT_S
from mikiri_core.errors import MikiriError
from mikiri_core.threads import use_threads
from mikiri_learner.messages import Orders, Report

START_PATIENCE_S = 300

# With the next shift already queued, a worker never waits for the supervisor. It also stops by
# itself when the supervisor is gone.
_QUEUED_SHIFTS = 2


class Beat(NamedTuple):
    load: float
    report: Report | None


class Lost(Exception):
    """The worker has died, has failed or has gone silent."""


class Worker:
    """Runs in Ray. Only the learner is given orders."""

    def start(self, make: Callable[[], Any], threads: int) -> None:
        use_threads(threads)
        self._role = make()

    def work(self, orders: Orders | None) -> Beat:
        began, idle_s = time.monotonic(), 0.0
        while (now := time.monotonic()) < began + SHIFT_S:
            if not self._role.step():
                time.sleep(IDLE_S)
                idle_s += time.monotonic() - now
        return Beat(1 - idle_s / (now - began), orders and self._role.report(orders))

    def finish(self, orders: Orders | None) -> Beat:
        self._role.close()
        return Beat(0, orders and self._role.report(orders))


class Handle:
    def __init__(
        self, make: Callable[[], Any], threads: int, patience_s: float, **resources: Any
    ) -> None:
        self.shifts = 0
        self.load = 0.0
        remote_class: Any = ray.remote(Worker)
        self._worker = remote_class.options(**resources).remote()
        self._calls = deque([self._worker.start.remote(make, threads)])
        self._patience_s = patience_s
        self._deadline = time.monotonic() + START_PATIENCE_S

    @property
    def next_answer(self) -> Any:
        return self._calls[0]

    def assign(self, orders: Orders | None) -> None:
        while len(self._calls) < _QUEUED_SHIFTS:
            self._calls.append(self._worker.work.remote(orders))

    def finish(self, orders: Orders | None) -> None:
        self._calls.append(self._worker.finish.remote(orders))

    def collect(self, reports: list[Report], wait: bool = False) -> None:
        """Adds the answers that have come to `reports`. With `wait`, it waits for them all."""
        while self._calls:
            try:
                beat = ray.get(self._calls[0], timeout=self._patience_s if wait else 0)
            except GetTimeoutError:
                if wait or time.monotonic() > self._deadline:
                    raise Lost("it stopped answering") from None
                return
            except RayTaskError as error:
                if isinstance(error.cause, MikiriError):
                    raise error.cause from None  # Another start would only say the same.
                raise Lost(f"{type(error.cause).__name__}: {error.cause}") from error
            except RayError as error:
                raise Lost("its process died") from error
            self._calls.popleft()
            if beat:
                self.shifts += 1
                self.load = beat.load
                self.excuse()
                if beat.report:
                    reports.append(beat.report)

    def excuse(self) -> None:
        """Forgives the silence so far."""
        if self.shifts:
            self._deadline = time.monotonic() + self._patience_s

    def kill(self) -> None:
        ray.kill(self._worker)
