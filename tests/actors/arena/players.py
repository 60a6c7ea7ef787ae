"""Scripted players. Each is called once a tick with the fight, and gives (pressed, held)."""

from collections import deque
from random import Random

from mikiri_actors.arena.game import Game
from mikiri_actors.arena.rules import TICKS_PER_SECOND, Control

MOVES = [Control.ATTACK, Control.GUARD, Control.DODGE, Control.LEFT, Control.RIGHT]
ACTIONS = [None, *MOVES]
NOTHING = frozenset()


def tapping(choose, period, hold=2, lag=0):
    """Chooses an action every `period` ticks, and holds it for `hold` ticks, `lag` ticks later."""
    coming = deque([(NOTHING, NOTHING)] * lag)
    action = NOTHING

    def play(fight):
        nonlocal action
        phase = fight.ticks % period
        if phase == 0:
            action = {choose(fight)} - {None}
        coming.append((action if phase == 0 else NOTHING, action if phase < hold else NOTHING))
        return coming.popleft()

    return play


def cycling(actions, period, hold=2):
    return tapping(lambda fight: actions[fight.ticks // period % len(actions)], period, hold)


def holding(control):
    return lambda fight: ({control} if fight.ticks == 0 else NOTHING, {control})


def at_random(seed, period):
    random = Random(seed)
    return tapping(lambda fight: random.choice(ACTIONS), period)


def reacting(seed, period=6, lag=6, slips=0.0):
    """Answers a flare and otherwise attacks: it knows only what one frame shows."""
    random = Random(seed)

    def choose(fight):
        if random.random() < slips:
            return random.choice(ACTIONS)
        if fight.foe.flaring:
            return Control.GUARD if fight.foe.attack.guardable else Control.DODGE
        return Control.ATTACK

    return tapping(choose, period, lag=lag)


def fight_out(player, mode, seed):
    fight = Game(mode, seed).fight
    while not fight.result:
        fight.tick(*player(fight))
        assert fight.ticks < 180 * TICKS_PER_SECOND, "the fight does not end"
    return fight
