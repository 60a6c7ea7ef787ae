"""When the learner must train, when it may, and when it rests."""

import math
import time

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config.run import Config

READ_EVERY_S = 1
# A real game may draw on the same card. Short rounds this far apart fit between its frames.
DUTY_BESIDE_A_GAME = 0.15


class RateLimiter:
    """Each step that is read adds to a debt, which actors wait for, and to an allowance."""

    def __init__(self, config: Config, on_gpu: bool) -> None:
        auto = DUTY_BESIDE_A_GAME if on_gpu and config.env.is_real_game else 1
        self.duty = auto if config.cluster.duty == "auto" else config.cluster.duty
        self._config = config
        self._round = config.learner.round_chunks * CHUNK_STEPS
        most_steps = 2 * config.unread_chunks * CHUNK_STEPS
        self._max_spare = self._round + most_steps * config.learner.samples_per_step
        # Emulators wait until a debt is paid. A game host cannot, so its debt is capped.
        self._hosts_play = config.env.is_real_game
        self._max_debt = self._max_spare if self._hosts_play else math.inf
        self._read_at = -math.inf
        self._debt = self._spare = self._rests_until = 0.0

    @property
    def owes_a_round(self) -> bool:
        return self._debt >= self._round

    @property
    def must_read(self) -> bool:
        """Hosts play on however much is owed, and their steps must be counted as they come."""
        return self._hosts_play and time.monotonic() > self._read_at + READ_EVERY_S

    @property
    def allows_a_round(self) -> bool:
        return self._spare >= self._round

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def read(self, steps: int) -> None:
        learner, self._read_at = self._config.learner, time.monotonic()
        self._debt = min(self._max_debt, self._debt + steps * learner.samples_per_step)
        self._spare = min(self._max_spare, self._spare + steps * learner.spare_samples_per_step)

    def trained(self, samples: int, took_s: float) -> None:
        self._debt = max(self._debt - samples, -self._round)
        self._spare = max(self._spare - samples, -self._round)
        self._rests_until = time.monotonic() + took_s * (1 / self.duty - 1)

    def forgive(self) -> None:
        self._debt = self._spare = 0
