"""From a picture to fractions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mikiri_actors.game.hud import track
from mikiri_actors.game.hud.bar import Bar
from mikiri_actors.game.hud.colour import Palette
from mikiri_actors.game.hud.fill import Fill, find_fills, find_remnant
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
    doubtful = []
    for fill in find_fills(patch, palette, centred=bar.grows == "centre"):
        if span := _track_around(patch, bar, fill):
            return _reading(patch, fill, *span)
        doubtful.append(fill)
    return _find_empty(patch, bar, palette, doubtful)


def _track_around(patch: Patch, bar: Bar, fill: Fill) -> tuple[float, float] | None:
    """The left and right of the track that holds this fill; None if it is only scenery."""
    width = fill.right - fill.left
    if width > patch.length * (1 + STRETCH) + HEIGHT:
        return None
    if bar.grows == "centre":
        centre = (fill.left + fill.right) / 2
        if width < HEIGHT or (
            bar.marker == "tick" and not track.has_tick(patch, fill.top, int(centre))
        ):
            return None
        return centre - patch.length / 2, centre + patch.length / 2
    if end := _marked_end(patch, bar, fill):
        return fill.left, end
    # Scenery can hide a marker. A long fill is proof enough of a bar whose length is known.
    if bar.shortest == 1 and width >= (HEIGHT // 2 if bar.marker == "none" else 6 * HEIGHT):
        return fill.left, fill.left + patch.length
    return None


def _find_empty(patch: Patch, bar: Bar, palette: Palette, doubtful: list[Fill]) -> Reading | None:
    """A bar with too little fill to be found by. Both ends of its track must be marked."""
    find_start = {"caps": track.start_by_cap, "rail": track.start_by_rail}.get(bar.marker)
    if not find_start or not (start := find_start(patch)):
        return None
    if any(abs(fill.top - start.top) < HEIGHT for fill in doubtful):
        return None
    end = _marked_end(patch, bar, start)
    if not end or not (fill := find_remnant(patch, palette, start, end)):
        return None
    return _reading(patch, fill, fill.left, end)


def _marked_end(patch: Patch, bar: Bar, fill: Fill) -> int | None:
    shortest, longest = patch.length * bar.shortest * (1 - STRETCH), patch.length * (1 + STRETCH)
    ends = range(fill.left + math.ceil(shortest), fill.left + math.ceil(longest) + 2)
    if bar.marker == "caps":
        return track.end_by_cap(patch, fill, ends)
    if bar.marker == "rail":
        return track.end_by_rail(patch, fill, ends)
    return None


def _reading(patch: Patch, fill: Fill, left: float, right: float) -> Reading:
    return Reading(
        fraction=min(1.0, (fill.right - fill.left) / (right - left)),
        track=patch.in_window(left, fill.top, right),
        fill=patch.in_window(fill.left, fill.top, fill.right),
    )
