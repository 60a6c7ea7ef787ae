"""Whether a game that seems to be in a fight is really running, and really being read."""

import numpy as np

from mikiri_actors.screen.hud.conditions import Capture
from mikiri_actors.screen.profile import Profile

FROZEN = "the picture is frozen"
# A reading that moves less than this is a bar that stands still.
_JITTER = 0.02


class LivenessCheck:
    """Its time is the ticks that it is shown, so a pause or a reset does not count."""

    def __init__(self, profile: Profile) -> None:
        self._fight, self._tick_s = profile.fight, profile.tick_s
        self._frame = np.empty(0, np.uint8)
        self._levels: dict[str, float] = {}
        self._frozen_s = self._stale_s = 0.0
        # Other bars may be hidden for as long as they are empty.
        needed = [each.bar for each in profile.fight.ready if each.bar and not each.absent]
        self._unread_s = dict.fromkeys(needed, 0.0)

    def trouble(self, capture: Capture, frame: np.ndarray) -> str | None:
        """Why there is nothing to learn from the game at the moment."""
        known = {n: v for n, v in {**capture.readings, **capture.numbers}.items() if v is not None}
        moved = {n: v for n, v in known.items() if abs(v - self._levels.get(n, np.inf)) > _JITTER}
        self._levels |= moved
        is_still, self._frame = not moved and np.array_equal(frame, self._frame), frame
        self._frozen_s = self._frozen_s + self._tick_s if is_still else 0
        # A score may stand still for as long as the agent is bad.
        self._stale_s = self._stale_s + self._tick_s if capture.readings and not moved else 0
        for bar, seconds in self._unread_s.items():
            self._unread_s[bar] = 0 if bar in known else seconds + self._tick_s

        if self._frozen_s > self._fight.frozen_s:
            return FROZEN
        for bar, seconds in self._unread_s.items():
            if seconds > self._fight.stale_s:
                return f"the bar {bar} cannot be read"
        return "no bar is moving" if self._stale_s > self._fight.stale_s else None
