"""Follows one fight from its sights: the reward terms, and how it ends."""

import numpy as np
from jaxtyping import Float32

from mikiri_actors.game.conditions import Sight, all_hold
from mikiri_actors.game.gauge import Gauge
from mikiri_actors.game.profile import Profile
from mikiri_actors.source import Ending
from mikiri_core.chunk import End

# Bars vanish for a moment in any game. For longer than this, the screen is a menu or a film.
BLINK_S = 1.0


class Referee:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._ticks = 0
        self._blind_ticks = 0
        self._is_black = False
        self._ticks_held = dict.fromkeys(profile.endings, 0)
        self.look_away()

    @property
    def is_blind(self) -> bool:
        """Whether the screen has stopped showing the fight, so that no key should be pressed."""
        return self._is_black or self.blind_s > BLINK_S

    @property
    def blind_s(self) -> float:
        return self._blind_ticks * self._profile.tick_s

    def look_away(self) -> None:
        """What changes while the host does not play is not the agent's doing."""
        refills = self._profile.fight.refills
        self._gauges = {name: Gauge(name in refills) for name in self._profile.bars}

    def judge(
        self, sight: Sight, is_black: bool
    ) -> tuple[Float32[np.ndarray, "terms"], Ending | None]:
        profile = self._profile
        no_bars = bool(sight.readings) and all(value is None for value in sight.readings.values())
        self._is_black = is_black
        self._blind_ticks = self._blind_ticks + 1 if is_black or no_bars else 0
        self._ticks += 1

        ending = None
        for name, end in profile.endings.items():
            held = self._ticks_held[name] + 1 if all_hold(end.when, sight) else 0
            self._ticks_held[name] = held
            if held > round(end.for_s * profile.rate):
                ending = ending or Ending(0, End.TERMINAL, name)
        terms = [gauge.lost(sight.readings[name]) for name, gauge in self._gauges.items()]
        terms += [bool(ending and ending.cause == name) for name in profile.endings]
        if not ending and self._ticks > profile.fight.limit_s * profile.rate:
            ending = Ending(0, End.TIMEOUT, "timeout")
        return np.array(terms, np.float32), ending
