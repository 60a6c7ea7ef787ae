"""The HUD: five bars, and a dot for each life that the foe has left."""

from dataclasses import dataclass

from mikiri_actors.arena.canvas import Box, Canvas, Colour
from mikiri_actors.arena.fight import Fight
from mikiri_actors.arena.fighters import FULL

BLOOD: Colour = (204, 52, 46)
AMBER: Colour = (240, 168, 40)
JADE: Colour = (72, 184, 96)
TRAIL: Colour = (206, 202, 196)
FRAME: Colour = (150, 148, 152)
FRAME_WIDTH = 4
TRACK_OPACITY = 0.35


@dataclass(frozen=True)
class Track:
    box: Box
    colour: Colour
    centred: bool = False

    def part(self, share: float) -> Box:
        left, top, right, bottom = self.box
        length = (right - left) * share
        start = (left + right - length) / 2 if self.centred else left
        return start, top, start + length, bottom


# Every edge is a multiple of 4, and so falls on a whole pixel at 320x180.
TRACKS = {
    "boss_hp": Track((48, 48, 448, 64), BLOOD),
    "boss_posture": Track((496, 48, 784, 64), AMBER, centred=True),
    "player_hp": Track((48, 648, 448, 664), BLOOD),
    "player_stamina": Track((48, 684, 336, 700), JADE),
    "player_posture": Track((496, 648, 784, 664), AMBER, centred=True),
}


def draw_tracks(canvas: Canvas) -> None:
    for track in TRACKS.values():
        left, top, right, bottom = track.box
        outer_left, outer_right = left - FRAME_WIDTH, right + FRAME_WIDTH
        canvas.shade(TRACK_OPACITY, track.box)
        canvas.fill(FRAME, (outer_left, top - FRAME_WIDTH, outer_right, top))
        canvas.fill(FRAME, (outer_left, bottom, outer_right, bottom + FRAME_WIDTH))
        canvas.fill(FRAME, (outer_left, top, left, bottom))
        canvas.fill(FRAME, (right, top, outer_right, bottom))


def draw_bars(canvas: Canvas, fight: Fight) -> None:
    for name, gauge in fight.gauges.items():
        track = TRACKS[name]
        canvas.fill(TRAIL, track.part(gauge.trail / FULL))
        canvas.fill(track.colour, track.part(gauge.value / FULL))
    for life in range(fight.lives):
        canvas.disc(BLOOD, (56 + 26 * life, 24), 8)
    canvas.text(TRAIL, fight.foe.breed.name.upper(), 24, (248, 26))
