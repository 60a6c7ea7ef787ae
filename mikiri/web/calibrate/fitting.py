"""From a rough drag to an exact bar, or to a condition that knows a screen."""

import math
from typing import Any

import numpy as np

from mikiri_actors.screen.hud import Bar, HudReader, track
from mikiri_actors.screen.hud.colour import Palette, distance
from mikiri_actors.screen.hud.conditions import Box, Picture, crop, shrunk
from mikiri_actors.screen.hud.fill import find_fills
from mikiri_actors.screen.hud.numbers import to_hex
from mikiri_actors.screen.hud.patch import Patch
from mikiri_actors.screen.hud.template import to_template
from mikiri_core.errors import MikiriError

_ALIKE = 0.25  # how far a fill strays from its colour, relative to that colour's norm
_STAMP_PIXELS, _STAMP_SIDE = 400, 64
_PLAIN = 4  # grey levels of spread, under which a box is one colour
_NO_BAR = "No bar was found there. Drag closely over its whole length, while it is well filled."


def fit_bar(
    picture: Picture, box: Box, known: dict[str, Any] | None, centred: bool = False
) -> dict[str, Any]:
    """A `[bars.NAME]` table. A known bar keeps all but its place, while it can still be read."""
    if known and known.get("grows") == "left":
        mirrored = known | {"grows": "right", "box": _mirrored(known["box"])}
        found = fit_bar(picture[:, ::-1].copy(), _mirrored(box), mirrored)
        return found | {"grows": "left", "box": list(_mirrored(found["box"]))}
    table = known or {"grows": "centre" if centred else "right", "slack": 0.01, "aspect": "window"}
    centred = table.get("grows") == "centre"
    height, width = picture.shape[:2]
    left, top, right, bottom = (round(side) for side in np.multiply(box, [width, height] * 2))
    if not 3 <= bottom - top < right - left:
        raise MikiriError("A bar must be level, and at least 3 pixels high.")
    colour, fill = _fill_in(picture[top:bottom, left:right, :3].astype(np.float32), centred)
    place = [left + fill[0], top + fill[1], left + fill[2], top + fill[3]]
    if centred:
        half = (right - left) / 2
        middle = (place[0] + place[2]) / 2
        place[0], place[2] = round(middle - half), round(middle + half)
    elif right - place[2] > max(fill[0], (bottom - top) / 2) + 0.01 * (right - left):
        place[2] = right - min(fill[0], fill[1])  # The bar is not full, so the drag gives its end.

    like = Bar(**{"box": (0, 0, 1, 0.1), "colours": [colour]} | table)
    table = table | {"box": _fractions(place, like, width, height)}
    if like.shortest < 1:  # This track grows, and the box is for its longest.
        longest = table["box"][0] + like.box[2] - like.box[0]
        table["box"][2] = round(min(1, max(table["box"][2], longest)), 4)
    colours = [*table.get("colours", [])]
    choices = [table] if known else _with_markers(picture, table | {"colours": [colour]})
    choices += [table | {"colours": [*colours, colour]}]
    for choice in choices:
        if HudReader({"bar": Bar(**choice)}).read(picture)["bar"] is not None:
            return choice
    raise MikiriError(_NO_BAR)


def _mirrored(box: Box) -> Box:
    return round(1 - box[2], 4), box[1], round(1 - box[0], 4), box[3]


def mark(picture: Picture, box: Box) -> dict[str, Any]:
    """A condition that holds on screens that look like this one in the box."""
    pixels = crop(picture, box)
    height, width = pixels.shape[:2]
    scale = min(1, math.sqrt(_STAMP_PIXELS / (width * height)), _STAMP_SIDE / max(width, height))
    small = shrunk(pixels, max(1, round(width * scale)), max(1, round(height * scale)))
    if small.std(axis=(0, 1)).max() < _PLAIN:
        return {"box": box, "colour": to_hex(np.median(small, axis=(0, 1)))}
    return {"box": box, "picture": to_template(small)}


def _fill_in(pixels: np.ndarray, centred: bool) -> tuple[str, tuple[int, int, int, int]]:
    """The colour of the fill near where it starts, and the box of that colour's band."""
    height, width = pixels.shape[:2]
    # Past the border and the cap, or beside the centre's tick.
    first = width // 2 + height // 2 if centred else min(height, width // 8)
    columns = slice(first, min(width, first + max(height, width // 12)))
    rows = np.median(pixels[:, columns], axis=1)
    core = np.arange(height // 4, height - height // 4)
    # The fill is the most vivid of the middle rows, or in grey the nearest to the middle.
    vivid = np.ptp(rows[core], axis=1)
    core = core[vivid >= 0.7 * vivid.max()]
    row = int(core[len(core) // 2])
    limit = _ALIKE * max(60, float(np.linalg.norm(rows[row])))
    top, bottom = _run(distance(rows, rows[row]) < 1.5 * limit, row)
    line = np.median(pixels[top:bottom], axis=0)
    colour = np.median(line[columns], axis=0)
    alike = distance(line, colour) < limit
    if not alike[columns].any() or bottom - top < 3:
        raise MikiriError(_NO_BAR)
    if centred:
        left, right = np.flatnonzero(alike)[[0, -1]] + [0, 1]
    else:
        left, right = _run(alike, first + int(alike[columns].argmax()))
    return to_hex(colour), (int(left), top, int(right), bottom)


def _run(alike: np.ndarray, seed: int) -> tuple[int, int]:
    breaks = np.flatnonzero(~alike)
    before, after = breaks[breaks < seed], breaks[breaks > seed]
    return int(before.max(initial=-1)) + 1, int(after.min(initial=len(alike)))


def _fractions(place: list[int], like: Bar, width: int, height: int) -> list[float]:
    """Of the game's picture, which a letterbox makes smaller than the window."""
    x, y, right, bottom = like.model_copy(update={"box": (0, 0, 1, 1)}).pixel_box(width, height)
    box = (np.array(place) - [x, y] * 2) / ([right - x, bottom - y] * 2)
    fractions: list[float] = box.clip(0, 1).round(4).tolist()
    if not 0 < fractions[3] - fractions[1] < fractions[2] - fractions[0]:
        raise MikiriError(_NO_BAR)
    return fractions


def _with_markers(picture: Picture, table: dict[str, Any]) -> list[dict[str, Any]]:
    """With each marker that shows at the track's end. Only a marked bar can be read when empty."""
    if table["grows"] == "centre":
        return [table | {"marker": "tick"}]
    marked = []
    for marker in "caps", "rail":
        bar = Bar(**table | {"marker": marker})
        if patch := Patch.cut(picture, bar):
            fill = next(find_fills(patch, Palette(bar.colours), centred=False), None)
            if fill and track.find_end(patch, bar, fill) is not None:
                marked.append(table | {"marker": marker})
    return marked
