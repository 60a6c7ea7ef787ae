"""Keys that go down and come up on a schedule, so that nothing has to sleep through a press."""

import math
from collections.abc import Iterable

from mikiri_actors.game.clock import now
from mikiri_actors.game.keyboard import Keyboard


class Hands:
    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard
        self._up_at: dict[str, float] = {}

    @property
    def held(self) -> set[str]:
        return set(self._up_at)

    @property
    def next_at(self) -> float:
        return min(self._up_at.values(), default=math.inf)

    def press(self, keys: Iterable[str], hold_s: float | None) -> bool:
        """Holds keys for a time, or else until the next press. False if they could not be."""
        self.keep_up()  # A tap that is over must come up before the next can go down.
        at = now()
        self._up_at = {key: up for key, up in self._up_at.items() if up < math.inf}
        self._up_at |= dict.fromkeys(keys, at + hold_s if hold_s else math.inf)
        return self._apply()

    def keep_up(self) -> bool:
        """Releases the keys whose time has come. False if that showed that play is not allowed."""
        if (at := now()) < self.next_at:
            self._keyboard.beat()
            return True
        self._up_at = {key: up for key, up in self._up_at.items() if at < up}
        return self._apply()

    def let_go(self) -> None:
        self._up_at = {}
        self._keyboard.release_all()

    def _apply(self) -> bool:
        if not (done := self._keyboard.hold(self._up_at)):
            self._up_at = {}
        return done
