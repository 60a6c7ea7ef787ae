"""Scripted players of the duel. Each gives a choice for both groups, ten times a second."""

from collections import deque
from random import Random
from typing import NamedTuple

from mikiri_actors.arena.duel import rules
from mikiri_actors.arena.duel.fight import Doing
from mikiri_actors.arena.rules import Control

PERIOD, TAP = 6, 2
ACTIONS = [None, Control.ATTACK, Control.GUARD, Control.DODGE, Control.HEAL]
MOVES = [None, Control.FORWARD, Control.BACK, Control.LEFT, Control.RIGHT]
SIDES = {-1: Control.LEFT, 1: Control.RIGHT}
# A press this long before a blow is in time for it, whatever the input lag.
IN_TIME = range(rules.LAG_TICKS[1] + 3, rules.LAG_TICKS[1] + 3 + PERIOD)


class Glimpse(NamedTuple):
    attack: rules.Attack | None
    foe: Doing
    left: int  # Ticks until the blow, or the end of whatever else the foe does.
    gap: float
    should_heal: bool
    pose: rules.Pose

    @classmethod
    def of(cls, duel, late=0):
        foe, attack = duel.foe, duel.combo[0] if duel.foe.doing is Doing.ATTACK else None
        should_heal = bool(duel.flasks) and duel.player.health <= 60
        left = foe.lasts - foe.ticks - late
        return cls(attack, foe.doing, left, duel.gap, should_heal, duel.pose)


def pressing(choose):
    """A player for `fight_out`. The action is a tap, and the move is held until the next choice."""
    action = move = None

    def play(duel):
        nonlocal action, move
        before = move
        if not (phase := duel.ticks % PERIOD):
            action, move = choose(duel)
        pressed = {action, move if move != before else None} if not phase else set()
        return pressed - {None}, {action if phase < TAP else None, move} - {None}

    return play


def answer(seen):
    if attack := seen.attack:
        if not attack.damage or seen.left not in IN_TIME:
            return None, None
        return (Control.DODGE, SIDES[attack.dodge_to]) if attack.dodge_to else (Control.GUARD, None)
    if seen.foe is not Doing.OPEN:
        return None, None
    if seen.should_heal and seen.left > 20:
        return Control.HEAL, None
    return Control.ATTACK, Control.FORWARD if seen.gap > rules.STRIKING_GAP else None


class Late:
    """Reads the true state so many ticks late, and allows for that."""

    def __init__(self, ticks=12, errs=0.0, seed=0):
        self._ticks, self._errs, self._random = ticks, errs, Random(seed)
        self._glimpses, self._play = deque(maxlen=ticks + 1), pressing(lambda _: self.choose())

    def __call__(self, duel):
        self.look(duel)
        return self._play(duel)

    def look(self, duel):
        self._glimpses.append(Glimpse.of(duel, self._ticks))

    def choose(self):
        if self._random.random() < self._errs:
            return self._random.choice(ACTIONS), self._random.choice(MOVES)
        return answer(self._glimpses[0])


def one_group_at_a_time():
    def choose(duel):
        action, move = answer(seen := Glimpse.of(duel))
        if action is Control.ATTACK and seen.gap > rules.SWING_REACH:
            return None, move
        return action, None if action else move

    return pressing(choose)


def forgetful(eagerness, seed):
    """Knows the truth at once, while the last four poses could tell it. Otherwise it guesses."""
    random, poses = Random(seed), deque(maxlen=4)

    def choose(duel):
        poses.append((seen := Glimpse.of(duel)).pose)
        if not seen.attack or len(set(poses)) > 1:
            return answer(seen)
        if random.random() > eagerness:
            return None, None
        is_sweep = seen.attack.dodge_to
        return (Control.DODGE, SIDES[random.choice([-1, 1])]) if is_sweep else (Control.GUARD, None)

    return pressing(choose)


def at_random(seed):
    random = Random(seed)
    return pressing(lambda _: (random.choice(ACTIONS), random.choice(MOVES)))


def habit(choices, every):
    """Goes round these choices, and makes one every so many steps."""

    def choose(duel):
        turn, phase = divmod(duel.ticks // PERIOD, every)
        action, move = choices[turn % len(choices)]
        return None if phase else action, move

    return pressing(choose)
