"""Which upkeep is due."""

from collections import Counter

from mikiri_actors.screen.controller.controls import Upkeep
from mikiri_actors.screen.hud.conditions import Capture, all_hold
from mikiri_actors.screen.profile import Profile


class UpkeepTimer:
    """Its time is the steps that the agent plays."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._held: Counter[str] = Counter()
        self._resting: Counter[str] = Counter()

    def due(self, capture: Capture) -> dict[str, list[Upkeep]]:
        due, rate = {}, self._profile.rate
        for name, upkeep in self._profile.upkeep.items():
            self._held[name] = self._held[name] + 1 if all_hold(upkeep.when, capture) else 0
            self._resting[name] -= 1
            if self._held[name] > round(upkeep.for_s * rate) and self._resting[name] <= 0:
                due[f"upkeep of {name}"], self._resting[name] = (
                    [upkeep],
                    round(upkeep.every_s * rate),
                )
        return due
