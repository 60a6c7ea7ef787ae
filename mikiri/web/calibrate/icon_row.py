"""Finds the picture of an icon in a row of them, as that which repeats."""

import cv2
import numpy as np

from mikiri_actors.screen.hud.conditions import Picture
from mikiri_actors.screen.hud.icons import CLEAR
from mikiri_actors.screen.hud.template import LONGEST_SIDE, to_template

_NARROWEST = 8  # pixels from one icon to the next
_PITCH_STEP = 0.25
_ALIKE = 24  # of 255, within which a pixel is the same in every icon
_SOLID = 0.8  # of an icon's pixels must be, or else scenery shows through it


def icon_in(pixels: Picture, count: int) -> str | None:
    """Its template, if the row holds so many of one solid icon at even steps."""
    row = cv2.GaussianBlur(pixels, (3, 3), 0).astype(np.float32)
    edges = cv2.morphologyEx(row, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2)
    pitches = np.arange(_NARROWEST, min(LONGEST_SIDE, row.shape[1] / (count - 0.5)), _PITCH_STEP)
    if count < 2 or not pitches.size:
        return None

    def shifted(image: np.ndarray, pitch: float) -> np.ndarray:
        shifts = np.round(pitch * np.arange(count)).astype(int)
        return np.stack([image[:, shift : shift + image.shape[1] - shifts[-1]] for shift in shifts])

    def best_window(pitch: float) -> tuple[float, float, int]:
        """An edge counts where every icon has it."""
        columns = np.square(shifted(edges, pitch).min(axis=0)).sum(axis=0)
        sums = np.convolve(columns, np.ones(min(int(pitch), len(columns))), "valid")
        weights = columns[(left := int(sums.argmax())) : left + int(pitch)] + 1e-6
        return sums.max(), pitch, left + round(np.average(np.arange(len(weights)), weights=weights))

    _, pitch, centre = max(map(best_window, pitches))
    window = np.s_[:, :, max(0, centre - int(pitch) // 2) : centre + int(pitch) // 2]
    icons, common = shifted(row, pitch)[window], shifted(edges, pitch)[window].min(axis=0)
    if common.max() < 2 * _ALIKE:
        return None
    hull = cv2.convexHull(cv2.findNonZero((common > common.max() / 2).astype(np.uint8)))
    # Its rim is mixed with the scenery.
    is_icon = cv2.erode(
        cv2.fillConvexPoly(np.zeros(common.shape, np.uint8), hull, 1), np.ones((3, 3))
    )
    look = np.median(icons, axis=0)
    is_alike = np.median(np.abs(icons - look), axis=0).max(axis=2) < _ALIKE
    if (
        not is_icon.any()
        or is_alike[is_icon > 0].mean() < _SOLID
        or look[is_icon > 0].std(axis=0).max() < _ALIKE
    ):
        return None
    look[is_icon == 0] = CLEAR
    left, top, width, height = cv2.boundingRect(is_icon)
    return to_template(look[top : top + height, left : left + width].astype(np.uint8))
