"""All workers in this process, taking turns, so that a seed fixes everything."""

import socket
import time
from collections.abc import Callable

from mikiri_cluster.awake import awake_s
from mikiri_cluster.workers.assignment import ActorAssignment
from mikiri_cluster.workers.pool import (
    IDLE_S,
    SLICE_S,
    ActorReport,
    WorkerConfig,
    WorkerFactory,
    WorkSlice,
    actor_name,
)
from mikiri_core.process import use_threads
from mikiri_learner.messages import LearnerCommand, LearnerInit, Report


class SerialPool:
    def __init__(
        self,
        factory: WorkerFactory,
        next_start: Callable[[], int],
        command: LearnerCommand,
        init: LearnerInit,
    ) -> None:
        use_threads(1)  # Sums differ with the number of threads.
        wanted = factory.config.cluster.actors
        count = 0 if factory.config.env.is_real_game else 1 if wanted == "auto" else wanted
        self._learner = factory.learner(next_start(), command, init)
        self._slots = [
            ActorAssignment(factory, next_start(), number, count) for number in range(count)
        ]

    def work(self, wanted: WorkerConfig) -> WorkSlice:
        acting_s = learning_s = 0.0
        end = time.monotonic() + SLICE_S
        while (began := time.monotonic()) < end and self._learner.budget_spent < 1:
            played = [slot.step() for slot in self._slots]
            acted = time.monotonic()
            if not self._learner.step() and not any(played):
                time.sleep(IDLE_S)
            acting_s += acted - began
            learning_s += time.monotonic() - acted
        actors = [
            ActorReport(
                actor_name(number),
                number,
                socket.gethostname(),
                awake_s(),
                "playing",
                slot.progress(),
            )
            for number, slot in enumerate(self._slots)
        ]
        return WorkSlice([self._learner.report(wanted.command)], learning_s, acting_s, actors)

    def finish(self, command: LearnerCommand) -> list[Report]:
        for slot in self._slots:
            slot.close()
        self._learner.close()
        return [self._learner.report(command)]
