"""What a profile says about one bar."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from mikiri_core.config.schema import Table

Fraction = Annotated[float, Field(ge=0, le=1)]
HexColour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class Bar(Table):
    """One `[bars.NAME]` table."""

    box: tuple[Fraction, Fraction, Fraction, Fraction] = Field(
        description="Left, top, right and bottom of the coloured part of the bar when it is full "
        "and at its longest, as fractions of the picture's width and height."
    )
    colours: tuple[HexColour, ...] = Field(
        min_length=1,
        description='The colour of the fill, as ["#rrggbb"]. List several if it changes colour. '
        "Leave out the damage trail.",
    )
    grows: Literal["right", "left", "centre"] = Field(
        default="right",
        description='"right" fills from the left end, "left" from the right end, and "centre" both '
        "ways from the middle.",
    )
    marker: Literal["none", "caps", "rail", "tick", "frame"] = Field(
        default="none",
        description='The light mark that tells the bar from scenery: upright "caps" at both ends, '
        'a "rail" along the bottom, a "frame" along both sides, or a "tick" in the middle of a bar '
        "that grows from the centre. With a tick or none, an empty bar reads as unknown.",
    )
    shortest: float = Field(
        default=1,
        gt=0,
        le=1,
        description="For a track that lengthens as the character levels up: its least length, as "
        "a fraction of the box. Needs caps, a rail or a frame.",
    )
    ornament: float = Field(
        default=0,
        ge=0,
        le=8,
        description="With a frame: the length of an ornament that hides the end of a full bar, in "
        "heights of the bar.",
    )
    slack: float = Field(
        default=0.045,
        gt=0,
        le=0.2,
        description="How far from the box to look, as a fraction of the picture's height.",
    )
    aspect: PositiveFloat | Literal["window"] = Field(
        default=16 / 9,
        description="Width over height of the picture, which the game centres in its window. "
        '"window" is for a HUD that stretches with the window.',
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        left, top, right, bottom = self.box
        if not 0 < bottom - top < right - left:
            raise ValueError("box must be [left, top, right, bottom], and wider than it is high")
        if self.shortest < 1 and self.marker not in ("caps", "rail", "frame"):
            raise ValueError('shortest needs marker = "caps", "rail" or "frame" to find the end by')
        if self.ornament and self.marker != "frame":
            raise ValueError('ornament needs marker = "frame"')
        if self.marker != "none" and (self.marker == "tick") != (self.grows == "centre"):
            raise ValueError(f'marker = "{self.marker}" does not go with grows = "{self.grows}"')
        return self

    def pixel_box(self, width: int, height: int) -> tuple[float, float, float, float]:
        """The box in a window of this size."""
        aspect = width / height if self.aspect == "window" else self.aspect
        wide, high = min(width, height * aspect), min(height, width / aspect)
        x, y = (width - wide) / 2, (height - high) / 2
        left, top, right, bottom = self.box
        return x + left * wide, y + top * high, x + right * wide, y + bottom * high
