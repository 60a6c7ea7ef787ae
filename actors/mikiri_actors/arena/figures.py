"""The fighters as they are drawn: poses, costumes and limbs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from pygame import Vector2

from mikiri_actors.arena import rules
from mikiri_actors.arena.canvas import WHITE, Canvas, Colour, mix, polar
from mikiri_actors.arena.fighters import Fighter, Foe, Stance
from mikiri_actors.arena.scenery import FLOOR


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


Outline = tuple[tuple[float, float], ...]

SKIN: Colour = (226, 184, 150)
STEEL: Colour = (214, 224, 236)
INK: Colour = (24, 20, 28)
GOLD: Colour = (236, 190, 80)

HAIR: Outline = ((18, -10), (4, -23), (-12, -22), (-24, -40), (-36, -28), (-21, -14), (-19, 10))
HOOD: Outline = ((21, -6), (8, -24), (-14, -24), (-28, 0), (-22, 22), (20, 18), (21, 3), (0, -2))
STRAW_HAT: Outline = ((50, -4), (0, -34), (-50, -4))
HELMET: Outline = ((28, -6), (16, -24), (-14, -26), (-38, 16), (-10, 10), (-4, -6))
HORNS: Outline = ((8, -16), (30, -30), (34, -62), (20, -36), (6, -30), (-8, -38), (-20, -62),
                  (-18, -28))  # fmt: skip


@dataclass(frozen=True)
class Costume:
    coat: Colour
    trousers: Colour
    trim: Colour
    headgear: tuple[tuple[Colour, Outline], ...]
    size: float = 1.0
    girth: float = 1.0
    blade: float = 125


PLAYER = Costume((226, 140, 64), (132, 112, 100), (240, 232, 216), (((88, 70, 66), HAIR),))
COSTUMES = {
    "warlord": Costume(
        (104, 134, 186), (78, 90, 130), GOLD, (((92, 104, 136), HELMET), (GOLD, HORNS)), 1.2, 1.2
    ),
    "demon": Costume(
        (214, 84, 76), (128, 70, 84), GOLD, (((140, 76, 84), HELMET), (WHITE, HORNS)), 1.2, 1.2
    ),
    "ronin": Costume((108, 156, 128), (88, 100, 100), STEEL, (((206, 178, 116), STRAW_HAT),), 1.05),
    "spearman": Costume(
        (166, 150, 100), (104, 92, 78), INK, (((128, 132, 144), HELMET),), 1.1, 0.9, blade=165
    ),
    "brute": Costume((184, 122, 102), (110, 86, 72), STEEL, (((170, 60, 44), HAIR),), 1.25, 1.7),
    "assassin": Costume(
        (146, 112, 190), (92, 78, 126), INK, (((116, 92, 156), HOOD),), 0.95, 0.8, blade=100
    ),
}


class Figure:
    """Draws in the fighter's own frame: feet at the origin, facing right."""

    def __init__(self, canvas: Canvas, costume: Costume, x: float, facing: int, glow: float):
        self._canvas = canvas
        self._costume = costume
        self._x = x
        self._facing = facing
        self._glow = glow

    def draw(self, pose: Pose, walked: float) -> None:
        costume = self._costume
        hip = Vector2(pose.lean * 0.6, -pose.hip_height - pose.leap)
        spine = polar(1, pose.lean - 90)
        shoulder = hip + spine * 84
        hands = shoulder + Vector2(pose.hands_x, pose.hands_y)
        stride = 12 * math.sin(walked / 22)
        self._arm(mix(costume.coat, INK, 0.35), shoulder, hands)
        self._leg(mix(costume.trousers, INK, 0.25), hip, Vector2(-48 + stride, -pose.leap))
        self._leg(costume.trousers, hip, Vector2(44 - stride, -pose.leap))
        self._limb(mix(costume.coat, INK, 0.2), hip + spine * 10, hip - spine * 34, 46, 76)
        self._limb(costume.coat, hip, shoulder + spine * 8, 44, 62)
        self._limb(costume.trim, hip, hip + spine * 13, 48, 50)
        self._head(shoulder + spine * 30, pose.lean / 2)
        self._scarf(shoulder + spine * 10)
        self._sword(hands, polar(1, pose.blade))
        self._arm(mix(costume.coat, WHITE, 0.18), shoulder, hands)
        self._joint(SKIN, hands, 9)

    def _leg(self, colour: Colour, hip: Vector2, foot: Vector2) -> None:
        knee = _bend(hip, foot, length=62, side=-1)
        knee.y = min(knee.y, foot.y - 20)
        self._limb(colour, hip, knee, 34, 38)
        self._joint(colour, knee, 19 * self._costume.girth)
        self._limb(colour, knee, foot - (0, 6), 32, 14)
        self._shape(colour, [foot + corner for corner in ((-10, 0), (-8, -14), (24, -3), (24, 0))])

    def _arm(self, colour: Colour, shoulder: Vector2, hands: Vector2) -> None:
        elbow = _bend(shoulder, hands, length=42, side=1)
        self._joint(colour, shoulder, 15 * self._costume.girth)
        self._limb(colour, shoulder, elbow, 26, 22)
        self._joint(colour, elbow, 11 * self._costume.girth)
        self._limb(colour, elbow, hands, 22, 12)

    def _head(self, centre: Vector2, tilt: float) -> None:
        self._joint(SKIN, centre, 19)
        self._joint(INK, centre + Vector2(10, -1).rotate(tilt), 2.5)
        for colour, outline in self._costume.headgear:
            self._shape(colour, [centre + Vector2(point).rotate(tilt) for point in outline])

    def _scarf(self, neck: Vector2) -> None:
        cloth = ((18, -2), (-18, -8), (-46, 2), (-74, -4), (-50, 16), (-18, 6), (14, 9))
        self._shape(self._costume.trim, [neck + point for point in cloth])

    def _sword(self, hands: Vector2, along: Vector2) -> None:
        across, length = along.rotate(90), self._costume.blade
        edge = ((12, -4), (length * 0.6, -4), (length, -9), (length * 0.85, 2), (12, 4))
        self._shape(STEEL, [hands + along * x + across * y for x, y in edge])
        hilt = ((-24, -4), (10, -4), (10, -11), (15, -11), (15, 11), (10, 11), (10, 4), (-24, 4))
        self._shape(GOLD, [hands + along * x + across * y for x, y in hilt])

    def _limb(self, colour: Colour, start: Vector2, end: Vector2, near: float, far: float) -> None:
        scale = self._costume.size * self._costume.girth
        widths = (near * scale, far * scale)
        self._canvas.stroke(self._lit(colour), self._place(start), self._place(end), widths)

    def _joint(self, colour: Colour, centre: Vector2, radius: float) -> None:
        self._canvas.disc(self._lit(colour), self._place(centre), radius * self._costume.size)

    def _shape(self, colour: Colour, points: list[Vector2]) -> None:
        self._canvas.polygon(self._lit(colour), map(self._place, points))

    def _lit(self, colour: Colour) -> Colour:
        return mix(colour, WHITE, self._glow) if self._glow else colour

    def _place(self, point: Vector2) -> Vector2:
        size = self._costume.size
        return Vector2(self._x + point.x * size * self._facing, FLOOR + point.y * size)


def _bend(start: Vector2, end: Vector2, length: float, side: int) -> Vector2:
    """The joint between two bones of this length."""
    span, direction = (end - start).as_polar()
    return (start + end) / 2 + polar(
        math.sqrt(max(0, length**2 - span**2 / 4)), direction + 90 * side
    )
