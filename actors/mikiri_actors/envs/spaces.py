"""Turning a Gymnasium observation into a frame and a vector."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from gymnasium import Space, spaces

from mikiri_core.config.run import EnvConfig
from mikiri_core.errors import MikiriError
from mikiri_core.spec import FRAME, MAX_READINGS, VECTOR, EnvSpec, Image, Reading

# Smaller grids are boards, whose cells mean more as numbers than as blurred pixels.
MIN_IMAGE_SIDE = 16
_CHANNEL_COUNTS = (1, 3, 4)

Path = tuple[str | int, ...]


def space_of(spec: EnvSpec) -> Space[Any]:
    """Of the environments that mikiri makes of ALE games and real ones."""
    frame = spaces.Box(0, 255, spec.images[0].shape, np.uint8)
    vector = spaces.Box(0, 1, (spec.readings_size,), np.float32)
    return spaces.Dict(frame=frame, vector=vector) if spec.readings else frame


class Converter:
    """The first image in the observation is the frame. All else is flattened into the vector."""

    def __init__(self, space: Space[Any], config: EnvConfig) -> None:
        self._others = dict(_leaves(space))
        self._image = next(
            ((path, leaf) for path, leaf in self._others.items() if _channels(leaf)), None
        )
        self.images: tuple[Image, ...] = ()
        if self._image:
            del self._others[self._image[0]]
            colour = config.colour and _channels(self._image[1]) > 1
            self.images = (Image(name=FRAME, shape=(config.size, config.size, 3 if colour else 1)),)
        for leaf in self._others.values():
            if isinstance(leaf, spaces.Text) or not leaf.is_np_flattenable:
                raise MikiriError(
                    f"{config.id} shows a {type(leaf).__name__}, not an image or numbers."
                )
        size = sum(spaces.flatdim(leaf) for leaf in self._others.values())
        if size > MAX_READINGS:
            raise MikiriError(f"{config.id} shows {size:,} numbers, of at most {MAX_READINGS:,}.")
        self.readings = (Reading(name=VECTOR, size=size),) if size else ()
        images = [spaces.Box(0, 255, image.shape, np.uint8) for image in self.images]
        self.space: Space[Any] = spaces.Tuple(
            [*images, spaces.Box(-np.inf, np.inf, (size,), np.float32)]
        )

    def __call__(self, observation: Any) -> tuple[np.ndarray, ...]:
        """Each image, and then the readings."""
        parts: list[Any] = [
            spaces.flatten(leaf, _at(observation, p)) for p, leaf in self._others.items()
        ]
        frames = (self._frame_of(observation, image.shape) for image in self.images)
        return *frames, np.concatenate([[], *parts], dtype=np.float32)

    def _frame_of(self, observation: Any, shape: tuple[int, int, int]) -> np.ndarray:
        assert self._image
        path, box = self._image
        assert isinstance(box, spaces.Box)
        image = np.asarray(_at(observation, path))
        low, high = float(box.low.min()), float(box.high.max())
        if image.dtype != np.uint8 or (low, high) != (0, 255):
            image = np.rint((image - low) * (255 / (high - low))).clip(0, 255).astype(np.uint8)
        if image.ndim == 3 and image.shape[2] not in _CHANNEL_COUNTS:
            image = image.transpose(1, 2, 0)
        image = cv2.resize(image, shape[:2], interpolation=cv2.INTER_AREA)
        if image.ndim == 3:
            image = image[..., :3] if shape[2] == 3 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        return image.reshape(shape)


def _channels(space: Space[Any]) -> int:
    """An image's number of channels, first or last, and 0 for anything else."""
    if not (isinstance(space, spaces.Box) and space.is_bounded()):
        return 0
    match space.shape:
        case (height, width):
            channels = 1
        case (height, width, channels) if channels in _CHANNEL_COUNTS:
            pass
        case (channels, height, width) if channels in _CHANNEL_COUNTS:
            pass
        case _:
            return 0
    return channels if min(height, width) >= MIN_IMAGE_SIDE else 0


def _leaves(space: Space[Any], path: Path = ()) -> Iterator[tuple[Path, Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(part, (*path, key))
    else:
        yield path, space


def _at(observation: Any, path: Path) -> Any:
    for key in path:
        observation = observation[key]
    return observation
