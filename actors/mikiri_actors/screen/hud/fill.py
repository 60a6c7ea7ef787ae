"""Finding the coloured part of a bar."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mikiri_actors.screen.hud.colour import Palette, distance, tint_share, whiteness
from mikiri_actors.screen.hud.patch import HEIGHT, RIM, Array, Patch

_CANDIDATES = 3  # bands that are tried
_MIN_CONTRAST = 20  # between a fill and what lies above and below it
_TOLERANCE = 0.22  # how far a fill strays from its own colour, relative to that colour's norm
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
    clarity = contrast.sum(axis=1)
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
    rows = len(pixels) - HEIGHT - 2 * RIM + 1
    singles, pairs = cv2.blur(pixels, (3, 1)), cv2.blur(pixels, (3, 2), anchor=(1, 0))
    upper, middle, lower = (pairs[RIM + k :][:rows] for k in (1, 3, 5))

    def gap(a: Array, b: Array) -> Array:
        return cv2.transform(cv2.absdiff(a, b), np.full((1, 3), 0.6)).astype(np.float32)

    def edge(inside: Array, *offsets: int) -> Array:
        # Row by row, since a light rail and its dark shadow can average out to the fill's colour.
        return np.maximum(*(gap(inside, singles[RIM + k :][:rows]) for k in offsets))

    top, bottom = edge(upper, -2, -1), edge(lower, HEIGHT, HEIGHT + 1)
    # A fill's lower part may be shaded, so it counts for less.
    unevenness = np.maximum(gap(upper, middle), gap(lower, middle) / 2)
    band = (np.minimum(top, bottom) - unevenness / 2 >= _MIN_CONTRAST) & palette.holds(middle)
    # Among bands the evenest fits best, since a row too high or low takes in a neighbour.
    contrast: Array = band * np.sqrt(top * bottom) / (1 + (unevenness / _MIN_CONTRAST) ** 2)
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

    # The best run around the seed, in which a cap or an ornament counts heavily against going on.
    votes = np.where(alike, 1, np.where(strangeness < 2 * _TOLERANCE, -1, -4))
    gain = np.concatenate([[0], np.cumsum(votes)])
    seed = int(seeds[middle])
    left, right = int(gain[: seed + 1].argmin()), seed + int(gain[seed:].argmax())
    if left == right or np.minimum(above, below)[left:right].mean() < _MIN_CONTRAST:
        return None
    if not palette.holds(np.median(line[left:right], axis=0)):
        return None
    # Scenery fades out, where a bar starts abruptly.
    if np.ptp(strangeness[max(0, left - HEIGHT) : left + HEIGHT]) < _TOLERANCE:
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
    columns = beyond[: reach + 1]
    like_track = distance(columns, track) <= distance(colour, track) / 2
    # Near the end of the track, that sample is scenery. Darkness then stops the tip.
    return int((like_track | (columns.max(axis=1) < colour.max() / 2)).argmax())


def pale_end(beyond: Array, colour: Array) -> int:
    """How many of the columns beyond a fill are its fade into a bright tick."""
    white = whiteness(beyond[: LONGEST_FADE + 3])
    drops = np.flatnonzero(white[:-3] - white[3:] >= 2 * _MIN_CONTRAST)
    tick = int(white[: drops[0] + 3].argmax()) if drops.size else 0
    if tick == 0:
        return 0
    # A grey trail is as pale as a fade, but keeps none of the fill's tint.
    paler = white[:tick].min() > whiteness(colour)
    tinted = tint_share(beyond[:tick].mean(axis=0), colour) > 0.2
    return tick + 1 if paler and tinted else 0
