"""Keeps a pool of workers going until the budget is spent, and records what it does."""

import errno
import logging
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from mikiri_cluster.awake import awake_s
from mikiri_cluster.run_channel import RunChannel
from mikiri_cluster.run_folder.progress_log import ProgressLog
from mikiri_cluster.run_folder.status import RATE_WINDOW_S, State, Status
from mikiri_cluster.workers.pool import WorkerConfig, WorkerFactory, WorkerPool, WorkSlice
from mikiri_core.config.cluster import Actors
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError, Stopped
from mikiri_learner.messages import LearnerCommand
from mikiri_replay import hosts
from mikiri_replay.store import ReplayDown

log = logging.getLogger("mikiri")


class RateSample(NamedTuple):
    at_s: float
    env_steps: int
    learner_lead: float


def state_at_budget(status: Status, config: Config) -> State:
    """A run that has spent its budget is finished only if it has learned something."""
    cure = "Give a larger --minutes or --steps."
    if not status.env_steps:
        raise MikiriError(f"The run's budget ran out before its first step. {cure}")
    if status.updates:
        return "finished"
    log.warning(
        "The run's budget ran out before its first update, so it has learned nothing. Training"
        f" begins after {config.learner.warmup_steps:,} steps (learner.warmup_steps). {cure}"
    )
    return "stopped"


class Supervisor:
    def __init__(
        self, factory: WorkerFactory, progress_log: ProgressLog, channel: RunChannel, started: float
    ) -> None:
        """`started` is when the command began, on the monotonic clock: start-up uses budget."""
        self._factory = factory
        self._progress_log = progress_log
        self._channel = channel
        self._charged_until = awake_s() - (time.monotonic() - started)
        self._saved_config = factory.config
        self._pace: float | None = None
        self._samples: deque[RateSample] = deque()
        fresh = {"state": "starting", "error": None, "most_actors": None}
        progress_log.progress.status = self.status.at_rest().model_copy(update=fresh)
        self.status.wanted_actors = factory.config.cluster.actors
        self._publish(WorkSlice([]))

    @property
    def status(self) -> Status:
        return self._progress_log.progress.status

    @property
    def budget_spent(self) -> float:
        return self._factory.config.budget.spent(self.status.env_steps, self.status.wall_s)

    def command(self) -> LearnerCommand:
        return LearnerCommand(self._progress_log.count, self.status.wall_s, pace=self._pace)

    def run(
        self, pool: WorkerPool, should_stop: Callable[[], bool], after_slice: Callable[[], None]
    ) -> None:
        halt = None
        while self.budget_spent < 1 and not halt and not should_stop():
            is_down = bool(self._channel.outage)
            work = pool.work(WorkerConfig(self.command(), self.status.wanted_actors, is_down))
            self.status.most_actors, self.status.cores = work.most_actors, work.cores
            self._record(work)
            self._publish(work)
            self._keep_films()
            halt = work.halt or self._redis_disk_is_full()
            after_slice()
        if self.budget_spent >= 1:
            self._dismiss_hosts()
        self._record(WorkSlice(pool.finish(self.command()._replace(checkpoint=True))))
        self._keep_films()
        if halt and not isinstance(halt, Stopped):
            raise halt
        is_spent = self.budget_spent >= 1
        self._rest(state_at_budget(self.status, self._factory.config) if is_spent else "stopped")

    def fail(self, error: Exception) -> None:
        self.status.error = " ".join(str(error).split())
        with suppress(OSError):  # A full disk may be the very error.
            self._rest("failed")

    def _keep_films(self) -> None:
        for film in self._channel.take_films():
            self._progress_log.keep_film(film)

    def _dismiss_hosts(self) -> None:
        """Gives them time to send their last steps. After a mere stop they play on and spool."""
        deadline, store = time.monotonic() + hosts.BEAT_S, self._channel.store
        with suppress(ReplayDown):
            hosts.set_over(store, True)
            while hosts.live_hosts(store) and time.monotonic() < deadline:
                time.sleep(0.1)

    def _redis_disk_is_full(self) -> MikiriError | None:
        if os.strerror(errno.ENOSPC) not in str(self._channel.outage):
            return None
        return MikiriError(
            f"The disk is full where the store at {self._channel.store.address} keeps its data."
            " Free some space, and the same command goes on from the last checkpoint."
        )

    def _record(self, work: WorkSlice) -> None:
        status, now = self.status, awake_s()
        # Waiting for a host, or for its game, uses no budget.
        passed_s, activities = now - self._charged_until, [host.activity for host in status.hosts]
        if not self._factory.config.env.is_real_game or set(activities) - {"paused"}:
            status.wall_s += passed_s
        for activity in activities:
            status.host_s[activity] = status.host_s.get(activity, 0) + passed_s
        self._charged_until = now
        status.actors = sum(actor.state in ("playing", "silent") for actor in work.actors)
        status.restarts += work.restarts
        steps_before = status.env_steps
        for report in work.reports:
            self._progress_log.record(report)
            if report.pace and self._saved_config.learner.samples_per_step == "auto":
                self._pace = report.pace
                self._save_setting("learner", "samples_per_step", report.pace)
                log.warning(f"This learner has time for {report.pace:g} samples a step.")
            for producer, size, _ in report.problems:
                if self._channel.quota:
                    self._channel.quota.bad_bytes[producer] += size
        if status.env_steps > steps_before:
            status.state = "training"
        if status.state == "training":
            self._measure(work, now)
        status.left_s = self._time_left()

    def _measure(self, work: WorkSlice, now: float) -> None:
        status, samples = self.status, self._samples
        # Steps come only with reports, so samples between them would make the rate ripple.
        if samples and not work.reports and now - samples[-1].at_s < RATE_WINDOW_S / 2:
            return
        samples.append(RateSample(now, status.env_steps, work.learner_load - work.actor_load))
        while len(samples) > 2 and now - samples[0].at_s > RATE_WINDOW_S:
            samples.popleft()
        if elapsed := now - samples[0].at_s:
            status.steps_per_s = (status.env_steps - samples[0].env_steps) / elapsed
            status.limit = "learner" if sum(s.learner_lead for s in samples) > 0 else "actors"

    def _time_left(self) -> float | None:
        status, budget, estimates = self.status, self._factory.config.budget, []
        if budget.minutes:
            estimates.append(60 * budget.minutes - status.wall_s)
        if budget.steps and status.steps_per_s:
            estimates.append((budget.steps - status.env_steps) / status.steps_per_s)
        return max(0, min(estimates)) if estimates else None

    def _rest(self, state: State) -> None:
        self._progress_log.progress.status = self.status.at_rest(state)
        self._channel.sign_off(self.status)
        self._progress_log.commit()

    def _publish(self, work: WorkSlice) -> None:
        if request := self._channel.exchange(self.status, work.actors):
            self._pin(request)
        self._progress_log.commit()

    def _pin(self, request: str) -> None:
        most = self.status.most_actors or 0
        allowed: dict[str, Actors] = {str(count): count for count in range(1, most + 1)}
        if most and (wanted := "auto" if request == "auto" else allowed.get(request)):
            self._save_setting("cluster", "actors", wanted)
            self.status.wanted_actors = wanted

    def _save_setting(self, table: str, key: str, value: object) -> None:
        """It goes into config.toml, and so outlives any restart."""
        changed = getattr(self._saved_config, table).model_copy(update={key: value})
        self._saved_config = self._saved_config.model_copy(update={table: changed})
        self._progress_log.folder.save_config(self._saved_config)
        if launch := self._progress_log.progress.launch:
            launch.settings[table][key] = value
