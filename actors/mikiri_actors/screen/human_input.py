"""A person's keys, read as the profile's actions. docs/real-games.md gives the rules."""

import math
from collections.abc import Iterable
from itertools import combinations

from mikiri_actors.screen.desktop.interface import Stroke
from mikiri_actors.screen.profile import Action, Profile
from mikiri_actors.screen.safety.scheduler import Holds
from mikiri_core.errors import MikiriError

# A finger's tap can last this long, and is still one press.
LONGEST_TAP_S = 0.2


class HumanInput:
    """Each step gets the action that would have come nearest to what the person did during it."""

    def __init__(self, profile: Profile) -> None:
        _check_recordable(profile)
        self.keys = frozenset(key for action in profile.actions.values() for key in action.keys)
        self.presses = 0
        self.presses_lost = 0
        self._actions = list(profile.actions.values())
        self._offset_s = profile.offset_s
        self._down_since: dict[str, float] = {}
        # Each press since the last capture, in order, with all the keys that were down then.
        self._pressed: list[tuple[str, set[str]]] = []
        self._holds = Holds()
        self._step_began_at: float | None = None

    @property
    def held(self) -> set[str]:
        """What an agent would hold after the same actions. The real keys would tell of the next."""
        return set(self._holds)

    def hear(self, strokes: Iterable[Stroke], at: float) -> None:
        for key, down in strokes:
            if down:
                self._down_since[key] = at
                self._pressed.append((key, set(self._down_since)))
            else:
                self._down_since.pop(key, None)

    def begin_step(self, captured_at: float) -> None:
        self._step_began_at = captured_at

    def end_step(self, at: float) -> int | None:
        """Call it just before every capture, so that no frame shows its own action's effect."""
        began_at, self._step_began_at = self._step_began_at, None
        number = None
        if began_at is not None:
            number = max(range(len(self._actions)), key=lambda n: self._fit(self._actions[n], at))
            action = self._actions[number]
            self._holds.press(action.keys, action.hold_s, began_at + self._offset_s)
            self._holds.expire(at)
            self.presses += len(self._pressed)
            self.presses_lost += sum(key not in action.keys for key, _ in self._pressed)
        self._pressed = []
        return number

    def let_go(self) -> None:
        self._holds.clear()
        self._step_began_at = None

    def _fit(self, action: Action, at: float) -> tuple[float, ...]:
        """Greater is better. The action with no keys always fits, and is the last resort."""
        keys, unfit = set(action.keys), (-1,)
        if turns := [
            n for n, (key, down) in enumerate(self._pressed) if key in keys and keys <= down
        ]:
            # A hold that is passed over now can still have the next step. A tap cannot.
            return 1, len(keys), bool(action.hold_s), turns[-1]
        if not keys <= self._down_since.keys():
            return unfit

        since = max((self._down_since[key] for key in action.keys), default=-math.inf)
        if action.hold_s and action.keys:
            # An agent keeps such keys down by choosing the action again as it runs out.
            is_running = all(at < self._holds.get(key, at) < math.inf for key in action.keys)
            if is_running or at - since <= max(action.hold_s, LONGEST_TAP_S):
                return unfit
        return 0, len(action.keys), since


def _check_recordable(profile: Profile) -> None:
    for name in (name for name, action in profile.actions.items() if action.at):
        raise MikiriError(f'The action "{name}" moves the pointer, which cannot be recorded.')
    if all(action.keys for action in profile.actions.values()):
        raise MikiriError(
            f'The profile "{profile.name}" has no action for the moments when you press nothing.'
            " Add `wait = {}` to its actions."
        )
    for (one, first), (other, second) in combinations(profile.actions.items(), 2):
        if first.keys and set(first.keys) == set(second.keys):
            raise MikiriError(
                f'The actions "{one}" and "{other}" have the same keys, so a recording could not'
                " tell them apart. Keep one of them."
            )
