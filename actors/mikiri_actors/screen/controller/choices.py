"""What the choices so far leave in effect, and so what may be chosen next."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float32

from mikiri_actors.screen.controller.controls import Action
from mikiri_actors.screen.profile import Profile, cost_term
from mikiri_actors.screen.safety.scheduler import Holds


class Choices:
    """It follows the choices and never the real keys, which for a person would tell of the next."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.groups = [list(group.values()) for group in profile.action_groups.values()]
        terms = {term: place for place, term in enumerate(profile.terms)}
        self._costs = [
            [terms.get(cost_term(group, name)) for name in actions]
            for group, actions in profile.action_groups.items()
        ]
        self.forget()

    def forget(self) -> None:
        self.last: list[int | None] = [None] * len(self.groups)
        self.let_go()

    def let_go(self) -> None:
        self.holds = [Holds() for _ in self.groups]
        self._free_at = [0] * len(self.groups)

    def running(self, tick: int) -> list[int | None]:
        """For each group, the sequence that it is in the middle of."""
        pairs = zip(self.last, self._free_at, strict=True)
        return [last if tick < free_at else None for last, free_at in pairs]

    def begin(
        self, chosen: Sequence[int | None], at: float, tick: int
    ) -> Float32[np.ndarray, "terms"]:
        """Returns what the choices cost, by reward term."""
        profile, costs = self._profile, np.zeros(len(self._profile.terms), np.float32)
        for group, (choice, running) in enumerate(zip(chosen, self.running(tick), strict=True)):
            if running is None:
                action = Action() if choice is None else self.groups[group][choice]
                self.holds[group].press(action, at + profile.offset_s)
                self._free_at[group] = tick + action.ticks(profile.tick_s)
                if choice is not None and (term := self._costs[group][choice]) is not None:
                    costs[term] = 1
        self.last = list(chosen)
        return costs

    def in_effect(self, at: float, tick: int) -> list[float]:
        """1 for a choice that was the last or is still held. For a sequence, the share left."""
        shares: list[float] = []
        for group, (actions, holds) in enumerate(zip(self.groups, self.holds, strict=True)):
            holds.expire(at)
            left = max(0, self._free_at[group] - tick)
            for number, action in enumerate(actions):
                is_last = self.last[group] == number
                if action.steps:
                    shares.append(is_last * left / action.ticks(self._profile.tick_s))
                else:
                    shares.append(is_last or bool(action.keys and holds.keys() >= {*action.keys}))
        return shares

    def masks(self, allowed: Sequence[Sequence[bool]], tick: int) -> list[Bool[np.ndarray, "n"]]:
        return [
            np.array(each) if running is None else np.arange(len(each)) == running
            for each, running in zip(allowed, self.running(tick), strict=True)
        ]
