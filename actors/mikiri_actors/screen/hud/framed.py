"""Finding a bar between two light lines, whose fill may be glossy and whose end may be ornate.

Its track is where the picture runs level: it changes from row to row, and not along them.
"""

import cv2
import numpy as np

from mikiri_actors.screen.hud.bar import Bar
from mikiri_actors.screen.hud.colour import Palette, distance, tint_share, whiteness
from mikiri_actors.screen.hud.fill import Fill
from mikiri_actors.screen.hud.patch import HEIGHT, RIM, Array, Patch

_OUT = 3  # rows beyond the fill that the frame takes
_LINE = 8  # in whiteness, by which a frame's line stands out of the gap inside it
_EDGE = 9  # the least step from row to row, at each side of a track
_LEVEL = 3  # times as much as the track changes along its length
_DIM = 0.55  # of a fill's brightness, under which a track is empty
_CLEAN = 3 * HEIGHT  # columns at the start that a holder may overlap


def find_framed(patch: Patch, bar: Bar, palette: Palette) -> tuple[Fill, int] | None:
    """The fill, perhaps of no width, and the end of its track."""
    left, ornament = patch.slack, round(bar.ornament * HEIGHT)
    least = max(round(bar.shortest * patch.length) - ornament, 2 * _CLEAN)
    section = np.median(patch.pixels[:, left + _CLEAN : left + least], axis=1).astype(np.float32)
    tops = np.arange(RIM, len(section) - HEIGHT - RIM + 1)
    lines = np.array([_lines(section, top) for top in tops.tolist()])
    cores = (section[tops + HEIGHT // 2 - 1] + section[tops + HEIGHT // 2]) / 2
    fits = lines.clip(0, 2 * _LINE).min(axis=1) + 3 * _LINE * _is_lit(cores, palette)
    best = int((fits - 2 * abs(tops - left - RIM)).argmax())
    top = int(tops[best])

    is_level = _level_columns(patch.pixels[top - _OUT : top + HEIGHT + _OUT, left:])
    if is_level[_CLEAN:least].mean() < 0.8:
        return None
    # An ornament breaks the track for long enough to end the run. The end of a fill does not.
    broken = cv2.blur((~is_level).astype(np.float32)[None], (HEIGHT, 1), anchor=(0, 0))[0]
    breaks = np.flatnonzero((broken[least:] > 0.7) & ~is_level[least:])
    if not breaks.size:
        return None
    clean = least + int(breaks[0])
    end = _end_beyond(patch, top, section, left + clean + ornament)

    core = patch.line(top + 3, top + HEIGHT - 3)[: left + clean]
    start, stop = _fill_in(core, left, palette)
    # A false zero would read as a death.
    if stop < left + _CLEAN and not _is_surely_empty(core[stop:], lines[best], palette):
        return None
    stop = left + clean + ornament if stop >= left + clean - HEIGHT // 2 else stop
    return Fill(top, start, stop), end


def _lines(section: Array, top: int) -> tuple[float, float]:
    """How clearly a light line runs above the bar, and below it."""
    white, bottom = whiteness(section), top + HEIGHT
    above = white[top - _OUT : top].max() - white[top - 1 : top + 2].min()
    return above, white[bottom : bottom + _OUT].max() - white[bottom - 2 : bottom + 1].min()


def _level_columns(pixels: Array) -> Array:
    rows = pixels.astype(np.float32)
    smooth = cv2.blur(rows, (3, 1))
    across = distance(smooth[2:], smooth[:-2])
    edge = np.minimum(*(half.max(axis=0) for half in np.array_split(across, 2)))
    along = distance(rows[1:-1], np.roll(rows[1:-1], 2, axis=1)).mean(axis=0)
    is_level: Array = np.roll(edge > np.maximum(_EDGE, _LEVEL * along), -1)
    return is_level


def _end_beyond(patch: Patch, top: int, section: Array, start: int) -> int:
    """Where the most that a bar can hold has been lowered, an empty track goes on past its end."""
    pixels = patch.pixels[:, start:].astype(np.float32)
    lines = [top - _OUT + int(whiteness(section[top - _OUT : top]).argmax())]
    lines += [top + HEIGHT + int(whiteness(section[top + HEIGHT :][:_OUT]).argmax())]
    inside = pixels[top + 2 : top + HEIGHT - 2]
    is_framed = np.all(
        [
            (distance(pixels[row], section[row]) < 0.4 * np.linalg.norm(section[row]))
            & (whiteness(pixels[row]) > whiteness(inside).mean(axis=0) + _LINE)
            for row in lines
        ],
        axis=0,
    )
    is_empty = np.ptp(inside, axis=(0, 2)) < 3 * _LINE
    votes = np.where(is_framed & is_empty, 1.0, -1.0)
    votes[:HEIGHT] = np.maximum(0, votes[:HEIGHT])  # The ornament's tip lies over these.
    gains = np.concatenate([[0], np.cumsum(votes)])
    return start + (int(gains.argmax()) if gains.max() >= 2 else 0)


def _is_lit(colours: Array, palette: Palette) -> Array:
    """A dull fill is so near grey that its hue alone would not tell it from an empty track."""
    is_tinted = palette.holds(colours) & (tint_share(colours, palette.colours[0]) > 0.15)
    is_lit: Array = is_tinted & (colours.max(axis=-1) > _DIM * palette.colours.max())
    return is_lit


def _fill_in(core: Array, left: int, palette: Palette) -> tuple[int, int]:
    """It is followed by the colour seen in this very frame, which leaves out a damage trail."""
    first = core[left : left + _CLEAN]
    if not (is_lit := _is_lit(first, palette)).any():
        return left, left
    colour = np.median(first[is_lit], axis=0)
    alike = distance(core, colour) < 0.33 * np.linalg.norm(colour)
    gains = np.concatenate([[0], np.cumsum(np.where(alike, 1, -1))])
    # The last column is a blend with the track.
    return int(gains[: left + 1].argmin()), left + int(gains[left:].argmax()) + 1


def _is_surely_empty(core: Array, lines: Array, palette: Palette) -> bool:
    colour = np.median(core, axis=0)
    is_dark = colour.max() < _DIM * palette.colours.max() and np.ptp(colour) < 2 * _LINE
    is_flat = np.median(distance(core, colour)) < _LINE
    return bool(is_dark and is_flat and lines.min() > 0 and lines.mean() >= _LINE)
