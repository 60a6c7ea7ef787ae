"""With no options, an environment is learned whatever the units of its numbers and its rewards."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import mikiri
from mikiri.cli.display import describe
from tests.toys import Cue


class Units(Cue):
    observation_space = spaces.Box(-np.inf, np.inf, (3,))

    def __init__(self, offset, spread, reward):
        self.offset, self.spread, self.reward = offset, spread, reward

    def step(self, action):
        seen, right, *rest = super().step(action)
        return seen, right * self.reward, *rest

    def _show(self):
        self.cue = self.np_random.integers(3)
        return self.offset + self.spread * np.eye(3, dtype=np.float32)[self.cue]


gymnasium.register("Units-v0", Units)


@pytest.mark.parametrize(("offset", "spread", "reward"), [(0, 1e-4, 1e-4), (1000, 1, 1e7)])
def test_tiny_and_huge_units_are_learned_and_shown(tmp_path, offset, spread, reward):
    options = {"env.options": {"offset": offset, "spread": spread, "reward": reward}}
    run = mikiri.train("gym:Units-v0", run=tmp_path, steps=4000, serial=True, settings=options)
    assert mikiri.evaluate(run, 10)["mean"] > 9 * reward
    shown = describe(run.status)["score"].split()[0].replace(",", "")
    assert float(shown) == pytest.approx(run.status.score, rel=0.01)
