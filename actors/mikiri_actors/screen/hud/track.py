"""Finding the light marks of a bar's track: caps, a rail or a centre tick."""

import math

import cv2
import numpy as np

from mikiri_actors.screen.hud.bar import Bar
from mikiri_actors.screen.hud.colour import whiteness
from mikiri_actors.screen.hud.fill import LONGEST_FADE, Fill
from mikiri_actors.screen.hud.patch import HEIGHT, RIM, STRETCH, Array, Patch

_MIN_CONTRAST = 20  # in whiteness, between a mark and what lies beside it
FAINTEST = 4  # grey levels between an empty track and the scenery
_RAIL_ROWS = slice(HEIGHT - 1, HEIGHT + 3)


def find_end(patch: Patch, bar: Bar, fill: Fill) -> int | None:
    """Where the bar's marker says that the track of this fill ends."""
    shortest, longest = patch.length * bar.shortest * (1 - STRETCH), patch.length * (1 + STRETCH)
    ends = range(fill.left + math.ceil(shortest), fill.left + math.ceil(longest) + 2)
    find = {"caps": _end_by_cap, "rail": _end_by_rail}.get(bar.marker)
    return find(patch, fill, ends) if find else None


def find_start(patch: Patch, bar: Bar) -> Fill | None:
    """A fill of no width, where the bar's marker says that its track starts."""
    find = {"caps": _start_by_cap, "rail": _start_by_rail}.get(bar.marker)
    return find(patch) if find else None


def scenery_beside(patch: Patch, top: int) -> Array:
    """The brightness of each column a little above the bar, and a little below it."""
    rims = top - RIM, top + HEIGHT + RIM - 2
    return np.array([patch.line(row, row + 2).max(axis=1) for row in rims])


def shows_beyond(patch: Patch, fill: Fill, end: int) -> bool:
    """Whether the track from the fill to this end differs from the scenery on both its sides."""
    inside = patch.line(fill.top + 2, fill.top + HEIGHT - 2).max(axis=1)
    steps = np.abs(inside - scenery_beside(patch, fill.top))[:, fill.right : end]
    return steps.size == 0 or bool(np.median(steps, axis=1).min() >= FAINTEST)


def has_cap(patch: Patch, top: int, column: int, *, bold: bool = False) -> bool:
    """Whether a cap sticks out of both sides of the bar, at or just before this column."""
    _, tall = _strokes(patch.pixels[top - RIM : top + HEIGHT + RIM])
    score = tall[0, max(0, column - HEIGHT) : column + 2].max()
    return bool(score >= _MIN_CONTRAST * (3 if bold else 0.5))


def has_tick(patch: Patch, top: int, centre: int) -> bool:
    """Whether a thin light stroke crosses the bar at about this column."""
    white = whiteness(patch.line(top + 1, top + HEIGHT - 1))
    tick = centre - 3 + int(white[centre - 3 : centre + 4].argmax())
    return bool(white[tick] - max(white[tick - 3], white[tick + 3]) >= _MIN_CONTRAST)


def _end_by_cap(patch: Patch, fill: Fill, ends: range) -> int | None:
    """The column of the first clear cap after the fill, among the possible ends."""
    proud, tall = _strokes(patch.pixels[fill.top - RIM : fill.top + HEIGHT + RIM])
    # A short search meets little scenery, so a cap that is lost against a light sky will do.
    caps = _rises(patch, fill.top) if len(ends) < patch.length / 4 else proud[0]
    # The pale end of a fill is a light stroke too, and blur makes it stick out a little.
    caps[: fill.right + 4] = tall[0, : fill.right + 4]
    first = max(ends.start, fill.right - 3)
    caps = caps[first : ends.stop]
    if caps.size == 0 or caps.max() < _MIN_CONTRAST:
        return None
    clear = np.clip(0.6 * caps.max(), _MIN_CONTRAST, 2 * _MIN_CONTRAST)
    return first + int((caps >= clear).argmax())


