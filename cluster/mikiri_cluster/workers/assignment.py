"""One actor's share of the environments, which changes as actors come and go."""

import time
from typing import TYPE_CHECKING, NamedTuple

from mikiri_cluster.workers.pool import ActorProgress, WorkerFactory

if TYPE_CHECKING:
    from mikiri_actors.actor import Actor
    from mikiri_actors.link import PacedLink

# An episode cannot move to another process, so those under way get this long to end where they are.
WIND_DOWN_S = 20


class LinkedActor(NamedTuple):
    actor: "Actor"
    link: "PacedLink"


class ActorAssignment:
    def __init__(
        self, factory: WorkerFactory, start: int, slot: int, actors: int, gpu_threads: int = 0
    ) -> None:
        """With `gpu_threads` it acts on the GPU, and has so many threads for its emulators."""
        self._factory = factory
        self._slot, self._gpu_threads = slot, gpu_threads
        self._current: LinkedActor | None = None
        self._ending: dict[LinkedActor, float] = {}
        self._earlier_steps = 0
        self.reshare(start, actors)

    def reshare(self, start: int, actors: int) -> None:
        """Takes its share as one of this many actors, or leaves if that is none."""
        before, self._current = self._current, None
        if actors:
            linked = self._factory.linked_actor(start, self._slot, actors, self._gpu_threads)
            self._current = LinkedActor(*linked)
        if before:
            before.link.wind_down()
            self._ending[before] = time.monotonic() + WIND_DOWN_S

    def step(self) -> bool:
        for linked, deadline in list(self._ending.items()):
            if not linked.link.envs or time.monotonic() > deadline:
                linked.actor.close()
                self._earlier_steps += linked.link.steps
                del self._ending[linked]
        played = [linked.actor.step() for linked in self._linked_actors()]
        return any(played)

    def progress(self) -> ActorProgress:
        links = [linked.link for linked in self._linked_actors()]
        return ActorProgress(
            envs=sum(link.envs for link in links),
            steps=self._earlier_steps + sum(link.steps for link in links),
            weights=links[-1].weights if links else None,
        )

    def close(self) -> None:
        for linked in self._linked_actors():
            linked.actor.close()

    def _linked_actors(self) -> list[LinkedActor]:
        return [*self._ending, self._current] if self._current else list(self._ending)
