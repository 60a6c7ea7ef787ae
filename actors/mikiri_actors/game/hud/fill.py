"""Finding the coloured part of a bar."""

from dataclasses import dataclass

import cv2
import numpy as np

from mikiri_actors.game.hud.colour import Palette, distance, tint, whiteness
from mikiri_actors.game.hud.patch import HEIGHT, RIM, Array, Patch

_MIN_CONTRAST = 20  # between a fill and what lies above and below it
_TOLERANCE = 0.22  # how far a fill strays from its own colour, relative to that colour's norm
_LONGEST_FADE = 3 * HEIGHT


@dataclass(frozen=True)
class Fill:
    top: int
    left: int
    right: int


def find_fill(patch: Patch, palette: Palette, centred: bool) -> Fill | None:
    """The stretch of one flat colour that starts (or is centred) near where the bar should."""
    anchor = patch.slack + (round(patch.length / 2) if centred else 0)
    first = max(0, anchor - patch.slack - (HEIGHT if centred else 0))
    last = anchor + patch.slack + (1 if centred else 4) * HEIGHT
    contrast, colours = _bands(patch.pixels[:, first:last], palette)
    row = int(contrast.sum(axis=1).argmax())
    if contrast[row].max() < _MIN_CONTRAST:
        return None

    # The palette is loose. The colour seen in this frame tells the fill from a trail or a glow.
    seen = np.flatnonzero(contrast[row] > contrast[row].max() / 2)
    seed = seen[len(seen) // 2]
    top = row + RIM
    line = patch.line(top + 3, top + 5) if centred else patch.line(top + 1, top + HEIGHT - 2)
    colour = np.sort(line[first + seen], axis=0)[len(seen) // 2]
    left, right = _run_around(first + seed, line, colour)
    if not centred:
        right = past_pale_end(line, right, colour)

    position = (left + right) / 2 if centred else left
    return Fill(top, left, right) if abs(position - anchor) < patch.slack else None


def _bands(pixels: Array, palette: Palette) -> tuple[Array, Array]:
    """How clearly each place is a band of a fill's colour, as high as the bar.

    Row r is about the bar whose top is r + RIM. Scenery of the same colour has no edge above or
    none below, and so scores nothing.
    """
    pairs = cv2.blur(pixels, (3, 2), anchor=(1, 0))
    rows = len(pixels) - HEIGHT - 2 * RIM + 1

    def at(offset: int) -> Array:
        return pairs[RIM + offset : RIM + offset + rows]

    def gap(a: Array, b: Array) -> Array:
        return cv2.transform(cv2.absdiff(a, b), np.full((1, 3), 0.6)).astype(np.int16)

    above, upper, middle, lower, below = at(-2), at(1), at(3), at(5), at(HEIGHT)
    edges = np.minimum(gap(upper, above), gap(lower, below))
    unevenness = np.maximum(gap(upper, middle), gap(lower, middle))
    return np.maximum(edges - unevenness // 2, 0) * palette.holds(middle), middle


def _run_around(seed: int, line: Array, colour: Array) -> tuple[int, int]:
    """The columns of this colour around the seed, bridging specks and a centre mark."""
    alike = distance(line, colour) < _TOLERANCE * np.linalg.norm(colour)
    gain = np.concatenate([[0], np.cumsum(np.where(alike, 1, -1))])
    return int(gain[: seed + 1].argmin()), seed + int(gain[seed:].argmax())


def past_pale_end(line: Array, end: int, colour: Array) -> int:
    """Where a fill ends if it fades into a bright tick, which counts as filled."""
    white = whiteness(line[end : end + _LONGEST_FADE + 3])
    if len(white) < 4:
        return end
    tick = int(white[:-3].argmax())
    if tick == 0 or white[tick] - white[tick + 3] < 2 * _MIN_CONTRAST:
        return end
    fade = line[end : end + tick]
    paler = white[:tick].min() > whiteness(colour)
    tinted = tint(fade.mean(axis=0)) @ tint(colour) > 0.2 * tint(colour) @ tint(colour)
    return end + tick + 1 if paler and tinted else end
