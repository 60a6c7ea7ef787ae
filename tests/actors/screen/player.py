"""Plays the easel as a test says."""

import time

import numpy as np

WAIT, TAP, WALK = range(3)


class Player:
    def __init__(self, game):
        self.game, self.action, self.turns = game, WAIT, []

    def until(self, condition):
        """Plays until the condition holds, and returns the turns on the way."""
        self.turns, deadline = [], time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.game.doing
            self.game.nap()
            if turn := self.game.poll():
                self.turns.append(turn)
                if turn.observation:
                    self.game.act(np.reshape(self.action, (1, -1)))
        return self.turns

    def until_doing(self, what):
        return self.until(lambda: self.game.doing == what)

    def ticks(self, count):
        end = self.game.clock.ticks + count
        return self.until(lambda: self.game.clock.ticks >= end)

    def steps(self, count):
        return self.until(lambda: len(outcomes(self.turns)) >= count)


def outcomes(turns):
    return [turn.outcome for turn in turns if turn.outcome]
