"""Keeps a crew working until the budget is spent, and records what it does."""

import logging
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from mikiri_cluster.crew import Crew, Plan, Shift
from mikiri_cluster.journal import Journal
from mikiri_cluster.status import State, Status
from mikiri_learner.messages import Orders
from mikiri_replay import board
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
        self._checkpointed_at = self.status.wall_s
        self._samples: deque[Sample] = deque()
        self._redis_was_down = False
        self.status.state = "starting"

    @property
    def status(self) -> Status:
        return self._journal.progress.status

    @property
    def budget_spent(self) -> float:
        return self._plan.config.budget.spent(self.status.env_steps, self.status.wall_s)

    def orders(self) -> Orders:
        due = self.status.wall_s - self._checkpointed_at >= self._plan.config.cluster.checkpoint_s
        return Orders(self._journal.count, self.status.wall_s, checkpoint=due)

    def run(
        self, crew: Crew, should_stop: Callable[[], bool], after_shift: Callable[[], None]
    ) -> None:
        try:
            while self.budget_spent < 1 and not should_stop():
                self._record(crew.work(self.orders()))
                self._publish(alive=True)
                after_shift()
            self._record(Shift(crew.finish(self.orders()._replace(checkpoint=True)), 0, 0, 0))
        except Exception:
            self._rest("failed")
            raise
        self._rest("finished" if self.budget_spent >= 1 else "stopped")

    def _record(self, shift: Shift) -> None:
        status = self.status
        status.wall_s = time.monotonic() - self._epoch
        status.actors = shift.actors
        status.restarts += shift.restarts
        steps_before = status.env_steps
        for report in shift.reports:
            self._journal.record(report)
            if report.checkpoint:
                self._checkpointed_at = status.wall_s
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
            board.post(self._store, self._plan.manifest, self.status.model_dump_json(), alive)
        except ReplayDown as error:
            if not self._redis_was_down:
                log.warning(f"{error} The run waits for it.")
            self._redis_was_down = True
        else:
            self._redis_was_down = False
