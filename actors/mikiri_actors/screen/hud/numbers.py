"""Reads a score in digits, or lives as icons, by the glyphs that a profile was taught."""

import string
from typing import Annotated, Any, Literal, NamedTuple, Self

import cv2
import numpy as np
from jaxtyping import Float32
from pydantic import Field, model_validator

from mikiri_actors.screen.hud.bar import HexColour
from mikiri_actors.screen.hud.conditions import Box, Picture, crop, to_bgr
from mikiri_actors.screen.hud.icons import count_icons
from mikiri_actors.screen.hud.template import Template, from_template
from mikiri_core.config.schema import Table, merged
from mikiri_core.errors import did_you_mean

ICON = "icon"
_FONT = "colours", "contrast", "size", "glyphs"
Ink = Float32[np.ndarray, "H W"]
Side = Annotated[int, Field(ge=1, le=16_384)]
Looks = Annotated[tuple[Template, ...], Field(min_length=1, max_length=8)]

_MARGIN = 2  # pixels around the box, for a glyph that touches its edge
_PRESENT = 0.7  # of a glyph's ink must be there, for it to be tried
_OVERLAP = 0.35  # of the narrower's width, that two slanted glyphs may share
_WRONG = 0.6  # A pixel differs by less than this when a glyph moves by half a pixel.
_FLAWS = 0.03  # wrong pixels in a glyph, as a share of its ink
_SPECKS = 0.25  # ink that no glyph explains, as a share of the lightest digit's
_INKED = 0.7  # of the farthest colour's distance from the ground, from which a pixel is ink
_FAINTEST, _SLACK = 0.08, 25
_LONGEST = 15  # digits, which a float still holds exactly


class Number(Table):
    """One `[numbers.NAME]` table."""

    box: Box
    counts: Literal["gains", "losses", "both"] = "gains"
    colours: tuple[HexColour, ...] = Field((), max_length=8)  # With none, icons are pictures.
    contrast: float = Field(100, ge=10, le=442)  # A colour this far from the ink's is no ink.
    size: tuple[Side, Side]  # of the whole picture, at the glyphs' scale
    glyphs: dict[str, Looks] = Field(min_length=1, max_length=32)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if list(self.glyphs) != [ICON] and any(len(name) != 1 for name in self.glyphs):
            raise ValueError(f'name each glyph by one character, or give only "{ICON}".')
        if not (self.colours or self.is_icons):
            raise ValueError("digits need the colours of their ink.")
        if not all(from_template(look).any() for looks in self.glyphs.values() for look in looks):
            raise ValueError("a glyph is blank.")
        return self

    @property
    def is_icons(self) -> bool:
        return ICON in self.glyphs

    @property
    def is_coloured(self) -> bool:
        return not self.colours or any(np.ptp(to_bgr(colour)) for colour in self.colours)

    @property
    def untaught(self) -> str:
        return "" if self.is_icons else "".join(d for d in string.digits if d not in self.glyphs)


def with_fonts(tables: dict[str, Any]) -> dict[str, Any]:
    """A number with `font = "OTHER"` has the other's ink and glyphs, beside its own."""
    fonts = {n: each for n, each in tables.items() if isinstance(each, dict) and "font" not in each}
    filled = dict(tables)
    for name, table in tables.items():
        if isinstance(table, dict) and "font" in table:
            if (font := str(table["font"])) not in fonts:
                hint = did_you_mean(font, fonts)
                raise ValueError(f'numbers.{name}.font: "{font}" has no font of its own.{hint}')
            taught = {key: fonts[font][key] for key in _FONT if key in fonts[font]}
            filled[name] = merged(taught, {key: table[key] for key in table.keys() - {"font"}})
    return filled


class _Match(NamedTuple):
    left: int
    top: int
    name: str
    glyph: Ink

    @property
    def place(self) -> tuple[slice, slice]:
        height, width = self.glyph.shape
        return np.s_[self.top : self.top + height, self.left : self.left + width]


def cut(picture: Picture, box: Box, size: tuple[int, int]) -> Picture:
    """The box, as large as it is in a picture of this size."""
    pixels = crop(picture, box)[..., :3]
    width = max(1, round(pixels.shape[1] * size[0] / picture.shape[1]))
    height = max(1, round(pixels.shape[0] * size[1] / picture.shape[0]))
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def ink_of(pixels: Picture, colours: tuple[str, ...], contrast: float) -> Ink:
    """1 for the ink's own colours, falling to 0, so that smoothed edges keep their shape."""
    apart = [np.square(pixels - to_bgr(colour)) @ np.ones(3, np.float32) for colour in colours]
    ink: Ink = np.maximum(0, 1 - np.sqrt(np.min(apart, axis=0)) / contrast)
    return ink


