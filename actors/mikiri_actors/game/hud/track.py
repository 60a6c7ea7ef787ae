"""Finding the extent of a bar's track, by its caps or its rail."""

import cv2
import numpy as np

from mikiri_actors.game.hud.colour import whiteness
from mikiri_actors.game.hud.patch import HEIGHT, RIM, Array, Patch

_MIN_CAP = 20
_MIN_RAIL = 20


def end_by_cap(patch: Patch, top: int, nearest: int, farthest: int) -> int | None:
    """The column of the first cap in this range."""
    caps = _caps(patch.pixels[top - RIM : top + HEIGHT + RIM])[0, nearest:farthest]
    if caps.size == 0 or caps.max() < _MIN_CAP:
        return None
    return nearest + int((caps >= max(_MIN_CAP, caps.max() / 2)).argmax())


def start_by_cap(patch: Patch) -> tuple[int, int] | None:
    """The top and left of the track behind the clearest cap."""
    caps = _caps(patch.pixels[:, : 2 * patch.slack])
    row, column = divmod(int(caps.argmax()), caps.shape[1])
    return (row + RIM, column + 2) if caps[row, column] >= _MIN_CAP else None


def _caps(pixels: Array) -> Array:
    """How clearly each place is a thin light stroke, taller than the bar whose top is row + RIM."""
    white = whiteness(pixels)
    strokes = cv2.morphologyEx(white, cv2.MORPH_TOPHAT, np.ones((1, 5), np.uint8))
    pairs = cv2.blur(strokes.astype(np.float32), (1, 2), anchor=(0, 0))
    rows = len(pixels) - HEIGHT - 2 * RIM + 1
    above, upper, lower, below = (pairs[RIM + k : RIM + k + rows] for k in (-2, 2, 4, HEIGHT))
    caps: Array = np.minimum(np.minimum(upper, lower), 2 * np.minimum(above, below))
    return caps


def end_by_rail(patch: Patch, top: int, left: int, nearest: int) -> int | None:
    """Where the rail ends, if it runs at least as far as `nearest`."""
    inside = whiteness(patch.line(top + 1, top + 4))[left:]
    rows = whiteness(patch.pixels[top + HEIGHT - 1 : top + HEIGHT + RIM, left:]).astype(np.float32)
    sure = nearest - left
    rail = rows[rows[:, :sure].sum(axis=1).argmax()]
    level = rail[:sure].mean()
    on_rail = (np.abs(rail - level) < 0.3 * level) & (rail - inside > _MIN_RAIL)
    if on_rail[:sure].mean() < 0.6:
        return None
    return left + 1 + int(np.cumsum(np.where(on_rail, 1, -1)).argmax())
