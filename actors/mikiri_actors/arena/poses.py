"""How a fighter stands, for each thing that it may be doing."""

import math
from typing import NamedTuple

from mikiri_actors.arena import rules
from mikiri_actors.arena.fighters import Fighter, Foe, Stance


class Pose(NamedTuple):
    """For a fighter facing right. Hands are placed from the shoulders, and angles are degrees."""

    lean: float
    hip_height: float
    hands_x: float
    hands_y: float
    blade: float
    leap: float = 0.0

    def towards(self, other: "Pose", share: float) -> "Pose":
        share = min(1.0, max(0.0, share))
        return Pose(*(a + (b - a) * share for a, b in zip(self, other, strict=True)))


READY = Pose(6, 108, 48, 46, -42)
GUARD = Pose(-6, 92, 52, 34, -98)
LEAP = Pose(38, 56, 10, 30, 160, leap=130)
REELING = Pose(-30, 96, -44, 34, 150)
FALLEN = Pose(24, 46, 30, 56, 30)

# Each attack's pose at the end of its windup, and as it lands.
SWINGS = {
    "slash": (Pose(-12, 104, 30, -34, -135), Pose(24, 92, 68, 30, 14)),
    "thrust": (Pose(-14, 88, -52, 30, 0), Pose(32, 84, 76, 8, 0)),
    "smash": (Pose(-8, 120, 6, -70, -112), Pose(38, 76, 60, 42, 26)),
    "sweep": (Pose(22, 72, -56, 40, 176), Pose(30, 70, 56, 62, 14)),
}


def pose_of(fighter: Fighter) -> Pose:
    raised, landed = SWINGS[fighter.attack.name if isinstance(fighter, Foe) else "slash"]
    age, left = fighter.age, fighter.ticks_left
    match fighter.stance:
        case Stance.READY:
            return READY._replace(hip_height=READY.hip_height + 2 * math.sin(age / 12))
        case Stance.WINDUP:
            return READY.towards(raised, age / 14).towards(landed, 1 - left / 4)
        case Stance.STRIKE if isinstance(fighter, Foe):
            return landed.towards(READY, 1 - left / 10)
        case Stance.STRIKE:
            return raised.towards(landed, age / rules.SWING_LANDS_AT).towards(READY, 1 - left / 8)
        case Stance.GUARD:
            return GUARD
        case Stance.DODGE:
            return READY.towards(LEAP, 1.5 * math.sin(math.pi * (age + 1) / (age + left + 1)))
        case Stance.REELING:
            return REELING.towards(READY, 1 - left / 10)
        case Stance.FALLEN:
            return REELING.towards(FALLEN, age / 14)
