"""The surroundings of a bar, at one scale whatever the size of the window."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from mikiri_actors.screen.hud.bar import Bar

Image = NDArray[np.uint8]
Array = NDArray[Any]
Box = tuple[int, int, int, int]

HEIGHT = 8  # of every bar in its patch, so that all lengths in this package are in eighths of a bar
RIM = 5  # rows above and below a bar that are looked at with it
STRETCH = 0.05  # how much longer or shorter than its box a bar may be, as in a cropped screenshot
_THINNEST = 2.5  # pixels of the window


@dataclass(frozen=True)
class Patch:
    """A bar is expected `slack` columns from the left, and `slack + RIM` rows from the top."""

    pixels: Array
    slack: int
    length: float
    origin: tuple[float, float]
    scale: float
    is_mirrored: bool = False  # So that every bar grows to the right.

    @classmethod
    def cut(cls, image: Image, bar: Bar) -> Self | None:
        """None if the window is too small to show the bar."""
        height, width = image.shape[:2]
        left, top, right, bottom = bar.pixel_box(width, height)
        if bottom - top < _THINNEST:
            return None
        scale = (bottom - top) / HEIGHT
        slack = math.ceil(bar.slack / (bar.box[3] - bar.box[1]) * HEIGHT) + 2
        length = (right - left) / scale
        columns = round(length * (1 + STRETCH)) + 2 * slack + HEIGHT
        rows = HEIGHT + 2 * (slack + RIM)
        x, y = left - slack * scale, top - (slack + RIM) * scale

        is_mirrored = bar.grows == "left"
        if is_mirrored:
            x = right + (slack - columns) * scale

        # Slicing first spares OpenCV from copying the whole of an image that is not contiguous.
        x0, y0 = max(0, int(x) - 1), max(0, int(y) - 1)
        near = image[y0 : int(y + rows * scale) + 2, x0 : int(x + columns * scale) + 2]
        centring = (scale - 1) / 2
        to_near = np.array([[scale, 0, x - x0 + centring], [0, scale, y - y0 + centring]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpAffine(near, to_near, (columns, rows), flags=flags)
        if pixels.shape[2] == 4:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
        return cls(
            cv2.flip(pixels, 1) if is_mirrored else pixels,
            slack,
            length,
            (x, y),
            scale,
            is_mirrored,
        )

    def line(self, top: int, bottom: int) -> Array:
        """The mean colour of each column, over these rows."""
        return cv2.reduce(self.pixels[top:bottom], 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F).squeeze(0)

    def in_window(self, left: float, top: int, right: float) -> Box:
        """The window's pixels under a bar of the patch."""
        x, y = self.origin
        if self.is_mirrored:
            left, right = self.pixels.shape[1] - right, self.pixels.shape[1] - left
        return (
            round(x + left * self.scale),
            round(y + top * self.scale),
            round(x + right * self.scale),
            round(y + (top + HEIGHT) * self.scale),
        )
