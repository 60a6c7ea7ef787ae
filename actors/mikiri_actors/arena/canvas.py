"""Shapes in the game's own 1280x720 coordinates, stretched onto a surface of any size."""

import math
from collections.abc import Iterable
from functools import lru_cache

import pygame
from pygame import Rect, Surface, Vector2

WIDTH, HEIGHT = 1280, 720

Colour = tuple[int, int, int]
Point = tuple[float, float] | Vector2
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""

WHOLE: Box = (0, 0, WIDTH, HEIGHT)
WHITE: Colour = (255, 255, 255)


def mix(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def polar(radius: float, degrees: float) -> Vector2:
    """Angles run clockwise from the right, as y runs down."""
    return Vector2(radius, 0).rotate(degrees)


class Canvas:
    """Remembers where it drew, so that only those places need wiping and sending to the screen."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.touched: list[Rect] = []
        self._scale_x = surface.get_width() / WIDTH
        self._scale_y = surface.get_height() / HEIGHT

    def rect(self, box: Box) -> Rect:
        left, top = (round(edge) for edge in self._place(box[:2]))
        right, bottom = (round(edge) for edge in self._place(box[2:]))
        return Rect(left, top, right - left, bottom - top)

    def fill(self, colour: Colour, box: Box) -> None:
        self.touched.append(pygame.draw.rect(self.surface, colour, self.rect(box)))

    def tint(self, colour: Colour, opacity: float, box: Box) -> None:
        rect = self.rect(box)
        film = Surface(rect.size, pygame.SRCALPHA)
        film.fill((*colour, round(255 * opacity)))
        self.touched.append(self.surface.blit(film, rect))

    def polygon(self, colour: Colour, points: Iterable[Point]) -> None:
        placed = [self._place(point) for point in points]
        # A filled polygon drops its corners' fractions, and the smooth edge must meet it.
        corners = [(round(x), round(y)) for x, y in placed]
        self.touched.append(pygame.draw.polygon(self.surface, colour, corners))
        self.touched.append(pygame.draw.aalines(self.surface, colour, True, corners))

    def disc(self, colour: Colour, centre: Point, radius: float) -> None:
        sides = 8 + round(3 * math.sqrt(radius * self._scale_y))
        self.polygon(colour, (centre + polar(radius, 360 * i / sides) for i in range(sides)))

    def stroke(self, colour: Colour, start: Point, end: Point, widths: tuple[float, float]) -> None:
        """A line that tapers from one width to the other."""
        start, end = Vector2(start), Vector2(end)
        across = polar(0.5, (end - start).as_polar()[1] + 90)
        near, far = across * widths[0], across * widths[1]
        self.polygon(colour, (start + near, end + far, end - far, start - near))

    def text(self, colour: Colour, words: str, size: int, centre: Point) -> None:
        image = _lettering(words, colour, max(1, round(size * min(self._scale_x, self._scale_y))))
        self.touched.append(self.surface.blit(image, image.get_rect(center=self._place(centre))))

    def _place(self, point: Point) -> tuple[float, float]:
        return point[0] * self._scale_x, point[1] * self._scale_y


@lru_cache(maxsize=64)
def _lettering(words: str, colour: Colour, size: int) -> Surface:
    pygame.font.init()
    return pygame.font.Font(None, size).render(words, True, colour)
