"""The numbers of the game. Times are ticks, lengths are pixels at 1280x720, and a bar holds 100."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

TICKS_PER_SECOND = 60


class Control(StrEnum):
    ATTACK = auto()
    GUARD = auto()
    DODGE = auto()
    LEFT = auto()
    RIGHT = auto()
    FORWARD = auto()
    BACK = auto()
    HEAL = auto()
    CONFIRM = auto()


STAGE_EDGE = 700
CLOSEST_GAP = 190
FIGHTING_GAP = 230
STARTING_GAP = 380
KNOCKBACK = 24
PLAYER_SPEED = 4.0
FOE_SPEED = 5.0

SWING_TICKS = 18
SWING_LANDS_AT = 5
SWING_REACH = 330
SWING_DAMAGE = 8
SWING_POSTURE = 6
GUARDED_SWING_DAMAGE = 1

DEFLECT_TICKS = 15
DEFLECT_REST_TICKS = 30
DEFLECT_DAMAGE = 10
DEFLECT_POSTURE = 30
GUARD_TICKS = 24
BLOCKED_SHARE = 0.3
BLOCK_POSTURE = 40

DODGE_TICKS = 24
DODGE_STAMINA = 40
DODGE_DAMAGE = 4
STAMINA_REGAIN = 0.45
POSTURE_REGAIN = 0.08

# A press within 0.05 to 0.3 s of the flare is in time, which suits a person and a lagging agent.
FLARE_TICKS = 18
HURT_TICKS = 24
GUARD_BROKEN_TICKS = 60
OPEN_TICKS = 60
BLOCKED_OPEN_TICKS = 20
POSTURE_BROKEN_TICKS = 100
# Long enough for a reader at 10 Hz to see the empty bar several times.
FALL_TICKS = 42
# Less than this is death, so that a living fighter's bar never looks empty.
LEAST_HEALTH = 3


@dataclass(frozen=True)
class Attack:
    name: str
    windup: tuple[int, int]
    damage: int
    reach: int
    guardable: bool = True


SLASH = Attack("slash", windup=(40, 54), damage=17, reach=280)
THRUST = Attack("thrust", windup=(36, 46), damage=17, reach=420)
SMASH = Attack("smash", windup=(54, 72), damage=24, reach=290)
SWEEP = Attack("sweep", windup=(48, 64), damage=22, reach=420, guardable=False)
LONGEST_WINDUP = SMASH.windup[1]


@dataclass(frozen=True)
class Breed:
    """A kind of foe. It draws its attacks like cards, so their mix is the same in every fight."""

    name: str
    deck: tuple[Attack, ...]
    pause: tuple[int, int]
    frailty: float = 1.0


WARLORD = Breed("warlord", (SLASH, SLASH, SMASH, SWEEP, SWEEP), pause=(15, 50))
DEMON = replace(WARLORD, name="demon", deck=(SLASH, THRUST, SMASH, SWEEP, SWEEP), pause=(10, 40))
BOSS_LIVES = (WARLORD, DEMON)

ENEMIES = (
    Breed("ronin", (SLASH, SLASH, SWEEP), pause=(20, 55), frailty=1.5),
    Breed("spearman", (THRUST, THRUST, SWEEP), pause=(20, 55), frailty=1.5),
    Breed("brute", (SMASH, SMASH, SWEEP), pause=(25, 60), frailty=1.2),
    Breed("assassin", (SLASH, THRUST, SWEEP), pause=(8, 30), frailty=1.8),
)
ENEMIES_PER_FIGHT = 3
