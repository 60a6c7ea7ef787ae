"""Things that a profile can wait for on the screen."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple, Self

import cv2
import numpy as np
from jaxtyping import Float32, UInt8
from pydantic import AfterValidator, Field, model_validator

from mikiri_actors.screen.hud.bar import Fraction, HexColour
from mikiri_actors.screen.hud.template import Template, from_template
from mikiri_core.config.schema import Table

# A box is judged on about this many pixels a side, whatever its size.
_SAMPLES = 32
_OVERSAMPLING = 4
_PLAIN = 0.0003  # of variance, so that a plain picture is like another of nearly its colour
_DOT_PIXELS, _WHITE, _DOT_CONTRAST = 6, 160, 30
_KINDS: list[tuple[set[str], set[str]]] = [
    ({"bar"}, {"above", "below"}),
    ({"bar"}, {"absent"}),
    ({"number"}, {"above", "below"}),
    ({"number"}, {"absent"}),
    ({"box", "colour"}, {"share", "tolerance", "absent"}),
    ({"box", "picture"}, {"likeness", "absent"}),
    ({"box", "moving"}, {"tolerance"}),
    ({"box", "dot"}, {"absent"}),
]


def _has_area(box: tuple[float, ...]) -> tuple[float, ...]:
    if not (box[0] < box[2] and box[1] < box[3]):
        raise ValueError("a box is [left, top, right, bottom], as fractions of the window.")
    return box


Box = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(_has_area)]
Picture = UInt8[np.ndarray, "H W BGRA"]


class Capture(NamedTuple):
    picture: Picture
    readings: Mapping[str, float | None]  # The bars.
    numbers: Mapping[str, int | None] = {}
    before: Picture | None = None  # The last tick's picture.


def crop(picture: Picture, box: Box) -> Picture:
    """At least one pixel, however small the window is."""
    height, width = picture.shape[:2]
    left, top = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
    right, bottom = max(round(box[2] * width), left + 1), max(round(box[3] * height), top + 1)
    return picture[top:bottom, left:right]


def to_bgr(colour: str) -> Float32[np.ndarray, "3"]:
    return np.array(list(bytes.fromhex(colour[1:]))[::-1], np.float32)


def shrunk(pixels: Picture, width: int, height: int) -> Picture:
    """BGR, averaged over a few samples for each pixel, since all of a large box would be slow."""
    larger = cv2.resize(pixels, (_OVERSAMPLING * width, _OVERSAMPLING * height))
    return cv2.resize(larger, (width, height), interpolation=cv2.INTER_AREA)[..., :3]


def encode_png(picture: Picture) -> bytes:
    return cv2.imencode(".png", picture[..., :3])[1].tobytes()


class Condition(Table):
    """About a bar, a number, or a box of the screen. `_KINDS` has the keys that go together."""

    bar: str | None = None
    number: str | None = None
    above: float | None = None
    below: float | None = None
    absent: bool = False
    box: Box | None = None
    colour: HexColour | None = None
    share: float = Field(0.8, gt=0, le=1)
    tolerance: int = Field(24, ge=0, le=255)
    picture: Template | None = None
    likeness: float = Field(0.8, gt=0, le=1)
    moving: bool | None = None
    dot: float | None = Field(None, ge=0.002, le=0.1)  # Its width, as a share of the height.

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = {key for key in self.model_fields_set if getattr(self, key) not in (None, "")}
        if not any(needed <= given <= needed | optional for needed, optional in _KINDS):
            raise ValueError(
                "give bar or number (with above, below or absent), or give box and colour,"
                " picture, dot or moving."
            )
        if self.bar and not all(0 <= (bound or 0) <= 1 for bound in (self.above, self.below)):
            raise ValueError("a bar's above and below are fractions, from 0 to 1.")
        return self

    def holds(self, capture: Capture) -> bool:
        if not self.box:
            reading = capture.readings[self.bar] if self.bar else capture.numbers[self.number or ""]
            if reading is None or self.absent:
                return reading is None and self.absent
            return (self.above is None or reading > self.above) and (
                self.below is None or reading < self.below
            )
        pixels = crop(capture.picture, self.box)
        if self.picture:
            return (likeness(pixels, self.picture) >= self.likeness) != self.absent
        if self.dot:
            return _has_a_dot(pixels, self.dot * len(capture.picture)) != self.absent
        if self.colour:
            rows, columns = (max(1, side // _SAMPLES) for side in pixels.shape[:2])
            distance = np.abs(pixels[::rows, ::columns, :3] - to_bgr(self.colour)).max(2)
            return bool((distance <= self.tolerance).mean() >= self.share) != self.absent
        if capture.before is None or capture.before.shape != capture.picture.shape:
            return False  # Neither moving nor still is known.
        change = cv2.norm(pixels, crop(capture.before, self.box), cv2.NORM_INF)
        return (change > self.tolerance) == self.moving


def all_hold(conditions: tuple[Condition, ...], capture: Capture) -> bool:
    return all(condition.holds(capture) for condition in conditions)


def _has_a_dot(pixels: Picture, width: float) -> bool:
    """A white spot with darker pixels all around it, as marks a foe that is locked on to."""
    size = [max(1, round(side * _DOT_PIXELS / width)) for side in pixels.shape[1::-1]]
    blue, green, red, *_ = cv2.split(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))
    white = cv2.min(cv2.min(blue, green), red)
    core = cv2.erode(white, np.ones((3, 3)))
    ring = np.zeros((2 * _DOT_PIXELS + 3,) * 2, np.uint8)
    cv2.circle(ring, (_DOT_PIXELS + 1,) * 2, _DOT_PIXELS + 1, 1)
    around = cv2.dilate(white, ring)
    return bool(((core >= _WHITE) & (cv2.subtract(core, around) >= _DOT_CONTRAST)).any())


def likeness(pixels: Picture, template: str) -> float:
    """Their correlation, less for any difference in brightness or contrast. 1 is the same."""
    marked = from_template(template)
    seen = shrunk(pixels, marked.shape[1], marked.shape[0]) / 255
    spread = marked.var(axis=(0, 1)).mean() + seen.var(axis=(0, 1)).mean()
    return float(1 - np.square(seen - marked).mean() / (spread + _PLAIN))
