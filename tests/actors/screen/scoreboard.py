"""Draws numbers as games do."""

import cv2
import numpy as np
import pygame.font
import pygame.surfarray

from mikiri.web.calibrate.teaching import first_lesson, next_lesson

BOX = 0.05, 0.05, 0.6, 0.25
SIZE = 480, 270
STYLES = {
    "smooth": {},
    "tiny": {"height": 16, "smooth": False},
    "slanted": {"italic": True},
    "dark on light": {"ink": (20, 20, 60), "ground": (215, 235, 240)},
    "shadowed on scenery": {"scenery": True},
    "shaded": {"ink": (40, 230, 255), "lower_ink": (20, 90, 240)},
}


def board(text, style="smooth", seed=0):
    return _draw(text, seed, **STYLES[style])


def taught(style="smooth", lessons=("0", "12", "345", "6789")):
    number = first_lesson(board(lessons[0], style), BOX, lessons[0], icons=False)
    for seed, text in enumerate(lessons[1:]):
        number = next_lesson(number, board(text, style, seed), text)
    return number


def with_hearts(picture, count):
    for heart in range(count):
        cv2.circle(picture, (340 + 24 * heart, 40), 9, (60, 50, 220, 255), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, (337 + 24 * heart, 37), 2, (255, 255, 255, 255), cv2.FILLED)
    return picture


def _draw(text, seed, height=40, smooth=True, italic=False, scenery=False, **colours):
    pygame.font.init()
    font = pygame.font.Font(None, height)
    font.italic = italic
    cover = np.zeros((SIZE[1], SIZE[0], 1))
    if text:
        drawn = pygame.surfarray.array_red(font.render(text, smooth, "white", "black")).T / 255
        cover[26 : 26 + len(drawn), 36 : 36 + drawn.shape[1], 0] = drawn
    ground = np.full((*cover.shape[:2], 3), colours.get("ground", (40, 25, 20)), float)
    if scenery:
        blobs = np.random.default_rng(seed).uniform(0, 140, (14, 24, 3))
        ground = cv2.resize(blobs, SIZE) * (1 - np.roll(cover, (2, 2), (0, 1)))
    top = colours.get("ink", (255, 255, 255))
    down = np.clip((np.arange(SIZE[1]) - 28) / 20, 0, 1)[:, None, None]
    ink = np.array(top) * (1 - down) + np.array(colours.get("lower_ink", top)) * down
    return cv2.cvtColor((ground * (1 - cover) + ink * cover).astype(np.uint8), cv2.COLOR_BGR2BGRA)
