"""Finding the coloured part of a bar."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mikiri_actors.game.hud.colour import Palette, distance, tint, whiteness
from mikiri_actors.game.hud.patch import HEIGHT, RIM, Array, Patch

_CANDIDATES = 3
_MIN_CONTRAST = 20  # between a fill and what lies above and below it
_TOLERANCE = 0.22  # how far a fill strays from its own colour, relative to that colour's norm
_FAINTEST_TRACK = 4
_TICK = np.ones((1, HEIGHT - 1), np.uint8)
LONGEST_FADE = 3 * HEIGHT


@dataclass(frozen=True)
class Fill:
    """A place in a patch. `right` is exclusive."""

    top: int
    left: int
    right: int


def find_fills(patch: Patch, palette: Palette, centred: bool) -> Iterator[Fill]:
    """Bands of one flat colour that start, or are centred, near the bar's place; clearest first."""
    anchor = patch.slack + (round(patch.length / 2) if centred else 0)
    first = max(0, anchor - patch.slack - (HEIGHT if centred else 0))
    last = anchor + patch.slack + (1 if centred else 4) * HEIGHT
    contrast = _band_contrast(patch.pixels[:, first:last], palette)
    clarity = np.where(contrast >= _MIN_CONTRAST, contrast, 0).sum(axis=1)
    for _ in range(_CANDIDATES):
        row = int(clarity.argmax())
        if clarity[row] == 0:
            return
        clarity[max(0, row - HEIGHT // 2) : row + HEIGHT // 2 + 1] = 0
        seeds = first + np.flatnonzero(contrast[row] > contrast[row].max() / 3)
        fill = _grow(patch, palette, row + RIM, seeds, centred)
        if fill is None:
            continue
        position = (fill.left + fill.right) / 2 if centred else fill.left
        if abs(position - anchor) < patch.slack:
            yield fill


def _band_contrast(pixels: Array, palette: Palette) -> Array:
    """How clearly each place is a band of a fill's colour, as high as the bar.

    Row r is about the bar whose top is r + RIM. Scenery of the same colour lacks an edge above or
    an edge below, and so scores nothing.
    """
    pairs = cv2.blur(pixels, (3, 2), anchor=(1, 0))
    rows = len(pixels) - HEIGHT - 2 * RIM + 1
    above, upper, middle, lower, below = (pairs[RIM + k :][:rows] for k in (-2, 1, 3, 5, HEIGHT))

    def gap(a: Array, b: Array) -> Array:
        return cv2.transform(cv2.absdiff(a, b), np.full((1, 3), 0.6)).astype(np.int16)

    edges = np.minimum(gap(upper, above), gap(lower, below))
    unevenness = np.maximum(gap(upper, middle), gap(lower, middle))
    contrast: Array = np.maximum(edges - unevenness // 2, 0) * palette.holds(middle)
    return contrast


def _grow(patch: Patch, palette: Palette, top: int, seeds: Array, centred: bool) -> Fill | None:
    """Follows a band both ways from some of its columns, bridging specks and a centre tick."""
    line = patch.line(top + 2, top + HEIGHT - 2)
    # The palette is loose. The colour seen in this very frame tells a fill from a trail or a glow.
    middle = len(seeds) // 2
    colour = np.sort(line[seeds], axis=0)[middle]
    strangeness = distance(line, colour) / max(1.0, float(np.linalg.norm(colour)))
    above = distance(line, patch.line(top - 2, top))
    below = distance(line, patch.line(top + HEIGHT, top + HEIGHT + 2))
    alike = (strangeness < _TOLERANCE) & (above + below > 2 * _MIN_CONTRAST)
    if centred:
        alike = cv2.morphologyEx(alike.astype(np.uint8)[None], cv2.MORPH_CLOSE, _TICK)[0]

    votes = np.where(alike, 1, np.where(strangeness < 2 * _TOLERANCE, -1, -4))
    gain = np.concatenate([[0], np.cumsum(votes)])
    seed = int(seeds[middle])
    left, right = int(gain[: seed + 1].argmin()), seed + int(gain[seed:].argmax())
    if left == right or np.minimum(above, below)[left:right].mean() < _MIN_CONTRAST:
        return None
    if not palette.holds(np.median(line[left:right], axis=0)):
        return None
    # Scenery fades out, where a bar starts abruptly.
    if strangeness[max(0, left - HEIGHT) : left + 1].max() < 1.5 * _TOLERANCE:
        return None
    if centred:
        axis = patch.line(top + HEIGHT // 2 - 1, top + HEIGHT // 2 + 1)
        return Fill(
            top, left - _point(axis[:left][::-1], colour), right + _point(axis[right:], colour)
        )
    return Fill(top, left, right + pale_end(line[right:], colour))


def _point(beyond: Array, colour: Array) -> int:
    """How many of the columns beyond a fill are its pointed tip, which stands out of the track."""
    reach = 2 * HEIGHT
    if len(beyond) <= reach:
        return 0
    track = beyond[reach]
    return int((distance(beyond[: reach + 1], track) <= distance(colour, track) / 2).argmax())


def pale_end(beyond: Array, colour: Array) -> int:
    """How many of the columns beyond a fill are its fade into a bright tick."""
    white = whiteness(beyond[: LONGEST_FADE + 3])
    drops = np.flatnonzero(white[:-3] - white[3:] >= 2 * _MIN_CONTRAST)
    tick = int(white[: drops[0] + 3].argmax()) if drops.size else 0
    if tick == 0:
        return 0
    # A grey trail is as pale as a fade, but keeps none of the fill's tint.
    paler = white[:tick].min() > whiteness(colour)
    tinted = tint(beyond[:tick].mean(axis=0)) @ tint(colour) > 0.2 * tint(colour) @ tint(colour)
    return tick + 1 if paler and tinted else 0


def find_remnant(patch: Patch, palette: Palette, start: Fill, right: int) -> Fill | None:
    """The sliver of fill, perhaps of no width, in a track that is otherwise dark and empty."""
    top, left = start.top, start.left
    line = patch.line(top + 2, top + HEIGHT - 2)[left:right]
    above = patch.line(top - RIM, top - RIM + 2)[left:right].max(axis=1)
    below = patch.line(top + HEIGHT + RIM - 2, top + HEIGHT + RIM)[left:right].max(axis=1)
    light = line.max(axis=1)
    # Dark scenery is not a track: a track is darker than both its sides, or lighter than both.
    steps = np.median([light - above, light - below], axis=1)
    if steps.min() < _FAINTEST_TRACK and steps.max() > -_FAINTEST_TRACK:
        return None
    colour = palette.colours[0]
    dark = light < 0.7 * np.maximum(colour.max(), np.maximum(above, below))
    empty = dark & (tint(line) @ tint(colour) <= 0.6 * tint(colour) @ tint(colour))
    width = pale_end(line, colour)
    if width == 0:
        width = int(empty[:HEIGHT].argmax())
    rest = empty[width + 2 : -HEIGHT]
    if rest.size == 0 or not rest[:HEIGHT].all() or rest.mean() < 0.9:
        return None
    return Fill(top, left, left + (width if width > 2 else 0))