def _start_by_cap(patch: Patch) -> Fill | None:
    """An empty fill just behind the clearest cap."""
    caps, _ = _strokes(patch.pixels[:, : 2 * patch.slack])
    best, column = divmod(int(caps.argmax()), caps.shape[1])
    if caps[best, column] < _MIN_CONTRAST:
        return None
    # A tall cap fits several rows equally well, and the bar is at its middle.
    rows = np.flatnonzero(caps[:, column] >= caps[best, column] / 2)
    row = round(rows[abs(rows - best) <= HEIGHT].mean())
    # At the edge of the search this may be only the tip of a cap, beside a bar that is not empty.
    inside = abs(row - patch.slack) <= max(1, patch.slack - HEIGHT // 2)
    return Fill(row + RIM, column + 2, column + 2) if inside else None


def _strokes(pixels: Array) -> tuple[Array, Array]:
    """Scores for thin light strokes over the bar whose top is row + RIM.

    The first is for a stroke that sticks out of the bar, and the second for one that sticks well
    out on both sides. A cap dims towards its tips, so the tips are weighted up.
    """
    ridges = cv2.morphologyEx(whiteness(pixels), cv2.MORPH_TOPHAT, np.ones((1, 5), np.uint8))
    pairs = cv2.blur(ridges.astype(np.float32), (1, 2), anchor=(0, 0))

    def at(offset: int) -> Array:
        return pairs[RIM + offset :][: len(pixels) - HEIGHT - 2 * RIM + 1]

    across = (at(2) + at(4)) / 2
    proud = np.minimum(across, 2 * (at(-2) + at(HEIGHT)))
    return proud, np.minimum(across, 3 * np.minimum(at(-3), at(HEIGHT + 1)))


def _rises(patch: Patch, top: int) -> Array:
    """How much lighter each column is than a dark one just before it."""
    white = whiteness(patch.line(top + 2, top + HEIGHT - 2))
    before = np.concatenate([white[:2], white[:-2]])
    return np.where(white > 1.4 * before, white - before, 0)


def _end_by_rail(patch: Patch, fill: Fill, ends: range) -> int | None:
    """Where the rail under the fill ends, if that is among the possible ends."""
    rows = patch.pixels[fill.top : fill.top + HEIGHT + RIM, fill.left :]
    white = whiteness(rows).astype(np.float32)
    inside, rails, scenery = white[1:4].mean(axis=0), white[_RAIL_ROWS], white[-1]
    lighter_than_both = rails - np.maximum(inside, scenery) > _MIN_CONTRAST
    # Over light scenery a rail is no ridge, but it keeps its brightness and stands out of it.
    grey = cv2.cvtColor(rows[_RAIL_ROWS], cv2.COLOR_BGR2GRAY)
    levels = grey[:, : ends.start - fill.left].mean(axis=1, keepdims=True)
    steady = np.abs(grey - levels) < 0.25 * levels
    stands_out = rails - inside + np.abs(rails - scenery) > 2 * _MIN_CONTRAST
    votes = np.cumsum(np.where(lighter_than_both | steady & stands_out, 1, -1), axis=1)
    row, column = divmod(int(votes.argmax()), votes.shape[1])
    end = fill.left + column + 1
    # A pale end can hide the last of the rail.
    if votes[row, column] < column / 2 or end not in ends or end < fill.right - LONGEST_FADE:
        return None
    return max(end, fill.right)


def _start_by_rail(patch: Patch) -> Fill | None:
    """An empty fill above a light line.

    Bars with rails come in stacks, and empty ones look alike, so this looks no farther than half a
    bar from the box.
    """
    reach, left = min(HEIGHT // 2, patch.slack), patch.slack
    first = patch.slack + RIM + HEIGHT - reach
    white = whiteness(patch.pixels[first - 2 : first + 2 * reach + 1, left : left + 6 * HEIGHT])
    rises = np.diff(white.mean(axis=1))
    row = int((rises[:-1] + rises[1:]).argmax())
    if rises[row] + rises[row + 1] < _MIN_CONTRAST:
        return None
    return Fill(first + row - HEIGHT, left, left)
