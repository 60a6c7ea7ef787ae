"""Brings rewards that are far too small or too large to learn to about 1."""

import math
from collections.abc import Sequence

import numpy as np

from mikiri_core.chunk import Chunk

# The largest few do not count, so that one absurd reward cannot drown all the rest.
PEAKS = 3
# Rewards of these sizes are learned as they are.
LEAST, MOST = 0.3, 10


class RewardScale:
    def __init__(self, setting: float | str, reward_weights: Sequence[float]) -> None:
        self._setting, self._reward_weights = setting, np.array(reward_weights)
        self.peaks = np.zeros((PEAKS, len(reward_weights)))  # Of each term, by chunk, rising.

    def note(self, chunk: Chunk) -> None:
        if self._setting == "auto":
            self.peaks = np.sort(np.vstack([self.peaks, np.abs(chunk.rewards).max(0)]), 0)[1:]

    @property
    def factor(self) -> float:
        """It moves by powers of 10, and so only rarely makes learned values stale."""
        if not isinstance(self._setting, str):
            return self._setting
        size = np.abs(self.peaks[0] * self._reward_weights).max(initial=0)
        return 1.0 if not size or LEAST <= size <= MOST else 10.0 ** -round(math.log10(size))

    @property
    def scaled_reward_weights(self) -> tuple[float, ...]:
        return tuple(self.factor * self._reward_weights)
