"""Comparing colours."""

from collections.abc import Iterable

import numpy as np

from mikiri_actors.screen.hud.patch import Array

_STEP = 4  # of each channel, in a palette's table
_GAINS = 0.6, 1.5  # that a brightness setting may multiply a colour by
_LIFT = 55  # the most grey that it may add or take away
_GREY = 10  # A fill with a weaker tint than this is white or grey.
_HUE = 0.25  # how far the hue may be off, in radians
_GREY_GAINS = 0.8, 1.3  # Any looser, and a dark track passes for a dark fill.
_LUMA = np.array([0.114, 0.587, 0.299], np.float32)  # ITU-R BT.601


def whiteness(colours: Array) -> Array:
    """The weakest channel: high for white and grey marks, and low for fills and shadows."""
    weakest: Array = np.minimum(np.minimum(colours[..., 0], colours[..., 1]), colours[..., 2])
    return weakest


def distance(a: Array, b: Array) -> Array:
    lengths: Array = np.sqrt(np.square(a - b) @ np.ones(3, np.float32))
    return lengths


def _tint(colours: Array) -> Array:
    """What is left of colours without their grey."""
    tints: Array = colours - colours.mean(axis=-1, keepdims=True)
    return tints


def tint_share(colours: Array, fill: Array) -> Array:
    """How much of the fill's tint each colour has: 1 for the fill itself, and 0 for any grey."""
    wanted = _tint(fill)
    shares: Array = _tint(colours) @ wanted / max(wanted @ wanted, 1)
    return shares


class Palette:
    """Every colour that a fill may show, allowing for brightness settings and compression."""

    def __init__(self, hex_colours: Iterable[str]) -> None:
        self.colours = np.array([list(bytes.fromhex(c[1:]))[::-1] for c in hex_colours], np.float32)
        levels = np.arange(_STEP / 2, 256, _STEP, dtype=np.float32)
        cube = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1).reshape(-1, 3)
        self._table = np.any([_resemble(cube, colour) for colour in self.colours], axis=0)

    @property
    def is_coloured(self) -> bool:
        return bool(np.linalg.norm(_tint(self.colours), axis=1).min() > _GREY)

    def holds(self, colours: Array) -> Array:
        side = 256 // _STEP
        cells = (colours.astype(np.uint8) // _STEP).astype(np.int32)
        held: Array = self._table.take(
            (cells[..., 0] * side + cells[..., 1]) * side + cells[..., 2]
        )
        return held

    def is_unlike(self, colours: Array) -> Array:
        """Whether these are surely no fill, which is more than that it does not hold them."""
        return tint_share(colours, self.colours[0]) < 0.6


class GreyPalette(Palette):
    """The same fills in a grey picture. Only lightness is left to know them by, so it is strict."""

    def __init__(self, palette: Palette) -> None:
        self.colours = np.repeat(palette.colours @ _LUMA[:, None], 3, axis=1)

    def holds(self, colours: Array) -> Array:
        gains = colours[..., :1] / np.maximum(1, self.colours[:, 0])
        return np.asarray(((gains > _GREY_GAINS[0]) & (gains < _GREY_GAINS[1])).any(axis=-1))

    def is_unlike(self, colours: Array) -> Array:
        darker: Array = colours[..., 0] < 0.5 * self.colours.min()
        return darker


def _resemble(colours: Array, fill: Array) -> Array:
    tints, wanted = _tint(colours), _tint(fill)
    strength = float(np.linalg.norm(wanted))
    lightness = colours.mean(axis=-1) / max(1, fill.mean())
    gain = np.clip(tint_share(colours, fill) if strength > _GREY else lightness, *_GAINS)
    same_tint = distance(tints, gain[:, None] * wanted) < np.maximum(7, _HUE * gain * strength)
    alike: Array = same_tint & (np.abs(colours.mean(axis=-1) - gain * fill.mean()) < _LIFT)
    return alike
