"""An actor's place in the run, whose share of the games changes as actors come and go."""

import time
from typing import TYPE_CHECKING, NamedTuple

from mikiri_cluster.crew import Plan, Play

if TYPE_CHECKING:
    from mikiri_actors.actor import Actor
    from mikiri_actors.link import PacedLink

# A game cannot move to another process, so those under way get this long to end where they are.
WIND_DOWN_S = 20


class Share(NamedTuple):
    actor: "Actor"
    link: "PacedLink"


class Slot:
    def __init__(self, plan: Plan, start: int, slot: int, actors: int) -> None:
        self._plan = plan
        self._slot = slot
        self._current: Share | None = None
        self._ending: dict[Share, float] = {}
        self._earlier_steps = 0
        self.reshare(start, actors)

    def reshare(self, start: int, actors: int) -> None:
        """Takes its share as one of this many actors, or leaves if that is none."""
        before, self._current = self._current, None
        if actors:
            self._current = Share(*self._plan.linked_actor(start, self._slot, actors))
        if before:
            before.link.wind_down()
            self._ending[before] = time.monotonic() + WIND_DOWN_S

    def step(self) -> bool:
        for share, deadline in list(self._ending.items()):
            if not share.link.games or time.monotonic() > deadline:
                share.actor.close()
                self._earlier_steps += share.link.steps
                del self._ending[share]
        played = [share.actor.step() for share in self._shares()]
        return any(played)

    def play(self) -> Play:
        links = [share.link for share in self._shares()]
        return Play(
            games=sum(link.games for link in links),
            steps=self._earlier_steps + sum(link.steps for link in links),
            weights=links[-1].weights if links else None,
        )

    def close(self) -> None:
        for share in self._shares():
            share.actor.close()

    def _shares(self) -> list[Share]:
        return [*self._ending, self._current] if self._current else list(self._ending)
