"""Small Gymnasium environments whose truth the tests know."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Cue(gymnasium.Env):
    """A bright stripe says which of three actions pays. Ten steps; random play scores 3.3."""

    observation_space = spaces.Box(0, 255, (36, 36), np.uint8)
    action_space = spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._show(), {}

    def step(self, action):
        reward = float(action == self.cue)
        self.steps += 1
        return self._show(), reward, self.steps == 10, False, {}

    def _show(self):
        self.cue = self.np_random.integers(3)
        frame = np.zeros((36, 36), np.uint8)
        frame[:, 12 * self.cue : 12 * (self.cue + 1)] = 200
        return frame


class Counter(gymnasium.Env):
    """Shows its game's number and its step, and pays 100 times the step plus the action.

    Odd games end in death and even ones in a time-out, after `length` steps.
    """

    observation_space = spaces.Dict(
        screen=spaces.Box(0, 255, (36, 36), np.uint8), place=spaces.Box(0, 1e6, (2,))
    )
    action_space = spaces.Discrete(4)

    def __init__(self, length=40):
        self.length, self.game = length, 0

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.game, self.steps = self.game + 1, 0
        return self._show(), {}

    def step(self, action):
        self.steps += 1
        over = self.steps == self.length
        dies = self.game % 2 == 1
        return self._show(), 100.0 * self.steps + action, over and dies, over and not dies, {}

    def _show(self):
        return {
            "screen": screen(self.game, self.steps),
            "place": np.float32([self.game, self.steps]),
        }


class Twin(Cue):
    pass


class Broken(Cue):
    def step(self, action):
        raise RuntimeError("the cartridge fell out")


class Chatty(Cue):
    """Its actions start at 5, and its info changes shape."""

    action_space = spaces.Discrete(3, start=5)

    def step(self, action):
        assert type(action) is int and action in self.action_space
        info = {"path": np.zeros(action)} | ({"end": "tired"} if action == 6 else {})
        return *super().step(action - 5)[:-1], info


def screen(game, step):
    return np.random.default_rng([game, step]).integers(256, size=(36, 36), dtype=np.uint8)


for toy in (Cue, Twin, Counter, Broken, Chatty):
    gymnasium.register(f"{toy.__name__}-v0", toy)
