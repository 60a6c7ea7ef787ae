"""Counts icons by their picture, whatever scenery lies around them."""

from collections.abc import Sequence

import cv2
import numpy as np

from mikiri_actors.screen.hud.conditions import Picture
from mikiri_actors.screen.hud.template import from_template

CLEAR = 255, 0, 255  # Pixels of this colour are not the icon's.
_LIKENESS = 0.5  # 1 less the squared difference, as a share of the icon's own variance


def count_icons(pixels: Picture, looks: Sequence[str]) -> int:
    seen, found = cv2.GaussianBlur(pixels.astype(np.float32) / 255, (3, 3), 0), []
    for look in map(from_template, looks):
        if look.shape[0] <= seen.shape[0] and look.shape[1] <= seen.shape[1]:
            is_icon = (look != np.divide(CLEAR, 255)).any(axis=2)
            differences = cv2.matchTemplate(
                seen, look, cv2.TM_SQDIFF, mask=is_icon.astype(np.uint8)
            )
            spread = look[is_icon].var(axis=0).sum() * is_icon.sum()
            likeness = 1 - differences.min(axis=0) / max(spread, 1e-6)
            found += [(likeness[x], x, look.shape[1]) for x in np.flatnonzero(likeness > _LIKENESS)]
    lefts: list[int] = []
    for _, left, width in sorted(found, reverse=True):
        if all(abs(left - other) > 0.7 * width for other in lefts):
            lefts.append(int(left))
    return len(lefts)
