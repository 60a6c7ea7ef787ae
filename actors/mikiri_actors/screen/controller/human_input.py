"""A person's input, read as the profile's choices. docs/real-games.md gives the rules."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from mikiri_actors.screen.controller.choices import Choices
from mikiri_actors.screen.controller.controls import Action, SequenceStep
from mikiri_actors.screen.desktop.gamepad import FAR, PREFIX
from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_actors.screen.profile import Profile
from mikiri_actors.screen.safety.scheduler import Holds

# A finger's tap can last this long, and is still one press.
LONGEST_TAP_S = 0.2
# How far a person's timing may be off a sequence's: this share, or at least this long.
SLACK, LEAST_SLACK_S = 0.4, 0.05
# A hand on a mouse moves it this much in a step without meaning to.
TREMOR = 3
REMEMBERED_S = 10
MOUSE_MOTION = "mouse motion"

Way = Callable[[Action | SequenceStep], set[str]]
_UNFIT = (-1.0,)


def _by_keys(press: Action | SequenceStep) -> set[str]:
    return set(press.keys)


def _by_pad(press: Action | SequenceStep) -> set[str]:
    """A stick that is tilted far is also tilted, and so fits a far choice better."""
    return {PREFIX + name for each in press.pad for name in (each, each.removesuffix(FAR))}


@dataclass(eq=False)
class _Press:
    key: str
    down_at: float
    chord: set[str]  # All that were down then, with it.
    up_at: float = math.inf
    fits: bool = False
    sequences: set[int] = field(default_factory=set)  # The groups whose sequence it is a part of.


class HumanInput:
    """Each step gets the choices that would have come nearest to what the person did during it."""

    def __init__(self, profile: Profile) -> None:
        self.presses = 0
        self.unfitted: Counter[str] = Counter()  # By a key's name, or by a chord's.
        groups = [list(group.values()) for group in profile.action_groups.values()]
        actions = [action for group in groups for action in group]
        self.uses_pad = any(press.pad for action in actions for press in action.presses)
        # A tap and a charge begin alike, so a step cannot be named until they would differ.
        alike = [
            each
            for group in groups
            for each in group
            if each.steps or _twins(each, group, _by_keys)[1:]
        ]
        lengths = [(1 + SLACK) * each.lasts_s + LONGEST_TAP_S for each in alike]
        self._takes_motion = any(any(press.move) for each in actions for press in each.presses)
        self._offset_s = profile.offset_s
        self.hindsight_s = max([*lengths, self._takes_motion * profile.offset_s])
        self._inputs = [
            {
                key
                for each in group
                for press in each.presses
                for key in _by_keys(press) | _by_pad(press)
            }
            for group in groups
        ]
        self._not_choices = {*profile.hotkeys.values()}
        self._not_choices.update(key for upkeep in profile.upkeep.values() for key in upkeep.keys)
        self._presses: list[_Press] = []
        self._motions: deque[tuple[float, Motion]] = deque()
        self._heard_at = 0.0

    def hear(self, heard: Iterable[Stroke | Motion], at: float) -> None:
        self._heard_at, forgotten = at, at - self.hindsight_s - REMEMBERED_S
        self._presses = [press for press in self._presses if press.up_at > forgotten]
        while self._motions and self._motions[0][0] < forgotten:
            self._motions.popleft()
        for each in heard:
            down = {press.key: press for press in self._presses if press.up_at == math.inf}
            if isinstance(each, Motion):
                self._motions.append((at, each))
            elif each.down and each.key not in down:
                self._presses.append(_Press(each.key, at, {*down, each.key}))
            elif not each.down and each.key in down:
                down[each.key].up_at = at

    def label(
        self, began_at: float, ended_at: float, tick: int, choices: Choices
    ) -> list[int | None]:
        """Each group's choice in the step between two captures, or None where none fits."""
        # A choice's motion begins when its keys would go down, and takes a whole tick from then.
        motions = [each for at, each in self._motions if began_at < at - self._offset_s <= ended_at]
        moved = [sum(motion[axis] for motion in motions) for axis in range(2)]
        labels = choices.running(tick)
        for group, (actions, holds) in enumerate(zip(choices.groups, choices.holds, strict=True)):
            if labels[group] is None:
                presses = [press for press in self._presses if group not in press.sequences]
                step = _Step(presses, began_at, ended_at, self._heard_at, moved)
                labels[group] = step.sequence(actions, group)
                if labels[group] is None:
                    labels[group] = step.single(actions, holds)

        for press in self._presses:
            if began_at < press.down_at <= ended_at and press.key not in self._not_choices:
                self.presses += 1
                if not press.fits:
                    self.unfitted[self._name_of(press)] += 1
        if math.hypot(*moved) > TREMOR and not self._takes_motion:
            self.unfitted[MOUSE_MOTION] += 1
        return labels

    def _name_of(self, press: _Press) -> str:
        """With the keys that its group could not take at the same time."""
        rivals = (press.chord & inputs for inputs in self._inputs if press.key in inputs)
        return "+".join(sorted(next(rivals, {press.key})))


