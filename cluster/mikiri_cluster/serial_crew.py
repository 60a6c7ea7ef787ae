"""The whole crew in this process, taking turns, so that a seed fixes everything."""

import socket
import time
from collections.abc import Callable

from mikiri_cluster.crew import IDLE_S, SHIFT_S, Brief, Plan, Shift, Sighting, actor_name
from mikiri_cluster.slot import Slot
from mikiri_core.threads import use_threads
from mikiri_learner.messages import Kit, Orders, Report


class SerialCrew:
    def __init__(self, plan: Plan, next_start: Callable[[], int], orders: Orders, kit: Kit) -> None:
        use_threads(1)  # Sums differ with the number of threads.
        wanted = plan.config.cluster.actors
        count = 0 if plan.config.env.is_real_game else 1 if wanted == "auto" else wanted
        self._learner = plan.learner(next_start(), orders, kit)
        self._slots = [Slot(plan, next_start(), number, count) for number in range(count)]

    def work(self, brief: Brief) -> Shift:
        acting_s = learning_s = 0.0
        end = time.monotonic() + SHIFT_S
        while (began := time.monotonic()) < end and self._learner.budget_spent < 1:
            played = [slot.step() for slot in self._slots]
            acted = time.monotonic()
            if not self._learner.step() and not any(played):
                time.sleep(IDLE_S)
            acting_s += acted - began
            learning_s += time.monotonic() - acted
        actors = [
            Sighting(
                actor_name(number), number, socket.gethostname(), began, "playing", slot.play()
            )
            for number, slot in enumerate(self._slots)
        ]
        return Shift([self._learner.report(brief.orders)], learning_s, acting_s, actors)

    def finish(self, orders: Orders) -> list[Report]:
        for slot in self._slots:
            slot.close()
        self._learner.close()
        return [self._learner.report(orders)]
