"""Finding the light marks of a bar's track: caps, a rail or a centre tick."""

import cv2
import numpy as np

from mikiri_actors.game.hud.colour import whiteness
from mikiri_actors.game.hud.patch import HEIGHT, RIM, Array, Patch

_MIN_CONTRAST = 20  # in whiteness, between a mark and what lies beside it


def end_by_cap(patch: Patch, top: int, nearest: int, farthest: int) -> int | None:
    """The column of the first clear cap in this range."""
    caps = _caps(patch.pixels[top - RIM : top + HEIGHT + RIM])[0, nearest:farthest]
    if caps.size == 0 or caps.max() < _MIN_CONTRAST:
        return None
    return nearest + int((caps >= max(_MIN_CONTRAST, 0.6 * caps.max())).argmax())


def start_by_cap(patch: Patch) -> tuple[int, int] | None:
    """The top and left of the track behind the clearest cap."""
    caps = _caps(patch.pixels[:, : 2 * patch.slack])
    row, column = divmod(int(caps.argmax()), caps.shape[1])
    return (row + RIM, column + 2) if caps[row, column] >= _MIN_CONTRAST else None


def _caps(pixels: Array) -> Array:
    """How clearly each place is a thin light stroke, taller than the bar whose top is row + RIM."""
    strokes = cv2.morphologyEx(whiteness(pixels), cv2.MORPH_TOPHAT, np.ones((1, 5), np.uint8))
    pairs = cv2.blur(strokes.astype(np.float32), (1, 2), anchor=(0, 0))
    rows = len(pixels) - HEIGHT - 2 * RIM + 1
    above, upper, lower, below = (pairs[RIM + k :][:rows] for k in (-3, 2, 4, HEIGHT + 1))
    # A cap dims towards its tips.
    caps: Array = np.minimum(np.minimum(upper, lower), 3 * np.minimum(above, below))
    return caps


def end_by_rail(patch: Patch, top: int, left: int, nearest: int) -> int | None:
    """Where the rail ends, if it runs at least as far as `nearest`."""
    inside = whiteness(patch.line(top + 1, top + 4))[left:]
    rows = whiteness(patch.pixels[top + HEIGHT - 1 : top + HEIGHT + 3, left:]).astype(np.float32)
    sure = nearest - left
    rail = rows[rows[:, :sure].sum(axis=1).argmax()]
    level = rail[:sure].mean()
    on_rail = (np.abs(rail - level) < 0.3 * level) & (rail - inside > _MIN_CONTRAST)
    if on_rail[:sure].mean() < 0.6:
        return None
    return left + 1 + int(np.cumsum(np.where(on_rail, 1, -1)).argmax())


def start_by_rail(patch: Patch) -> tuple[int, int] | None:
    """The top and left of the track above a thin light line.

    Bars with rails come in stacks, and empty ones look alike, so this looks no farther than half a
    bar from the box.
    """
    reach, left = min(HEIGHT // 2, patch.slack), patch.slack
    first = patch.slack + RIM + HEIGHT - reach
    white = whiteness(patch.pixels[first - 2 : first + 2 * reach + 3, left : left + 6 * HEIGHT])
    white = white.astype(np.int16)
    ridges = np.median(white[2:-2] - np.maximum(white[:-4], white[4:]), axis=1)
    row = int(ridges.argmax())
    return (first + row - HEIGHT, left) if ridges[row] >= _MIN_CONTRAST else None


def has_tick(patch: Patch, top: int, centre: int) -> bool:
    """Whether a thin light stroke crosses the bar at about this column."""
    white = whiteness(patch.line(top + 1, top + HEIGHT - 1))
    tick = centre - 3 + int(white[centre - 3 : centre + 4].argmax())
    return bool(white[tick] - max(white[tick - 3], white[tick + 3]) >= 2 * _MIN_CONTRAST)
