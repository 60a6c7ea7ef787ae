"""The HUD: five bars, and a dot for each life that the foe has left."""

from collections.abc import Mapping
from dataclasses import dataclass

from mikiri_actors.arena.canvas import Box, Canvas, Colour
from mikiri_actors.arena.fight import Fight
from mikiri_actors.arena.fighters import FULL

BLOOD: Colour = (204, 52, 46)
AMBER: Colour = (240, 168, 40)
JADE: Colour = (72, 184, 96)
# Dark, since a reader takes a track for empty only if nothing in it is nearly as bright as a fill.
TRAIL: Colour = (102, 102, 106)
CAP: Colour = (236, 234, 228)
CAP_WIDTH = 4
CAP_OVERHANG = 8
HEIGHT = 16
SMOKE: Colour = (84, 84, 100)
SMOKE_OPACITY = 0.3
PLATE: Colour = (20, 20, 26)


@dataclass(frozen=True)
class Track:
    left: int
    top: int
    length: int
    colour: Colour

    def box(self, share: float = 1.0) -> Box:
        return self.left, self.top, self.left + self.length * share, self.top + HEIGHT


# Every edge is a multiple of 4, and so falls on a whole pixel at 320x180.
TRACKS = {
    "boss_hp": Track(48, 48, 400, BLOOD),
    "boss_posture": Track(944, 48, 288, AMBER),
    "player_hp": Track(48, 664, 400, BLOOD),
    "player_stamina": Track(552, 664, 288, JADE),
    "player_posture": Track(944, 664, 288, AMBER),
}
DUEL_TRACKS = {name: TRACKS[name] for name in ("boss_hp", "player_hp")} | {
    "flasks": TRACKS["player_stamina"]
}


def draw_tracks(canvas: Canvas, tracks: Mapping[str, Track] = TRACKS) -> None:
    """The caps at both ends are how a reader tells an empty bar from a missing one."""
    for track in tracks.values():
        left, top, right, bottom = track.box()
        canvas.tint(SMOKE, SMOKE_OPACITY, track.box())
        for x in (left - CAP_WIDTH, right):
            canvas.fill(CAP, (x, top - CAP_OVERHANG, x + CAP_WIDTH, bottom + CAP_OVERHANG))


def draw_duel_bars(canvas: Canvas, shares: Mapping[str, float]) -> None:
    for track in DUEL_TRACKS.values():
        canvas.fill(PLATE, track.box())
    draw_tracks(canvas, DUEL_TRACKS)
    for name, track in DUEL_TRACKS.items():
        canvas.fill(track.colour, track.box(shares[name]))


def draw_bars(canvas: Canvas, fight: Fight) -> None:
    for name, gauge in fight.gauges.items():
        track = TRACKS[name]
        canvas.fill(TRAIL, track.box(gauge.trail / FULL))
        canvas.fill(track.colour, track.box(gauge.value / FULL))
    for life in range(fight.lives):
        canvas.disc(BLOOD, (430 - 26 * life, 26), 8)
    canvas.text(CAP, fight.foe.breed.name.upper(), 26, (248, 27))
