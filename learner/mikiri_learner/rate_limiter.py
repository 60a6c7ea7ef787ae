"""When the learner must train, when it may, and when it rests."""

import math
import time
from statistics import median

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config.run import MOST_PACE, Config

READ_EVERY_S = 1
# A real game may draw on the same card. Short rounds this far apart fit between its frames.
DUTY_BESIDE_A_GAME = 0.15


# What `auto` spends on a step. An emulator's 100,000 then take under 20 minutes, or 3 on a GPU.
STEP_S_ON_CPU, STEP_S_ON_GPU, SHARE_OF_A_TICK = 0.0105, 0.0014, 0.8
TIMED_ROUNDS = 12


class RateLimiter:
    """Each step that is read adds to a debt, which actors wait for, and to an allowance."""

    def __init__(self, config: Config, on_gpu: bool, tick_s: float | None) -> None:
        self._config, learner = config, config.learner
        self._hosts_play = config.env.is_real_game
        auto = DUTY_BESIDE_A_GAME if on_gpu and self._hosts_play else 1
        self.duty = auto if config.cluster.duty == "auto" else config.cluster.duty
        # With `auto` it is None until the first rounds have been timed.
        self.pace = None if learner.samples_per_step == "auto" else learner.samples_per_step
        self._step_s = STEP_S_ON_GPU if on_gpu else STEP_S_ON_CPU
        if self._hosts_play and tick_s:
            self._step_s = SHARE_OF_A_TICK * tick_s
        self._round = learner.round_chunks * CHUNK_STEPS
        self._timed_s: list[float] = []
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
        pace = self.pace or learner.first_pace
        most = self._round + 2 * self._config.unread_chunks * CHUNK_STEPS * pace
        # Emulators wait until a debt is paid. A game host cannot, so its debt is capped.
        self._debt = min(most if self._hosts_play else math.inf, self._debt + steps * pace)
        self._spare = min(most, self._spare + steps * learner.spare_samples_per_step)

    def trained(self, samples: int, took_s: float) -> None:
        self._debt = max(self._debt - samples, -self._round)
        self._spare = max(self._spare - samples, -self._round)
        self._rests_until = time.monotonic() + took_s * (1 / self.duty - 1)
        if not self.pace:
            self._timed_s.append(took_s)
            if len(self._timed_s) == TIMED_ROUNDS:
                affordable = self._step_s * self.duty * self._round / median(self._timed_s)
                self.pace = min(MOST_PACE, float(f"{affordable:.2g}"))

    def forgive(self) -> None:
        self._debt = self._spare = 0