def read_number(number: Number, picture: Picture) -> int | None:
    """None unless the glyphs account for all the ink in their row. No icon at all is 0."""
    pixels = cut(picture, number.box, number.size)
    if not number.colours:
        return count_icons(pixels, number.glyphs[ICON])
    value = _read_ink(number, ink_of(pixels, number.colours, number.contrast))
    if value is None and not number.is_icons and (tinted := _under_a_flash(number, pixels)):
        return _read_ink(number, ink_of(pixels, *tinted))
    return value


def to_hex(bgr: np.ndarray) -> str:
    return "#" + bytes(round(float(channel)) for channel in bgr[2::-1]).hex()


def _under_a_flash(number: Number, pixels: Picture) -> tuple[tuple[str, ...], float] | None:
    """The ink and its contrast, if a tint over the whole box could have made them what they are."""
    colours = pixels.reshape(-1, 3).astype(np.float32)
    ground = np.median(colours, axis=0)
    apart = np.linalg.norm(colours - ground, axis=1)
    ink = np.median(colours[apart >= _INKED * np.quantile(apart, 0.98)], axis=0)
    contrast = float(np.linalg.norm(ink - ground))
    left = contrast / number.contrast  # The share of the picture that shows through the tint.
    tints = [ink - left * to_bgr(colour) for colour in number.colours]
    if _FAINTEST < left < 1 and any(
        t.min() > -_SLACK and t.max() < 255 * (1 - left) + _SLACK for t in tints
    ):
        return (to_hex(ink),), contrast
    return None


def _read_ink(number: Number, ink: Ink) -> int | None:
    if np.quantile(ink[::2, ::2], 0.25) > 1 - _WRONG:  # The ground is half ink, and fits any glyph.
        return None
    ink = np.pad(ink, _MARGIN)
    glyphs = [
        (name, np.ascontiguousarray(from_template(look)[..., 0]))
        for name, looks in number.glyphs.items()
        for look in looks
    ]
    matches = _place(glyphs, ink)
    lightest = min((float(g.sum()) for name, g in glyphs if name.isalnum()), default=0)
    if not _explain(matches, ink, _SPECKS * lightest):
        return None
    if number.is_icons:
        return len(matches)
    digits = "".join(match.name for match in matches if match.name in string.digits)
    if not 0 < len(digits) <= _LONGEST:
        return None
    return -int(digits) if matches[0].name == "-" else int(digits)


def _place(glyphs: list[tuple[str, Ink]], ink: Ink) -> list[_Match]:
    """From left to right. The glyph that explains most goes first, since a 1 also fits in a 4."""
    tries = []
    for name, glyph in glyphs:
        if glyph.shape[0] <= ink.shape[0] and glyph.shape[1] <= ink.shape[1]:
            shared = cv2.matchTemplate(ink, glyph, cv2.TM_CCORR)
            own, tops, best = np.square(glyph).sum(), shared.argmax(0), shared.max(0)
            tries += [
                (2 * best[left] - own, _Match(int(left), int(tops[left]), name, glyph))
                for left in np.flatnonzero(best >= _PRESENT * own)
            ]
    matches: list[_Match] = []
    for _, match in sorted(tries, key=lambda each: -each[0]):
        if all(_are_apart(match, other) for other in matches):
            matches.append(match)
    return sorted(matches, key=lambda match: match.left)


def _are_apart(one: _Match, other: _Match) -> bool:
    width, other_width = one.glyph.shape[1], other.glyph.shape[1]
    shared = min(one.left + width, other.left + other_width) - max(one.left, other.left)
    return bool(shared <= _OVERLAP * min(width, other_width))


def _explain(matches: list[_Match], ink: Ink, specks: float) -> bool:
    drawn = np.zeros_like(ink)
    for match in matches:
        np.maximum(drawn[match.place], match.glyph, out=drawn[match.place])
    wrong = np.abs(ink - drawn) > _WRONG
    if any(wrong[match.place].sum() > _FLAWS * match.glyph.sum() for match in matches):
        return False
    rows = wrong[drawn.any(axis=1)] if matches else wrong
    return bool(rows.sum() <= specks)
