"""The numbers of the duel. Times are ticks of 1/60 s, lengths are metres, and a bar holds 100."""

from typing import NamedTuple

RING_RADIUS = 10
CLOSEST_GAP, STRIKING_GAP, RESTING_GAP = 1.7, 2.3, 3.6
PLAYER_SPEED, FOE_SPEED, DODGE_SPEED = 0.06, 0.08, 0.11
LAG_TICKS = 2, 9

SWING_TICKS, SWING_LANDS_AT, SWING_REACH = 24, 8, 2.7
SWING_DAMAGE, GUARDED_SWING_DAMAGE = 3, 0.2
GUARD_TICKS, DEFLECT_TICKS, DEFLECT_DAMAGE, BLOCKED_SHARE = 42, 20, 2, 0.6
DODGE_TICKS, EVADE_TICKS, DODGE_DAMAGE = 48, 22, 2
# A direction that comes this soon after the dodge's key still steers it.
STEER_TICKS = 4
HEAL_TICKS, HEALS_AT, HEAL, FLASKS = 54, 36, 25, 2
HURT_TICKS, FLASH_TICKS = 18, 8

STRIKE_TICKS, RECOVER_TICKS, OPEN_TICKS, ROAR_TICKS = 5, 24, 78, 60
SECOND_PHASE_AT = 50


class Pose(NamedTuple):
    """The foe as it is seen from the front. Its blade turns clockwise from pointing right."""

    blade: float
    length: float = 1
    crouch: float = 0


READY = Pose(90, 0.6)
SLUMPED = Pose(150, 0.9, 1)
ROARING = Pose(-90, 0.3)
_CROUCHED = Pose(90, 0.6, 0.9)
_SHOULDER = Pose(-35)
_OVERHEAD = Pose(-90, 0.8)
_LEFT, _RIGHT = Pose(180, 1.4, 0.3), Pose(0, 1.4, 0.3)
_BEHIND = Pose(90, 0, 0.5)


class Attack(NamedTuple):
    name: str
    windup: tuple[tuple[int, Pose], ...]  # It takes so many ticks to reach each pose.
    struck: Pose
    damage: int  # A feint has none.
    dodge_to: int = 0  # If it is -1 or 1, only a dodge to the left or to the right avoids it.

    @property
    def lands_at(self) -> int:
        return sum(ticks for ticks, _ in self.windup) + STRIKE_TICKS


CUT = Attack("cut", ((14, _SHOULDER), (18, _SHOULDER)), Pose(140), 14)
FEINT = Attack("feint", ((14, _SHOULDER), (2, _SHOULDER), (12, READY)), READY, 0)
# Attacks that wait in the same pose differ only in how they came to it.
SMASH = Attack("smash", ((18, _OVERHEAD), (26, _OVERHEAD)), Pose(90, 1, 0.6), 22)
DELAYED_SMASH = SMASH._replace(
    name="delayed smash",
    windup=((8, _CROUCHED), (12, _CROUCHED), (18, _OVERHEAD), (52, _OVERHEAD)),
)
LEFT_SWEEP = Attack(
    "left sweep", ((10, _LEFT), (14, _LEFT), (6, _BEHIND), (44, _BEHIND)), _RIGHT, 24, -1
)
RIGHT_SWEEP = Attack(
    "right sweep", ((10, _RIGHT), (14, _RIGHT), (6, _BEHIND), (44, _BEHIND)), _LEFT, 24, 1
)


class Phase(NamedTuple):
    """The foe draws its combos like cards, so their mix is the same in every fight."""

    deck: tuple[tuple[Attack, ...], ...]
    pause: tuple[int, int]


_SWEEPS = (LEFT_SWEEP,), (RIGHT_SWEEP,)
PHASES = (
    Phase(((CUT,), (FEINT, CUT), (SMASH,), (DELAYED_SMASH,), *_SWEEPS), (20, 60)),
    Phase(
        (
            (CUT, CUT, SMASH),
            (FEINT, DELAYED_SMASH),
            (CUT, LEFT_SWEEP),
            (CUT, RIGHT_SWEEP),
            *_SWEEPS,
        ),
        (10, 40),
    ),
)
