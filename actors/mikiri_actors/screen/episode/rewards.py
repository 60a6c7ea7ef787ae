"""Turns readings into reward terms: the fraction that a bar lost, or what a number counted."""

from collections import deque

# A larger change is believed only once the next reading agrees, since one frame can be misread.
JUMP = 0.25
AGREEMENT = 0.1
# A bar that refills, and rises by this much to this level, has begun a new life.
REFILL_RISE, REFILL_LEVEL = 0.05, 0.9
# A bar that revives from under this level may take so many readings to rise.
EMPTY, REVIVAL_READINGS = 0.01, 20
# A score that stays under half of its best for this many readings has begun again.
RESTART_READINGS = 20
# A misreading can last a while, as a flash does. After this many readings, it was none.
DOUBT_READINGS = 20


class RewardTerm:
    """Losses are signed, so a reading that flickers earns nothing in sum."""

    def __init__(self, refills: bool, revives: bool = False) -> None:
        self._refills, self._revives = refills, revives
        self._rising_for = 0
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
        # To come back from the dead is no healing, or dying would pay.
        self._rising_for = (
            REVIVAL_READINGS if self._revives and level < EMPTY else self._rising_for - 1
        )
        if self._rising_for > 0 and reading > level:
            return 0.0
        # A refill is a deathblow and not healing: what was left of the old life is lost.
        return level + (1 - reading) if refilled else level - reading


class CountRewardTerm:
    """A number's gains, its losses, or both. One that flickers or is half hidden earns nothing."""

    def __init__(self, counts: str) -> None:
        self._counts = counts
        self._level: int | None = None
        self._last: int | None = None
        self._low_readings = self._high_readings = 0
        self._lately_lost: deque[int] = deque(maxlen=DOUBT_READINGS)
        self.has_begun_again = False

    def counted(self, reading: int | None) -> float:
        if reading is None:
            return 0.0
        level = reading if self._level is None else self._level
        last, self._last = self._last, reading
        if self._counts != "gains":
            # A change waits for a second reading.
            agreed = self._level = sorted((level if last is None else last, reading, level))[1]
            return agreed - level if self._counts == "both" else self._lost(level, agreed)
        # Only a new best pays, once the next reading is as high. A score that begins again keeps
        # what it was paid.
        sure = reading if last is None else min(last, reading)
        self._low_readings = self._low_readings + 1 if reading < level / 2 else 0
        begun_again = last == reading == 0 or self._low_readings >= RESTART_READINGS
        self.has_begun_again |= begun_again and reading < level
        self._level = reading if begun_again else max(level, sure)
        return max(0, sure - level)

    def _lost(self, level: int, agreed: int) -> int:
        """A loss that is soon undone is taken back. Any other rise, as of an extra life, pays
        nothing, and counts only once it has lasted.
        """
        lost = max(level - agreed, -max(0, sum(self._lately_lost)))
        self._lately_lost.append(lost)
        self._high_readings = self._high_readings + 1 if agreed > level - lost else 0
        self._level = agreed if self._high_readings >= DOUBT_READINGS else level - lost
        return lost
