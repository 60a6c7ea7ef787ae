"""A clock that stands still while this process is suspended, however that comes about."""

import threading
import time
from functools import cache

TICK_S, LONGEST_GAP_S = 0.25, 3


class _Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle_s = time.monotonic() - time.process_time()
        self._asleep_s = 0.0
        threading.Thread(target=self._tick, daemon=True).start()

    def read(self) -> float:
        with self._lock:
            now, before = time.monotonic(), self._idle_s
            # A long call that holds the GIL also stops the ticks, but it uses the CPU.
            self._idle_s = now - time.process_time()
            if (gap := self._idle_s - before) > LONGEST_GAP_S:
                self._asleep_s += gap
            return now - self._asleep_s

    def _tick(self) -> None:
        while True:
            time.sleep(TICK_S)
            self.read()


_clock = cache(_Clock)


def awake_s() -> float:
    return _clock().read()
