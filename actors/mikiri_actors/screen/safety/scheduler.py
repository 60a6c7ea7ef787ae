"""Keys and mouse motion on a schedule, so that nothing has to sleep through a press."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mikiri_actors.screen.clock import now
from mikiri_actors.screen.controller.controls import Press
from mikiri_actors.screen.desktop.codes import WHEEL
from mikiri_actors.screen.safety.keyboard import Keyboard

# As often as an ordinary mouse reports, so that each of a game's frames gets its share.
MOVE_EVERY_S = 0.008
NOTCH_S = 0.01


class Holds(dict[str, float]):
    """The keys that one action group has put down, and when each comes up."""

    def press(self, press: Press, at: float) -> None:
        """Holds its keys for its time, or else until the next press."""
        for key in [key for key, up in self.items() if up == math.inf]:
            del self[key]
        for key in press.keys:
            self[key] = at + (NOTCH_S if key in WHEEL else press.hold_s or math.inf)

    def expire(self, at: float) -> None:
        for key in [key for key, up in self.items() if up <= at]:
            del self[key]


@dataclass
class _Glide:
    move: tuple[int, int]
    began_at: float
    takes_s: float
    share: float = 0

    def advance(self, at: float) -> tuple[int, int]:
        """How far to move now. The parts add up to the whole exactly."""
        before, self.share = self.share, min(1, (at - self.began_at) / self.takes_s)
        right, down = (round(self.share * total) - round(before * total) for total in self.move)
        return right, down


class InputScheduler:
    """Each owner, such as an action group, has its own holds. A key is down while any holds it."""

    def __init__(self, keyboard: Keyboard, tick_s: float) -> None:
        self._keyboard, self._tick_s = keyboard, tick_s
        self._holds: defaultdict[str, Holds] = defaultdict(Holds)
        self._waiting: dict[str, tuple[float, Sequence[Press]]] = {}  # The rest of a sequence.
        self._glides: list[_Glide] = []
        self._moved_at = 0.0

    @property
    def next_at(self) -> float:
        times = [up for holds in self._holds.values() for up in holds.values()]
        times += [at for at, _ in self._waiting.values()]
        times += [self._moved_at + MOVE_EVERY_S] if self._glides else []
        return min(times, default=math.inf)

    def play(self, presses: Mapping[str, Sequence[Press]]) -> bool:
        """Starts each owner's presses, which follow one another. False if that was refused."""
        self.keep_up()  # A tap that is over must come up before the next can go down.
        return self._start(presses)

    def keep_up(self) -> bool:
        """Does what is due. False if that showed that play is not allowed."""
        if (at := now()) < self.next_at:
            self._keyboard.beat()
            return True
        for holds in self._holds.values():
            holds.expire(at)
        due = {owner: rest for owner, (due_at, rest) in self._waiting.items() if due_at <= at}
        return self._hold() and self._move(at) and (not due or self._start(due))

    def let_go(self) -> None:
        for plans in (self._holds, self._waiting, self._glides):
            plans.clear()
        self._keyboard.release_all()

    def _start(self, presses: Mapping[str, Sequence[Press]]) -> bool:
        for owner, (press, *rest) in presses.items():
            if press.at and not self._keyboard.point(press.at):
                return self._unless_refused(False)
            self._holds[owner].press(press, at := now())
            if any(press.move):
                self._glides.append(_Glide(press.move, at, press.hold_s or self._tick_s))
            self._waiting.pop(owner, None)
            if rest:
                self._waiting[owner] = at + press.takes_s, rest
        return self._hold()

    def _hold(self) -> bool:
        keys = [key for holds in self._holds.values() for key in holds]
        return self._unless_refused(self._keyboard.hold(keys))

    def _move(self, at: float) -> bool:
        parts = [glide.advance(at) for glide in self._glides]
        self._glides, self._moved_at = [glide for glide in self._glides if glide.share < 1], at
        right, down = map(sum, zip((0, 0), *parts, strict=True))
        return not (right or down) or self._unless_refused(self._keyboard.move(right, down))

    def _unless_refused(self, done: bool) -> bool:
        if not done:
            self.let_go()
        return done
