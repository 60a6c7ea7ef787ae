"""Finding a bar that has too little fill to be found by.

A false zero would read as a death, so every doubt here ends in None.
"""

import numpy as np

from mikiri_actors.screen.hud import track
from mikiri_actors.screen.hud.bar import Bar
from mikiri_actors.screen.hud.colour import Palette
from mikiri_actors.screen.hud.fill import Fill, pale_end
from mikiri_actors.screen.hud.patch import HEIGHT, Patch

_BLURRED_CAP = 2  # columns at the start of a track that its cap may lighten


def find_empty(patch: Patch, bar: Bar, palette: Palette) -> tuple[Fill, int] | None:
    """A sliver of fill, perhaps of no width, and the end of its dark track."""
    start = track.find_start(patch, bar)
    if not start or not (end := track.find_end(patch, bar, start)):
        return None
    top, left = start.top, start.left
    line = patch.line(top + 2, top + HEIGHT - 2)[left:end]
    scenery = track.scenery_beside(patch, top)[:, left:end]
    light, colour = line.max(axis=1), palette.colours[0]

    dark = light < 0.7 * np.maximum(colour.max(), scenery.max(axis=0))
    empty = dark & palette.is_unlike(line)
    width = pale_end(line, colour) or int(empty[:HEIGHT].argmax())
    rest = empty[width + _BLURRED_CAP : -HEIGHT]
    if rest.size == 0 or not rest[:HEIGHT].all() or rest.mean() < 0.9:
        return None

    # Two twigs with darkness between them have passed so far. A track also differs in one way from
    # both its sides, or else has bold caps at just the right distance.
    steps = np.median(light - scenery, axis=1)
    stands_out = steps.min() >= track.FAINTEST or steps.max() <= -track.FAINTEST
    if not stands_out and not (
        bar.shortest == 1 and all(track.has_cap(patch, top, x, bold=True) for x in (left, end))
    ):
        return None
    return Fill(top, left, left + (width if width > _BLURRED_CAP else 0)), end
