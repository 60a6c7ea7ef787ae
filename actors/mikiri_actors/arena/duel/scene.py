"""Draws a duel, from a camera that follows over the player's shoulder."""

import cmath
import math
from functools import cache
from typing import Any

import cv2
import numpy as np
import pygame
from pygame import Vector2

from mikiri_actors.arena.canvas import HEIGHT, WHITE, WIDTH, Canvas, Colour, mix, polar
from mikiri_actors.arena.duel import rules
from mikiri_actors.arena.duel.fight import Doing, Duel, Duellist
from mikiri_actors.arena.duel.rules import Pose

FOCAL, PITCH = 480, math.radians(42)
BEHIND, ABOVE = 6.2, 7.6
SHOULDER = cmath.rect(1, math.radians(38))
# The ground is drawn this coarsely at most, which keeps a large window at 60 frames a second.
GROUND_SIZE = 480, 270
TEXTURE_PIXELS, TEXTURE_METRES = 1024, 48

STEEL: Colour = (226, 230, 238)
SKIN: Colour = (206, 168, 136)
FOE_COLOURS: tuple[Colour, ...] = (30, 28, 44), (92, 18, 22)
PLAYER_COLOUR: Colour = (168, 112, 52)
_PLAYER_POSES = {
    Doing.GUARD: Pose(-160, 0.9, 0.2),
    Doing.DODGE: Pose(120, 0.5, 1),
    Doing.HEAL: Pose(90, 0, 0.3),
    Doing.HURT: Pose(130, 0.7, 0.5),
}


def draw_duel(canvas: Canvas, duel: Duel) -> None:
    camera = projection(duel)
    _draw_ground(canvas, camera)
    player = duel.player
    pose = _PLAYER_POSES.get(player.doing, Pose(20, 0.8))
    if player.doing is Doing.ATTACK:
        pose = Pose(-110 + 130 * min(1, player.ticks / (2 * rules.SWING_LANDS_AT)))
    draw_figure(canvas, camera, duel.foe, duel.pose, FOE_COLOURS[duel.phase], 1)
    draw_figure(canvas, camera, player, pose, PLAYER_COLOUR, 0.75)


def draw_figure(
    canvas: Canvas, camera: np.ndarray, who: Duellist, pose: Pose, colour: Colour, size: float
) -> None:
    x, y, depth = camera @ (who.place.real, who.place.imag, 1)
    feet, metre = Vector2(x, y) / depth, size * FOCAL / depth
    crouch, flash = pose.crouch if who.health else 1.4, 0.8 * bool(who.flash)
    colour, skin = mix(colour, WHITE, flash), mix(SKIN, WHITE, flash)
    hips, neck = (feet - (0, metre * each * (1 - 0.4 * crouch)) for each in (0.7, 1.45))
    stride = 0.12 * math.sin(4 * (who.place.real + who.place.imag))
    for side in (-1, 1):
        foot = feet + Vector2(side * (0.3 + 0.25 * crouch), side * stride) * metre
        canvas.stroke(colour, hips, foot, (0.5 * metre, 0.25 * metre))
    canvas.stroke(colour, hips, neck, (0.65 * metre, 0.95 * metre))
    canvas.disc(skin, neck - (0, 0.17 * metre), 0.19 * metre)
    chest = neck.lerp(hips, 0.3)
    hand, tip = (chest + polar(each * pose.length * metre, pose.blade) for each in (0.4, 1.5))
    canvas.stroke(colour, chest, hand, (0.3 * metre, 0.2 * metre))
    if pose.length:
        canvas.stroke(STEEL, hand, tip, (0.26 * metre, 0.14 * metre))


def projection(duel: Duel) -> np.ndarray:
    """From a place on the ground to the canvas, in homogeneous coordinates."""
    ahead = duel.camera * SHOULDER
    eye, right = duel.player.place + 1.2 * duel.camera - BEHIND * ahead, ahead * -1j
    across, along = (
        np.array([way.real, way.imag, -(eye * way.conjugate()).real]) for way in (right, ahead)
    )
    below, sin, cos = np.array([0, 0, ABOVE]), math.sin(PITCH), math.cos(PITCH)
    depth, down = cos * along + sin * below, cos * below - sin * along
    return np.array([FOCAL * across + WIDTH / 2 * depth, FOCAL * down + HEIGHT / 2 * depth, depth])


def _draw_ground(canvas: Canvas, camera: np.ndarray) -> None:
    size = min(GROUND_SIZE, canvas.surface.get_size())
    metres, corner = TEXTURE_METRES / TEXTURE_PIXELS, -TEXTURE_METRES / 2
    from_texture = np.array([[metres, 0, corner], [0, metres, corner], [0, 0, 1]])
    warp = np.diag([size[0] / WIDTH, size[1] / HEIGHT, 1]) @ camera @ from_texture
    pixels: Any = cv2.warpPerspective(_texture(), warp, size, borderValue=(22, 26, 24, 255))
    ground = pygame.image.frombuffer(pixels, size, "RGBX")
    canvas.surface.blit(pygame.transform.scale(ground, canvas.surface.get_size()))


@cache
def _texture() -> np.ndarray:
    """Worn flagstones within the ring, and grass that fades into the night."""
    rng, size = np.random.default_rng(0), (TEXTURE_PIXELS, TEXTURE_PIXELS)

    def noise(cells: int, smoothing: int = cv2.INTER_CUBIC) -> np.ndarray:
        return cv2.resize(rng.standard_normal((cells, cells)), size, interpolation=smoothing)

    y, x = (np.indices(size) / TEXTURE_PIXELS - 0.5) * TEXTURE_METRES
    radius = np.hypot(x, y)[..., None]
    joints = (x % 1.5 < 0.1) | (y % 1.5 < 0.1)
    wear = 0.1 * noise(24) + 0.07 * noise(160)
    stones = (1 + wear + 0.14 * noise(32, cv2.INTER_NEAREST) - 0.35 * joints)[..., None]
    grass = (1 + 2 * wear[..., None]) * (58, 88, 50)
    colours = np.where(radius < rules.RING_RADIUS + 0.5, stones * (118, 114, 106), grass)
    night = ((radius - 16) / 8).clip(0, 1)
    rgb = (colours * (1 - night) + night * (22, 26, 24)).clip(0, 255).astype(np.uint8)
    return np.dstack([rgb, np.full(size, 255, np.uint8)])
