"""Things that a profile can wait for on the screen."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple, Self

import numpy as np
from jaxtyping import UInt8
from pydantic import AfterValidator, Field, model_validator

from mikiri_actors.game.hud.bar import Fraction, HexColour
from mikiri_core.schema import Table

# A box is judged on about this many pixels a side, whatever its size.
_SAMPLES = 32


def _has_area(box: tuple[float, ...]) -> tuple[float, ...]:
    if not (box[0] < box[2] and box[1] < box[3]):
        raise ValueError("a box is [left, top, right, bottom], as fractions of the window.")
    return box


Box = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(_has_area)]
Picture = UInt8[np.ndarray, "H W BGRA"]


class Sight(NamedTuple):
    picture: Picture
    readings: Mapping[str, float | None]


def crop(picture: Picture, box: Box) -> Picture:
    """At least one pixel, however small the window is."""
    height, width = picture.shape[:2]
    left, top = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
    right, bottom = max(round(box[2] * width), left + 1), max(round(box[3] * height), top + 1)
    return picture[top:bottom, left:right]


class Condition(Table):
    """That a bar is readable, above or below a value, or absent; or that a box has a colour."""

    bar: str | None = None
    above: Fraction | None = None
    below: Fraction | None = None
    absent: bool = False
    box: Box | None = None
    colour: HexColour | None = None
    share: float = Field(0.8, gt=0, le=1)
    tolerance: int = Field(24, ge=0, le=255)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = self.model_fields_set
        of_bar = self.bar and (given <= {"bar", "above", "below"} or given <= {"bar", "absent"})
        of_box = self.box and self.colour and given <= {"box", "colour", "share", "tolerance"}
        if not (of_bar or of_box):
            raise ValueError("give bar (with above, below or absent), or give box and colour.")
        return self

    def holds(self, sight: Sight) -> bool:
        if self.bar:
            reading = sight.readings[self.bar]
            if reading is None or self.absent:
                return reading is None and self.absent
            return (self.above is None or reading > self.above) and (
                self.below is None or reading < self.below
            )
        assert self.box and self.colour
        pixels = crop(sight.picture, self.box)
        rows, columns = (max(1, side // _SAMPLES) for side in pixels.shape[:2])
        bgr = np.array(list(bytes.fromhex(self.colour[1:]))[::-1], np.int16)
        distance = np.abs(pixels[::rows, ::columns, :3] - bgr).max(2)
        return bool((distance <= self.tolerance).mean() >= self.share)


def all_hold(conditions: tuple[Condition, ...], sight: Sight) -> bool:
    return all(condition.holds(sight) for condition in conditions)
