"""From a picture to fractions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mikiri_actors.game.hud import track
from mikiri_actors.game.hud.bar import Bar
from mikiri_actors.game.hud.colour import Palette
from mikiri_actors.game.hud.fill import Fill, find_fill
from mikiri_actors.game.hud.patch import HEIGHT, STRETCH, Box, Image, Patch


@dataclass(frozen=True)
class Reading:
    """A bar that was found. Boxes are left, top, right and bottom, in the image's pixels."""

    fraction: float
    track: Box
    fill: Box


class HudReader:
    """Reads bars from single frames. It keeps nothing from one frame to the next."""

    def __init__(self, bars: Mapping[str, Bar]) -> None:
        self.bars = dict(bars)
        self._palettes = {name: Palette(bar.colours) for name, bar in bars.items()}

    def read(self, image: Image) -> dict[str, float | None]:
        """How full each bar is in a BGR or BGRA picture of the client area; None if unknown."""
        return {name: found and found.fraction for name, found in self.find(image).items()}

    def find(self, image: Image) -> dict[str, Reading | None]:
        """Like `read`, with the place where each bar was found."""
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] not in (3, 4):
            raise ValueError(f"expected uint8 H x W x 3 or 4, not {image.dtype} {image.shape}")
        return {name: _find(image, bar, self._palettes[name]) for name, bar in self.bars.items()}


def _find(image: Image, bar: Bar, palette: Palette) -> Reading | None:
    patch = Patch.cut(image, bar)
    fill = find_fill(patch, palette, centred=bar.grows == "centre")
    if fill and (reading := _measure(patch, bar, fill)):
        return reading
    if bar.marker == "caps" and (start := track.start_by_cap(patch)):
        return _measure(patch, bar, Fill(start[0], start[1], start[1]))
    return None


def _measure(patch: Patch, bar: Bar, fill: Fill) -> Reading | None:
    filled = fill.right - fill.left
    left = fill.left if bar.grows == "right" else (fill.left + fill.right - patch.length) / 2
    nearest = fill.left + round(patch.length * bar.shortest * (1 - STRETCH))
    farthest = fill.left + round(patch.length * (1 + STRETCH)) + 2
    if fill.right > farthest:
        return None
    right: float | None = None
    if bar.marker == "caps":
        right = track.end_by_cap(patch, fill.top, max(nearest, fill.right - 3), farthest)
    elif bar.marker == "rail":
        right = track.end_by_rail(patch, fill.top, fill.left, nearest)
    if right is None:
        if bar.shortest < 1 or filled < (HEIGHT if bar.marker == "none" else 4 * HEIGHT):
            return None
        right = left + patch.length
    return Reading(
        float(min(1.0, filled / (right - left))),
        patch.in_window(left, fill.top, right),
        patch.in_window(fill.left, fill.top, fill.right),
    )
