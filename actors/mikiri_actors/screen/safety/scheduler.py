"""Keys and mouse motion on a schedule, so that nothing has to sleep through a press."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mikiri_actors.screen.clock import now
from mikiri_actors.screen.controller.controls import SHORTEST_HOLD_S, Press
from mikiri_actors.screen.controller.route import Route
from mikiri_actors.screen.desktop.codes import WHEEL
from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_actors.screen.safety.keyboard import Keyboard

# As often as an ordinary mouse reports, so that each of a game's frames gets its share.
MOVE_EVERY_S = 0.008
NOTCH_S = 0.01
_ROUTE = "the route"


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
        # A game that polls its keys sees two presses as one, unless it looks between them.
        self._gap_s = min(SHORTEST_HOLD_S, tick_s / 3)
        self._came_up_at: dict[str, float] = {}
        self._route: deque[tuple[float, Stroke | Motion]] = deque()
        self._route_began_at: float | None = None

    @property
    def next_at(self) -> float:
        times = [up for holds in self._holds.values() for up in holds.values()]
        times += [at for at, _ in self._waiting.values()]
        times += [self._moved_at + MOVE_EVERY_S] if self._glides else []
        times += [self._route[0][0]] if self._route else []
        return min(times, default=math.inf)

    @property
    def route_s(self) -> float | None:
        """How far a route has been followed, or None once the keys have been let go."""
        return None if self._route_began_at is None else now() - self._route_began_at

    def play(self, presses: Mapping[str, Sequence[Press]]) -> bool:
        """Starts each owner's presses, which follow one another. False if that was refused."""
        self.keep_up()  # A tap that is over must come up before the next can go down.
        return self._start(presses)

    def follow(self, route: Route, from_s: float) -> None:
        began_at = self._route_began_at = now() - from_s
        down = [(from_s, Stroke(key, True)) for at, up, key in route.keys if at < from_s <= up]
        rest = [(at, each) for at, each in route.inputs if at >= from_s]
        self._route = deque((began_at + at, each) for at, each in (*down, *rest))

    def keep_up(self) -> bool:
        """Does what is due. False if that showed that play is not allowed."""
        if (at := now()) < self.next_at:
            self._keyboard.beat()
            return True
        for holds in self._holds.values():
            holds.expire(at)
        due = {owner: rest for owner, (due_at, rest) in self._waiting.items() if due_at <= at}
        return self._hold() and self._move(at) and self._go_on(at) and (not due or self._start(due))

    def meanwhile(self) -> float:
        """Keeps up, and returns the seconds until that is needed again."""
        self.keep_up()
        return max(0, self.next_at - now())

    def let_go(self) -> None:
        for plans in (self._holds, self._waiting, self._glides, self._route):
            plans.clear()
        self._route_began_at = None
        self._came_up_at |= dict.fromkeys(self._keyboard.held, now())
        self._keyboard.release_all()

    def _start(self, presses: Mapping[str, Sequence[Press]]) -> bool:
        if not self._leave_gaps({owner: press for owner, (press, *_) in presses.items()}):
            return False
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

    def _leave_gaps(self, presses: Mapping[str, Press]) -> bool:
        """Waits until each key that is to go down has been up for long enough."""
        for owner, press in presses.items():
            # After a late start, the last tap is still down when the next is due.
            is_tap = (press.hold_s or math.inf) < self._tick_s
            if is_tap and (late := self._holds[owner].keys() & press.keys):
                self._holds[owner].update(dict.fromkeys(late, 0))
                self._holds[owner].expire(0)
                if not self._hold():
                    return False
        keys = {key for press in presses.values() for key in press.keys}
        for key in keys.difference(self._keyboard.held, WHEEL):
            if (left_s := self._came_up_at.get(key, -math.inf) + self._gap_s - now()) > 0:
                time.sleep(left_s)
        return True

    def _go_on(self, at: float) -> bool:
        """Along the route. Inputs that are late still come one by one, so that no tap is lost."""
        is_allowed, holds = True, self._holds[_ROUTE]
        while self._route and self._route[0][0] <= at:
            if isinstance(each := self._route.popleft()[1], Motion):
                is_allowed = self._unless_refused(self._keyboard.move(*map(round, each)))
                continue
            holds[each.key] = math.inf if each.down else 0
            holds.expire(0)
            is_allowed = self._hold()
        return is_allowed

    def _hold(self) -> bool:
        keys = [key for holds in self._holds.values() for key in holds]
        self._came_up_at |= dict.fromkeys(self._keyboard.held.difference(keys), now())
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
