"""Telegraphs, guards and sparks: large and bright, so that they survive in a small grey frame."""

from pygame import Vector2

from mikiri_actors.arena import rules
from mikiri_actors.arena.canvas import WHITE, WIDTH, Canvas, Colour, mix, polar
from mikiri_actors.arena.fight import Fight, Outcome
from mikiri_actors.arena.fighters import Foe, Player, Stance
from mikiri_actors.arena.scenery import FLOOR, NIGHT

SIGN_CENTRE = Vector2(WIDTH / 2, 195)
SIGN_RADIUS = 72
FLARE_GROWTH = 1.35
SPARK_TICKS = 10

PERIL: Colour = (255, 84, 60)
SPARK: Colour = (255, 214, 110)
DULL: Colour = (128, 140, 160)

# Each attack's colour, and its outline as (radius, angle) corners.
SIGNS: dict[str, tuple[Colour, list[tuple[float, float]]]] = {
    "slash": ((204, 212, 228), [(0.9, angle) for angle in range(0, 360, 12)]),
    "thrust": ((160, 230, 255), [(1.25, 180), (1.0, -55), (1.0, 55)]),
    "smash": ((255, 206, 90), [(1.12, angle) for angle in range(0, 360, 90)]),
    "sweep": (
        PERIL,
        [
            (r, arm + turn)
            for arm in (45, 135, 225, 315)
            for r, turn in ((1.2, -13), (1.2, 13), (0.38, 45))
        ],
    ),
}

BURSTS = {
    Outcome.HIT: (PERIL, 90),
    Outcome.BLOCKED: (DULL, 55),
    Outcome.DEFLECTED: (SPARK, 130),
    Outcome.DODGED: (WHITE, 55),
    Outcome.MISSED: (DULL, 15),
}


def draw_telegraph(canvas: Canvas, foe: Foe) -> None:
    """A sign that fills at the same pace for every attack, and flares when it is time to answer."""
    if foe.stance is not Stance.WINDUP:
        return
    colour, corners = SIGNS[foe.attack.name]

    def sign(colour: Colour, scale: float) -> None:
        outline = (SIGN_CENTRE + polar(SIGN_RADIUS * scale * r, angle) for r, angle in corners)
        canvas.polygon(colour, outline)

    if foe.flaring:
        sign(colour, FLARE_GROWTH)
        sign(WHITE, 1 - foe.ticks_left / rules.FLARE_TICKS)
    else:
        wait = (foe.ticks_left - rules.FLARE_TICKS) / (rules.LONGEST_WINDUP - rules.FLARE_TICKS)
        sign(mix(colour, NIGHT, 0.4), 1.0)
        sign(NIGHT, 0.88)
        sign(mix(colour, NIGHT, 0.4), 0.88 * (1 - wait))
    if not foe.attack.guardable:
        _draw_flames(canvas, height=90 if foe.flaring else 26)


def draw_guard(canvas: Canvas, player: Player, x: float) -> None:
    if player.stance is Stance.GUARD:
        colour, thickness = (WHITE, 30) if player.deflecting else (DULL, 14)
        _crescent(canvas, colour, Vector2(x - 20, FLOOR - 160), 125, thickness, (-55, 55))


def draw_clashes(canvas: Canvas, fight: Fight, player_x: float, foe_x: float) -> None:
    player, blow, cut = fight.player, fight.last_blow, fight.last_cut
    if player.stance is Stance.STRIKE and 0 <= player.age - rules.SWING_LANDS_AT < 4:
        _crescent(canvas, WHITE, Vector2(player_x + 60, FLOOR - 170), 160, 12, (-70, 30))
    if cut and (age := fight.ticks - cut.tick) < SPARK_TICKS:
        colour, radius = (DULL, 30) if cut.guarded else (PERIL, 70)
        _burst(canvas, colour, Vector2(foe_x - 50, FLOOR - 180), radius, age)
    if blow and (age := fight.ticks - blow.tick) < SPARK_TICKS:
        if age < 5 and blow.attack.guardable:
            _crescent(canvas, WHITE, Vector2(foe_x - 30, FLOOR - 190), 190, 18, (165, 245))
        elif age < 5:
            _crescent(canvas, WHITE, Vector2(WIDTH / 2, FLOOR - 520), 500, 22, (62, 118))
        colour, radius = BURSTS[blow.outcome]
        _burst(canvas, colour, Vector2(player_x + 70, FLOOR - 180), radius, age)


def draw_opening(canvas: Canvas, foe: Foe) -> None:
    """Stars where the signs appear, while swings go through. They go out as the time runs down."""
    if foe.stance is Stance.REELING:
        count = min(3, 1 + foe.ticks_left // 20)
        for place in range(count):
            centre = SIGN_CENTRE + Vector2(150 - 62 * place, 44)
            canvas.polygon(SPARK, (centre + polar(9 if i % 2 else 28, 45 * i) for i in range(8)))


def _draw_flames(canvas: Canvas, height: float) -> None:
    left, right = WIDTH // 2 - 240, WIDTH // 2 + 240
    tongues = [
        (x, FLOOR - height * (1 if i % 2 else 0.5))
        for i, x in enumerate(range(left, right + 1, 24))
    ]
    canvas.polygon(PERIL, [(left - 12, FLOOR - 1), *tongues, (right + 12, FLOOR - 1)])


def _crescent(
    canvas: Canvas,
    colour: Colour,
    centre: Vector2,
    radius: float,
    thickness: float,
    angles: tuple[float, float],
) -> None:
    shares = [step / 12 for step in range(13)]
    rays = [(polar(1, angles[0] + (angles[1] - angles[0]) * s), 4 * s * (1 - s)) for s in shares]
    outer = [centre + ray * radius for ray, _ in rays]
    inner = [centre + ray * (radius - thickness * bulge) for ray, bulge in reversed(rays)]
    canvas.polygon(colour, outer + inner)


def _burst(canvas: Canvas, colour: Colour, centre: Vector2, radius: float, age: int) -> None:
    spent = age / SPARK_TICKS
    for ray in range(11):
        tip = polar(radius * (0.6 + 0.4 * spent) * (1 - ray % 3 / 5), 33 * ray)
        canvas.stroke(colour, centre + tip * spent, centre + tip, (radius / 9 * (1 - spent), 1))
