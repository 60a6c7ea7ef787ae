"""A toy that writes down each episode as it ends, and whose scores are all different."""

import itertools
import os
import time
from pathlib import Path

import gymnasium

from tests.toys import Cue

NUMBERS = itertools.count()


class Witness(Cue):
    """It sometimes pays NaN, and sometimes crashes."""

    def __init__(self, log):
        self.log = Path(log)

    def step(self, action):
        time.sleep(0.001)
        if (luck := self.np_random.random()) < 0.002:
            raise ConnectionError("the engine has gone")
        frame, _, over, *rest = super().step(action)
        reward = float("nan") if luck < 0.02 else 0.0
        if over:
            reward = 100_000 * os.getpid() + next(NUMBERS)
            with self.log.open("a") as file:
                file.write(f"{reward}\n")
        return frame, reward, over, *rest


gymnasium.register("Witness-v0", Witness)
