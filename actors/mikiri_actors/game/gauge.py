"""From a bar's readings to its reward term: the fraction that it lost."""

# A larger change is believed only once the next reading agrees, since one frame can be misread.
JUMP = 0.25
AGREEMENT = 0.1
# A bar that refills, and rises by this much to this level, has begun a new life.
REFILL_RISE, REFILL_LEVEL = 0.05, 0.9


class Gauge:
    """Losses are signed, so a reading that flickers earns nothing in sum."""

    def __init__(self, refills: bool) -> None:
        self._refills = refills
        self._level: float | None = None
        self._doubted: float | None = None

    def lost(self, reading: float | None) -> float:
        level, doubted = self._level, self._doubted
        if reading is None:
            return 0.0
        if level is None:
            self._level = reading
            return 0.0

        refilled = self._refills and reading >= max(REFILL_LEVEL, level + REFILL_RISE)
        confirmed = doubted is not None and abs(reading - doubted) <= AGREEMENT
        if (refilled or abs(reading - level) > JUMP) and not confirmed:
            self._doubted = reading
            return 0.0
        self._level, self._doubted = reading, None
        # A refill is a deathblow and not healing: what was left of the old life is lost.
        return level + (1 - reading) if refilled else level - reading
