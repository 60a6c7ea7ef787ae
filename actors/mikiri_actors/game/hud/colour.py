"""Comparing colours."""

from collections.abc import Iterable

import numpy as np

from mikiri_actors.game.hud.patch import Array

_STEP = 8  # of each channel, in a palette's table
_DIMMEST, _BRIGHTEST = 0.6, 1.5  # gains that a brightness setting may apply to a colour


def whiteness(colours: Array) -> Array:
    """The weakest channel: high for white and grey marks, and low for fills and shadows."""
    weakest: Array = np.minimum(np.minimum(colours[..., 0], colours[..., 1]), colours[..., 2])
    return weakest


def distance(a: Array, b: Array) -> Array:
    lengths: Array = np.sqrt(np.square(a - b) @ np.ones(3, np.float32))
    return lengths


def tint(colours: Array) -> Array:
    """What is left of colours without their grey."""
    tints: Array = colours - colours.mean(axis=-1, keepdims=True)
    return tints


class Palette:
    """Every colour that a fill may show, allowing for brightness settings and compression."""

    def __init__(self, hex_colours: Iterable[str]) -> None:
        self.colours = np.array([list(bytes.fromhex(c[1:]))[::-1] for c in hex_colours], np.float32)
        levels = np.arange(_STEP / 2, 256, _STEP, dtype=np.float32)
        cube = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1).reshape(-1, 3)
        self._table = np.any([_resemble(cube, colour) for colour in self.colours], axis=0)

    def holds(self, colours: Array) -> Array:
        side = 256 // _STEP
        cells = (colours.astype(np.uint8) // _STEP).astype(np.uint16)
        held: Array = self._table.take(
            (cells[..., 0] * side + cells[..., 1]) * side + cells[..., 2]
        )
        return held


def _resemble(colours: Array, fill: Array) -> Array:
    tints, wanted = tint(colours), tint(fill)
    strength = float(np.linalg.norm(wanted))
    gain = np.clip(tints @ wanted / max(strength**2, 1), _DIMMEST, _BRIGHTEST)
    same_tint = distance(tints, gain[:, None] * wanted) < _STEP + 0.2 * gain * strength
    grey, level = colours.mean(axis=-1), fill.mean()
    alike: Array = same_tint & (grey > _DIMMEST * level - 10) & (grey < _BRIGHTEST * level + 25)
    return alike
