"""From a picture to fractions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mikiri_actors.screen.hud import track
from mikiri_actors.screen.hud.bar import Bar
from mikiri_actors.screen.hud.colour import GreyPalette, Palette
from mikiri_actors.screen.hud.empty import find_empty
from mikiri_actors.screen.hud.fill import Fill, find_fills
from mikiri_actors.screen.hud.framed import find_framed
from mikiri_actors.screen.hud.patch import HEIGHT, STRETCH, Box, Image, Patch

_SURE_WIDTH = 6 * HEIGHT  # of a fill that is taken for a bar even where scenery hides its marker


@dataclass(frozen=True)
class Reading:
    """A bar that was found. Boxes are left, top, right and bottom, in the image's pixels."""

    fraction: float
    track: Box
    fill: Box


class HudReader:
    """Reads bars from single frames. It keeps nothing from one frame to the next."""

    def __init__(self, bars: Mapping[str, Bar], in_grey: bool = False) -> None:
        """`in_grey` is for screenshots that have lost their colours."""
        self.in_grey = in_grey
        self.bars = dict(bars)
        self._palettes = {name: Palette(bar.colours) for name, bar in bars.items()}

    def read(self, image: Image) -> dict[str, float | None]:
        """How full each bar is in a BGR or BGRA picture of the client area; None if unknown."""
        return {name: found.fraction if found else None for name, found in self.find(image).items()}

    def find(self, image: Image) -> dict[str, Reading | None]:
        """Like `read`, with the place where each bar was found."""
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] not in (3, 4):
            raise ValueError(f"expected uint8 H x W x 3 or 4, not {image.dtype} {image.shape}")
        find = _find_in_grey if self.in_grey else _find
        return {name: find(image, bar, self._palettes[name]) for name, bar in self.bars.items()}


def _find_in_grey(image: Image, bar: Bar, palette: Palette) -> Reading | None:
    if not palette.is_coloured:
        return _find(image, bar, palette)
    # Only its colour tells a bar with no marker from scenery, and one with a rail from the next.
    return _find(image, bar, GreyPalette(palette)) if bar.marker in ("caps", "tick") else None


def _find(image: Image, bar: Bar, palette: Palette) -> Reading | None:
    patch = Patch.cut(image, bar)
    if patch is None:
        return None
    if bar.marker == "frame":
        found = find_framed(patch, bar, palette)
        return _reading(patch, found[0], found[0].left, found[1]) if found else None
    doubtful = []
    for fill in find_fills(patch, palette, centred=bar.grows == "centre"):
        if span := _track_around(patch, bar, fill):
            return _reading(patch, fill, *span)
        doubtful.append(fill)
    if empty := find_empty(patch, bar, palette):
        sliver, end = empty
        # The pale end of a fill can pass for the cap at the start of an empty track.
        if all(abs(fill.top - sliver.top) >= HEIGHT for fill in doubtful):
            return _reading(patch, sliver, sliver.left, end)
    return None


def _track_around(patch: Patch, bar: Bar, fill: Fill) -> tuple[float, float] | None:
    """The left and right of the track that holds this fill; None if it is only scenery."""
    width = fill.right - fill.left
    if width > patch.length * (1 + STRETCH) + HEIGHT:
        return None
    if bar.grows == "centre":
        centre = (fill.left + fill.right) // 2
        real = width >= HEIGHT and (bar.marker == "none" or track.has_tick(patch, fill.top, centre))
        return (centre - patch.length / 2, centre + patch.length / 2) if real else None

    by_box = fill.left, fill.left + patch.length
    if bar.marker == "none":
        return by_box if width >= HEIGHT // 2 else None
    end = track.find_end(patch, bar, fill)
    if end is None:
        return by_box if width >= _SURE_WIDTH and bar.shortest == 1 else None
    # A blob of colour and one light stroke can be scenery, so a short fill needs a second sign.
    sure = (
        width >= _SURE_WIDTH
        or bar.marker == "rail"
        or track.has_cap(patch, fill.top, fill.left)
        or (bar.shortest == 1 and track.shows_beyond(patch, fill, end))
    )
    return (fill.left, end) if sure else None


def _reading(patch: Patch, fill: Fill, left: float, right: float) -> Reading:
    return Reading(
        fraction=min(1.0, (fill.right - fill.left) / (right - left)),
        track=patch.in_window(left, fill.top, right),
        fill=patch.in_window(fill.left, fill.top, fill.right),
    )
