"""Keeps a crew working until the budget is spent, and records what it does."""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from mikiri_cluster.crew import Crew, Plan, Shift
from mikiri_cluster.journal import Journal
from mikiri_cluster.status import State, Status
from mikiri_core.errors import Stopped
from mikiri_learner.messages import Orders
from mikiri_replay import board, hosts
from mikiri_replay.store import ReplayDown

RATE_WINDOW_S = 10

log = logging.getLogger("mikiri")


class Sample(NamedTuple):
    wall_s: float
    env_steps: int
    learner_lead: float


class Supervisor:
    def __init__(self, plan: Plan, journal: Journal, started: float) -> None:
        """`started` is when the command began, on the monotonic clock: start-up uses budget."""
        self._plan = plan
        self._journal = journal
        self._store = plan.store()
        self._epoch = started - self.status.wall_s
        self._samples: deque[Sample] = deque()
        self._redis_was_down = False
        self.status.state = "starting"
        hosts.set_over(self._store, False)
        self._publish(alive=True)

    @property
    def status(self) -> Status:
        return self._journal.progress.status

    @property
    def budget_spent(self) -> float:
        return self._plan.config.budget.spent(self.status.env_steps, self.status.wall_s)

    def orders(self) -> Orders:
        return Orders(self._journal.count, self.status.wall_s)

    def run(
        self, crew: Crew, should_stop: Callable[[], bool], after_shift: Callable[[], None]
    ) -> None:
        halt = None
        try:
            while self.budget_spent < 1 and not halt and not should_stop():
                shift = crew.work(self.orders())
                halt = shift.halt
                self._record(shift)
                self._publish(alive=True)
                after_shift()
            if self.budget_spent >= 1:
                self._dismiss_hosts()
            self._record(Shift(crew.finish(self.orders()._replace(checkpoint=True)), 0, 0, 0))
            if halt and not isinstance(halt, Stopped):
                raise halt
        except Exception:
            self._rest("failed")
            raise
        self._rest("finished" if self.budget_spent >= 1 else "stopped")

    def _dismiss_hosts(self) -> None:
        """Gives them time to send their last steps. After a mere stop they play on and spool."""
        deadline = time.monotonic() + hosts.BEAT_S
        with suppress(ReplayDown):
            hosts.set_over(self._store, True)
            while hosts.live_hosts(self._store) and time.monotonic() < deadline:
                time.sleep(0.1)

    def _record(self, shift: Shift) -> None:
        status = self.status
        if self._plan.config.env.is_real_game and not status.hosts:
            self._epoch = time.monotonic() - status.wall_s  # Waiting for a host uses no budget.
        status.wall_s = time.monotonic() - self._epoch
        status.actors = shift.actors
        status.restarts += shift.restarts
        steps_before = status.env_steps
        for report in shift.reports:
            self._journal.record(report)
        if status.env_steps > steps_before:
            status.state = "training"
        if status.state == "training" and shift.reports:
            self._measure(shift)
        status.left_s = self._time_left()

    def _measure(self, shift: Shift) -> None:
        status, samples = self.status, self._samples
        samples.append(
            Sample(status.wall_s, status.env_steps, shift.learner_load - shift.actor_load)
        )
        while len(samples) > 2 and status.wall_s - samples[0].wall_s > RATE_WINDOW_S:
            samples.popleft()
        if elapsed := status.wall_s - samples[0].wall_s:
            status.steps_per_s = (status.env_steps - samples[0].env_steps) / elapsed
            status.limit = "learner" if sum(s.learner_lead for s in samples) > 0 else "actors"

    def _time_left(self) -> float | None:
        status, budget, estimates = self.status, self._plan.config.budget, []
        if budget.minutes:
            estimates.append(60 * budget.minutes - status.wall_s)
        if budget.steps and status.steps_per_s:
            estimates.append((budget.steps - status.env_steps) / status.steps_per_s)
        return max(0, min(estimates)) if estimates else None

    def _rest(self, state: State) -> None:
        self._journal.progress.status = self.status.at_rest(state)
        self._publish(alive=False)

    def _publish(self, alive: bool) -> None:
        self._journal.commit()
        try:
            hosts.restore_invites(self._store)
            if alive:
                self.status.hosts = hosts.live_hosts(self._store)
            board.post(self._store, self._plan.manifest, self.status.model_dump_json(), alive)
        except ReplayDown as error:
            if not self._redis_was_down:
                log.warning(f"{error} The run waits for it.")
            self._redis_was_down = True
        else:
            self._redis_was_down = False
