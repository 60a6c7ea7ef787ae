"""Draws a game on a surface of any size, with or without a window."""

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface

from mikiri_actors.arena import bars, effects, scenery
from mikiri_actors.arena.canvas import WHITE, WHOLE, WIDTH, Canvas, Colour, mix
from mikiri_actors.arena.duel.fight import Duel
from mikiri_actors.arena.duel.scene import draw_duel
from mikiri_actors.arena.fight import Fight
from mikiri_actors.arena.fighters import Fighter, Stance
from mikiri_actors.arena.figures import COSTUMES, PLAYER, Figure, pose_of
from mikiri_actors.arena.game import Game, Screen

CONTROLS = "J or left click: attack      K or right click: guard      Shift: dodge      A, D: move"
DUEL_CONTROLS = CONTROLS.replace("A, D: move", "R: heal      W, A, S, D: move")

# Each screen's colour, heading and hint. Above and below the words it is one flat colour.
CARDS: dict[Screen, tuple[Colour, str, str]] = {
    Screen.LOADING: ((24, 56, 112), "MIKIRI", CONTROLS),
    Screen.DEATH: ((112, 12, 20), "DEATH", "Enter: fight again"),
    Screen.VICTORY: ((28, 116, 84), "VICTORY", "Enter: fight again"),
}


class Painter:
    """Owns the surface's pixels: it redraws only what may have changed since its last frame."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self._backdrop = surface.copy()
        backdrop = Canvas(self._backdrop)
        scenery.draw_backdrop(backdrop)
        bars.draw_tracks(backdrop)
        self._screen: Screen | None = None
        self._stale: list[Rect] = []

    def paint(self, game: Game) -> list[Rect]:
        """Returns the places that changed."""
        shown, self._screen = self._screen, game.screen
        if shown is not game.screen:
            self._stale = [self.surface.get_rect()]
        if game.screen is Screen.FIGHT:
            fight = game.fight
            return self._paint_duel(fight) if isinstance(fight, Duel) else self._paint_fight(fight)
        if shown is game.screen:
            return []
        colour, heading, hint = CARDS[game.screen]
        hint = DUEL_CONTROLS if (hint, game.mode) == (CONTROLS, "duel") else hint
        _draw_card(Canvas(self.surface), colour, heading, hint)
        return self._stale

    def picture(self, game: Game) -> NDArray[np.uint8]:
        """Paints, and returns a read-only H x W x 4 copy in BGRA, as a screen capture gives it."""
        self.paint(game)
        width, height = self.surface.get_size()
        pixels = pygame.image.tobytes(self.surface, "BGRA")
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)

    def _paint_duel(self, duel: Duel) -> list[Rect]:
        draw_duel(canvas := Canvas(self.surface), duel)
        bars.draw_duel_bars(canvas, duel.bars)
        return [self.surface.get_rect()]

    def _paint_fight(self, fight: Fight) -> list[Rect]:
        wiped = self._stale
        for rect in wiped:
            self.surface.blit(self._backdrop, rect, rect)
        floor, stage, hud = (Canvas(self.surface) for _ in range(3))
        camera_x = (fight.player.x + fight.foe.x) / 2
        _draw_stage(stage, fight)
        scenery.draw_floor(floor, camera_x)
        bars.draw_bars(hud, fight)
        self._stale = [_around(floor.touched), _around(stage.touched), *filter(None, hud.touched)]
        return wiped + self._stale


def _draw_stage(canvas: Canvas, fight: Fight) -> None:
    player, foe = fight.player, fight.foe
    player_x, foe_x = (WIDTH - fight.gap) / 2, (WIDTH + fight.gap) / 2
    effects.draw_telegraph(canvas, foe)
    effects.draw_opening(canvas, foe)
    Figure(canvas, COSTUMES[foe.breed.name], foe_x, -1, _glow(foe)).draw(pose_of(foe), foe.x)
    Figure(canvas, PLAYER, player_x, 1, _glow(player)).draw(pose_of(player), player.x)
    effects.draw_guard(canvas, player, player_x)
    effects.draw_clashes(canvas, fight, player_x, foe_x)


def _glow(fighter: Fighter) -> float:
    return {Stance.REELING: 0.35, Stance.DODGE: 0.5}.get(fighter.stance, 0.0)


def _draw_card(canvas: Canvas, colour: Colour, heading: str, hint: str) -> None:
    canvas.fill(colour, WHOLE)
    canvas.fill(mix(colour, (0, 0, 0), 0.5), (0, 260, WIDTH, 460))
    canvas.text(mix(colour, WHITE, 0.9), " ".join(heading), 130, (WIDTH / 2, 345))
    canvas.text(mix(colour, WHITE, 0.7), hint, 30, (WIDTH / 2, 420))


def _around(rects: list[Rect]) -> Rect:
    # A shape that is off the surface touches nothing, and its empty rect is false.
    first, *others = list(filter(None, rects)) or [Rect()]
    return first.unionall(others)
