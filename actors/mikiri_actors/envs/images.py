"""Reading a Gymnasium space as an image, whatever its axes, type and range."""

import math
from typing import Any

import cv2
import numpy as np
from gymnasium import Space, spaces
from jaxtyping import UInt8

from mikiri_core.config.run import EnvConfig
from mikiri_core.spec import MAX_CHANNELS

# Smaller grids are boards, whose cells mean more as numbers than as blurred pixels.
MIN_SIDE = 16
# With no bounds, a small grid is more likely a table of numbers.
MIN_UNBOUNDED_SIDE = 32
# Pixels that use less than one part in this many of their range are brightened.
GAIN = 16
_PICTURE_CHANNELS = 1, 3, 4


class ImageReader:
    """Every plane is kept: the axes beside height and width may be colours, times or cameras."""

    def __init__(
        self, box: spaces.Box, rows_axis: int, is_picture: bool, config: EnvConfig
    ) -> None:
        self._given, self._axes, self._is_picture = (
            box.shape,
            (rows_axis, rows_axis + 1),
            is_picture,
        )
        self._low, self._high = float(box.low.min()), float(box.high.max())
        others = [size for axis, size in enumerate(box.shape) if axis not in self._axes]
        # Colours go last. A picture's fourth channel is its opacity.
        colours = [
            axis for axis, size in enumerate(others) if size == 3 or (is_picture and size == 4)
        ]
        self._colour_axis = 2 + colours[-1] if colours else None
        self._turns_grey = bool(colours) and not config.colour
        planes = math.prod(others)
        if colours:
            planes = planes // others[colours[-1]] * (1 if self._turns_grey else 3)
        self.shape = config.size, config.size, planes
        height, width = box.shape[rows_axis : rows_axis + 2]
        kept = {1: "grey", 3: "colour"}.get(planes, f"{planes} planes")
        self.description = f"an image of {width}x{height}, as {config.size}x{config.size} in {kept}"

    def __call__(self, value: Any) -> UInt8[np.ndarray, "H W C"]:
        image = np.moveaxis(self._bytes(np.reshape(value, self._given)), self._axes, (0, 1))
        if self._colour_axis:
            image = np.moveaxis(image, self._colour_axis, -1)[..., :3]
        image = image.reshape(*image.shape[:2], -1, 3 if self._colour_axis else 1)
        parts = [
            cv2.resize(image[:, :, part], self.shape[:2], interpolation=cv2.INTER_AREA)
            for part in range(image.shape[2])
        ]
        if self._turns_grey:
            parts = [cv2.cvtColor(part, cv2.COLOR_RGB2GRAY) for part in parts]
        return np.dstack(parts)

    def _bytes(self, image: np.ndarray) -> np.ndarray:
        low, high = self._low, self._high
        if image.dtype.kind == "f":
            image = np.nan_to_num(image, posinf=0, neginf=0)
        if not self._is_picture:
            # Wrappers often change the pixels and leave the declared range alone.
            peak = max(float(image.max()), -float(image.min()))
            declared = max(high, -low)
            if not (declared / GAIN <= peak <= declared and low < high):
                high = float(GAIN) ** math.ceil(math.log(peak or 1, GAIN))
                low = -high if low < 0 or image.min() < 0 else 0
        if image.dtype == np.uint8 and (low, high) == (0, 255):
            return image
        scaled: np.ndarray = np.rint((image - low) * (255 / (high - low)))
        return scaled.clip(0, 255).astype(np.uint8)


def image_reader(space: Space[Any], kind: str, config: EnvConfig) -> ImageReader | None:
    """None if it is not to be read as an image, or cannot be."""
    if isinstance(space, spaces.MultiBinary) and kind != "picture":
        space = spaces.Box(0, 1, space.shape)
    if not (isinstance(space, spaces.Box) and kind in ("auto", "image", "picture")):
        return None
    shape, least = space.shape, MIN_SIDE if space.is_bounded() else MIN_UNBOUNDED_SIDE
    axes = list(range(len(shape) - 1))
    if kind == "picture":
        axes = _picture_axes(shape) if space.is_bounded() else []
    rows = max(axes, key=lambda axis: min(shape[axis : axis + 2]), default=None)
    if rows is None or min(shape[rows : rows + 2]) < (1 if kind == "image" else least):
        return None
    reader = ImageReader(space, rows, kind == "picture", config)
    return reader if reader.shape[2] <= MAX_CHANNELS else None


def _picture_axes(shape: tuple[int, ...]) -> list[int]:
    """Where the rows may be in one grey, RGB or RGBA picture, with its channels last or first."""
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in _PICTURE_CHANNELS):
        return [0]
    return [1] if len(shape) == 3 and shape[0] in _PICTURE_CHANNELS else []