@dataclass
class _Step:
    presses: list[_Press]
    began_at: float
    ended_at: float
    heard_at: float
    moved: Sequence[float]

    def sequence(self, actions: Sequence[Action], group: int) -> int | None:
        """The longest of those that begin in this step."""
        found = [
            (len(action.steps), action.lasts_s, number, parts)
            for number, action in enumerate(actions)
            for way in (_by_keys, _by_pad)
            if action.steps and (parts := self._parts_of(action.steps, way))
        ]
        if not found:
            return None
        *_, number, parts = max(found, key=lambda each: each[:2])
        for press in parts:
            press.fits = True
            press.sequences.add(group)
        return number

    def single(self, actions: Sequence[Action], holds: Holds) -> int | None:
        fits = [
            (self._fit(action, way(action), holds), number, way(action))
            for number, action in enumerate(actions)
            for way in (_by_keys, _by_pad)
            if not action.steps
            and (way(action) or not (way is _by_pad or action.at))
            and self._has_the_length_of(action, _twins(action, actions, way), way)
        ]
        fit, number, keys = max(fits, key=lambda each: each[0], default=(_UNFIT, 0, set()))
        if fit == _UNFIT:
            return None
        for press in self.presses:
            press.fits |= press.key in keys and press.down_at <= self.ended_at
        return number

    def _parts_of(self, steps: Sequence[SequenceStep], way: Way) -> list[_Press]:
        parts: list[_Press] = []
        earliest, latest = self.began_at, self.ended_at
        for step in steps:
            at = (earliest + latest) / 2
            if keys := way(step):
                turns = self._turns(keys, earliest, latest)
                if not (turns := [press for press in turns if press not in parts]):
                    return []
                at, is_long = turns[0].down_at, step.hold_s > LONGEST_TAP_S
                if is_long and self._length(turns[0]) < (LONGEST_TAP_S + step.hold_s) / 2:
                    return []
                parts += [p for p in self.presses if p.key in keys and p.down_at <= at <= p.up_at]
            slack = max(LEAST_SLACK_S, SLACK * step.takes_s)
            earliest, latest = at + step.takes_s - slack, at + step.takes_s + slack
        return parts

    def _fit(self, action: Action, keys: set[str], holds: Holds) -> tuple[float, ...]:
        """Greater is better. A choice with no keys always fits, and is the last resort."""
        nearness, at = -math.dist(action.move, self.moved), self.ended_at
        if turns := self._turns(keys, self.began_at, at):
            # A hold that is passed over now can still have the next step. A tap cannot.
            return 1, len(keys), bool(action.hold_s), self.presses.index(turns[-1]), nearness
        down = {p.key: p.down_at for p in self.presses if p.down_at <= at < p.up_at}
        if not keys <= down.keys():
            return _UNFIT

        since = max((down[key] for key in keys), default=-math.inf)
        if action.hold_s and keys:
            # An agent keeps such keys down by choosing the action again as it runs out.
            is_running = action.keys and all(at < holds.get(k, at) < math.inf for k in action.keys)
            if is_running or at - since <= max(action.hold_s, LONGEST_TAP_S):
                return _UNFIT
        return 0, len(keys), since, nearness

    def _has_the_length_of(self, action: Action, twins: Sequence[Action], way: Way) -> bool:
        """Choices with the same keys are told apart by how long those stay down."""
        if not (twins[1:] and (turns := self._turns(way(action), -math.inf, self.ended_at))):
            return True
        length = max(LEAST_SLACK_S, self._length(max(turns, key=attrgetter("down_at"))))
        return action is min(
            twins, key=lambda each: abs(math.log(length / (each.hold_s or 4 * LONGEST_TAP_S)))
        )

    def _turns(self, keys: set[str], after: float, until: float) -> list[_Press]:
        """The presses that completed this chord."""
        return [
            p
            for p in self.presses
            if after < p.down_at <= until and p.key in keys and keys <= p.chord
        ]

    def _length(self, press: _Press) -> float:
        return min(press.up_at, self.heard_at) - press.down_at


def _twins(action: Action, group: Sequence[Action], way: Way) -> list[Action]:
    keys = way(action)
    return [each for each in group if keys and (way(each), each.move) == (keys, action.move)]
