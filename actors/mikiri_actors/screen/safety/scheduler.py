"""Keys that go down and come up on a schedule, so that nothing has to sleep through a press."""

import math
from collections.abc import Iterable

from mikiri_actors.screen.clock import now
from mikiri_actors.screen.safety.keyboard import Keyboard


class Holds(dict[str, float]):
    """The keys that actions have put down, and when each comes up."""

    def press(self, keys: Iterable[str], hold_s: float | None, at: float) -> None:
        """Holds keys for a time, or else until the next press."""
        for key in [key for key, up in self.items() if up == math.inf]:
            del self[key]
        self.update(dict.fromkeys(keys, at + hold_s if hold_s else math.inf))

    def expire(self, at: float) -> None:
        for key in [key for key, up in self.items() if up <= at]:
            del self[key]


class InputScheduler:
    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard
        self._holds = Holds()

    @property
    def held(self) -> set[str]:
        return set(self._holds)

    @property
    def next_at(self) -> float:
        return min(self._holds.values(), default=math.inf)

    def press(
        self, keys: Iterable[str], hold_s: float | None, at: tuple[float, float] | None = None
    ) -> bool:
        """With `at`, the pointer first goes to those fractions of the window. False if refused."""
        self.keep_up()  # A tap that is over must come up before the next can go down.
        if at and not self._keyboard.point(at):
            self.let_go()
            return False
        self._holds.press(keys, hold_s, now())
        return self._apply()

    def keep_up(self) -> bool:
        """Releases the keys whose time has come. False if that showed that play is not allowed."""
        if (at := now()) < self.next_at:
            self._keyboard.beat()
            return True
        self._holds.expire(at)
        return self._apply()

    def let_go(self) -> None:
        self._holds.clear()
        self._keyboard.release_all()

    def _apply(self) -> bool:
        if not (done := self._keyboard.hold(self._holds)):
            self._holds.clear()
        return done
