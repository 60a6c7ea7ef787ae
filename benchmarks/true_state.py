"""The duel with its true state in place of pixels, to tell faults of learning from those of seeing.

No agent of mikiri's may see this. A trial takes two minutes, where one from pixels takes twenty.
"""

from random import Random

import gymnasium
import numpy as np

from mikiri_actors.arena.duel import rules
from mikiri_actors.arena.duel.fight import Doing, Duel
from tests.actors.arena.duellists import ACTIONS, MOVES, PERIOD, TAP

IDS = {
    "whole": "gym:benchmarks.true_state:TrueDuel-v0",
    "visible": "gym:benchmarks.true_state:VisibleDuel-v0",
}
ATTACKS = sorted({each.name for phase in rules.PHASES for combo in phase.deck for each in combo})


class TrueDuel(gymnasium.Env):
    action_space = gymnasium.spaces.MultiDiscrete([len(ACTIONS), len(MOVES)])
    observation_space = gymnasium.spaces.Box(-9, 9, (50,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._duel, self._held = Duel(Random(int(self.np_random.integers(2**31)))), set()
        self._chosen = [0] * 4  # Keys may still be on their way.
        return self._look(), {}

    def step(self, action):
        duel, (press, move) = self._duel, action
        lead = duel.player.health - duel.foe.health
        self._chosen = [press, move, *self._chosen[:2]]
        for tick in range(PERIOD):
            before = self._held
            if tick:
                self._held = {MOVES[move], ACTIONS[press] if tick <= TAP else None} - {None}
            duel.tick(self._held - before, self._held)
        reward = (duel.player.health - duel.foe.health - lead) / 10
        if not duel.result:
            return self._look(), reward, False, False, {}
        reward += 1 if duel.player.health else -1
        return self._look(), reward, True, False, {"end": str(duel.result)}

    def _look(self):
        duel, player, foe = self._duel, self._duel.player, self._duel.foe
        attack = foe.doing is Doing.ATTACK and duel.combo[0].name
        return np.float32(
            [
                *(who.doing is doing for who in (player, foe) for doing in Doing),
                *(attack == name for name in ATTACKS),
                *np.eye(len(MOVES))[self._chosen].flat,
                *duel.bars.values(),
                foe.ticks / 30,
                max(0, player.lasts - player.ticks) / 24,
                duel.gap - rules.STRIKING_GAP,
            ]
        )


class VisibleDuel(TrueDuel):
    """Only what one picture and the last keys show. Timing must come from the past."""

    observation_space = gymnasium.spaces.Box(-9, 9, (32,))

    def _look(self):
        duel, pose = self._duel, self._duel.pose
        blade = np.exp(1j * np.radians(pose.blade))
        tip = 2 * pose.length * blade
        return np.float32(
            [
                *(duel.player.doing is doing for doing in Doing),
                *(tip.real, tip.imag, pose.length, 2 * pose.crouch),
                *(bool(duel.foe.flash), bool(duel.player.flash), duel.phase),
                *np.eye(len(MOVES))[self._chosen[:2]].flat,
                *duel.bars.values(),
                duel.gap - rules.STRIKING_GAP,
                *((blade**2).real, (blade**2).imag),
            ]
        )


gymnasium.register("TrueDuel-v0", TrueDuel)
gymnasium.register("VisibleDuel-v0", VisibleDuel)
