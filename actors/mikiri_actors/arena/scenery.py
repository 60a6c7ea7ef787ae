"""A castle wall at night. It is dark in the middle, so that the fight stands out in grey too."""

from random import Random

from mikiri_actors.arena import rules
from mikiri_actors.arena.canvas import HEIGHT, WIDTH, Canvas, Colour, mix

FLOOR = 590
FLOOR_BOX = (0, FLOOR, WIDTH, FLOOR + 34)

NIGHT: Colour = (10, 12, 28)
DUSK: Colour = (74, 44, 72)
MOON: Colour = (238, 228, 200)
SILHOUETTE: Colour = (13, 12, 24)


def draw_backdrop(canvas: Canvas) -> None:
    """All that never moves."""
    random = Random(0)
    for top in range(0, HEIGHT, 4):
        canvas.fill(_sky(top), (0, top, WIDTH, top + 4))
    for _ in range(90):
        x, y = random.uniform(0, WIDTH), random.uniform(90, 330)
        canvas.fill(mix(_sky(y), MOON, random.uniform(0.15, 0.6)), (x, y, x + 2, y + 2))
    canvas.disc(MOON, (1090, 200), 72)
    for x, y, radius in ((1066, 180, 15), (1112, 222, 19), (1106, 166, 8), (1062, 228, 7)):
        canvas.disc(mix(MOON, DUSK, 0.1), (x, y), radius)
    for level, colour in ((410, (44, 32, 60)), (470, (32, 25, 48)), (530, (22, 19, 36))):
        ridge = [(x, level - random.uniform(0, 80)) for x in range(0, WIDTH + 1, 80)]
        canvas.polygon(colour, [*ridge, (WIDTH, FLOOR), (0, FLOOR)])
    _draw_pagoda(canvas, 170)
    _draw_gate(canvas, 1110)
    canvas.fill((17, 15, 24), (0, FLOOR, WIDTH, HEIGHT))
    for top in range(FLOOR + 38, HEIGHT, 32):
        for left in range(-random.randrange(100), WIDTH, 100):
            stone = mix(SILHOUETTE, (44, 42, 58), random.uniform(0.3, 1))
            canvas.fill(stone, (left, top, left + 96, top + 28))


def draw_floor(canvas: Canvas, camera_x: float) -> None:
    """Tiles that slide with the camera, and end where the stage does."""
    _, top, _, bottom = FLOOR_BOX
    origin, edge = WIDTH / 2 - camera_x, rules.STAGE_EDGE + 100
    canvas.fill((46, 44, 60), (origin - edge, top, origin + edge, bottom))
    canvas.fill((84, 80, 100), (origin - edge, top, origin + edge, top + 4))
    for x in range(-edge, edge, 80):
        canvas.fill((32, 30, 44), (origin + x, top + 4, origin + x + 4, bottom))


def _sky(y: float) -> Colour:
    return mix(NIGHT, DUSK, min(1.0, y / 480) ** 2)


def _draw_pagoda(canvas: Canvas, x: float) -> None:
    canvas.stroke(SILHOUETTE, (x, 260), (x, 150), (8, 2))
    for storey in range(4):
        eaves, half = 500 - 76 * storey, 74 - 11 * storey
        canvas.fill(SILHOUETTE, (x - half, eaves, x + half, eaves + 92))
        for window in (x - 24, x + 10):
            canvas.fill((214, 132, 58), (window, eaves + 14, window + 14, eaves + 36))
        slope = [(half + 30, 4), (half + 58, -14), (half + 14, -12), (half - 34, -38)]
        right = [(x + dx, eaves + dy) for dx, dy in slope]
        canvas.polygon(SILHOUETTE, right + [(2 * x - px, py) for px, py in reversed(right)])


def _draw_gate(canvas: Canvas, x: float) -> None:
    lacquer = (66, 22, 32)
    for side in (-1, 1):
        canvas.stroke(lacquer, (x + 72 * side, FLOOR), (x + 62 * side, 400), (18, 14))
        canvas.stroke(lacquer, (x, 402), (x + 116 * side, 392), (18, 14))
    canvas.fill(lacquer, (x - 92, 436, x + 92, 448))
