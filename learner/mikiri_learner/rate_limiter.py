"""When the learner must train, when it may, and when it rests."""

import time

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config.run import Config


class RateLimiter:
    """Each step that is read adds to a debt, which actors wait for, and to an allowance."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._round = config.learner.round_chunks * CHUNK_STEPS
        # Emulators wait and never reach the cap. A game host does not wait, and may.
        most_steps = 2 * config.unread_chunks * CHUNK_STEPS
        self._max_debt = self._round + most_steps * config.learner.samples_per_step
        self._debt = self._spare = self._rests_until = 0.0

    @property
    def owes_a_round(self) -> bool:
        return self._debt >= self._round

    @property
    def allows_a_round(self) -> bool:
        return self._spare >= self._round

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def read(self, steps: int) -> None:
        learner = self._config.learner
        self._debt = min(self._max_debt, self._debt + steps * learner.samples_per_step)
        self._spare = min(self._max_debt, self._spare + steps * learner.spare_samples_per_step)

    def trained(self, samples: int, took_s: float) -> None:
        self._debt = max(self._debt - samples, -self._round)
        self._spare = max(self._spare - samples, -self._round)
        self._rests_until = time.monotonic() + took_s * (1 / self._config.cluster.duty - 1)

    def forgive(self) -> None:
        self._debt = self._spare = 0
