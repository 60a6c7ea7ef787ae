"""The fixed-rate clock."""

import time
from collections import deque

import numpy as np

# Windows' monotonic clock moves in steps of 16 ms before Python 3.13.
now = time.perf_counter

RATE_TICKS = 50
LATENCY_TICKS = 10_000


class Clock:
    """Ticks fall on a fixed grid. One that is missed is skipped, never made up for."""

    def __init__(self, tick_s: float) -> None:
        self.ticks = 0
        self.missed = 0
        self.next_at: float | None = None
        self._tick_s = tick_s
        self._taken_at: deque[float] = deque(maxlen=RATE_TICKS)
        self._latencies: deque[float] = deque(maxlen=LATENCY_TICKS)

    def take(self, at: float) -> int:
        """How many ticks have passed since the last one taken: 0 if it is too early."""
        if self.next_at is None:
            self.next_at = at
        if at < self.next_at:
            return 0
        passed = 1 + int((at - self.next_at) / self._tick_s)
        self.next_at += passed * self._tick_s
        self.ticks += passed
        self.missed += passed - 1
        self._taken_at.append(at)
        return passed

    @property
    def rate(self) -> float:
        """Ticks really taken a second, lately."""
        times = list(self._taken_at)
        return (len(times) - 1) / (times[-1] - times[0]) if times[1:] else 0.0

    def note_latency(self, seconds: float) -> None:
        self._latencies.append(seconds)

    def latency_s(self, percentile: float) -> float:
        """From the start of a capture until its action's keys were down."""
        return float(np.percentile(list(self._latencies) or [0], percentile))
