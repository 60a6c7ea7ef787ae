"""Turning a Gymnasium observation into images and readings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from mikiri_actors.envs.images import ImageReader, image_reader
from mikiri_core.config.run import EnvConfig
from mikiri_core.errors import MikiriError, did_you_mean
from mikiri_core.spec import FRAME, MAX_READINGS, VECTOR, EnvSpec, Image, Reading

WHOLE = "observation"

Path = tuple[str | int, ...]


def space_of(spec: EnvSpec) -> Space[Any]:
    """Of the environments that mikiri makes of ALE games and real ones."""
    frame = spaces.Box(0, 255, spec.images[0].shape, np.uint8)
    vector = spaces.Box(0, 1, (spec.readings_size,), np.float32)
    return spaces.Dict(frame=frame, vector=vector) if spec.readings else frame


class Converter:
    """Each part is an image, or is flattened into the readings, or is left out."""

    def __init__(self, space: Space[Any], config: EnvConfig) -> None:
        leaves, setting = dict(_leaves(space)), config.observation
        names = {path: ".".join(map(str, path)) or WHOLE for path in leaves}
        kinds = setting if isinstance(setting, dict) else dict.fromkeys(names.values(), setting)
        for name in kinds.keys() - names.values():
            parts = did_you_mean(name, names.values()) or f" It has {', '.join(names.values())}."
            raise MikiriError(f'env.observation: {config.id} shows no "{name}".{parts}')

        self._images: dict[Path, ImageReader] = {}
        self._numbers: dict[Path, Space[Any]] = {}
        said = []
        for path, leaf in leaves.items():
            kind = kinds.get(names[path], "auto")
            is_wanted = kind != "picture" or setting != "picture" or not self._images
            if is_wanted and (reader := image_reader(leaf, kind, config)):
                self._images[path], how = reader, reader.description
            elif kind == "image" or (kind == "picture" != setting):
                raise MikiriError(f"env.observation: {names[path]} is {leaf}, which is no {kind}.")
            elif kind == "ignore" or isinstance(leaf, spaces.Text) or not leaf.is_np_flattenable:
                how = f"left out ({type(leaf).__name__})"
            else:
                self._numbers[path] = leaf
                how = f"{spaces.flatdim(leaf):,} numbers"
            said.append(f"{names[path]}: {how}")
        self.description = "; ".join(said)

        size = sum(map(spaces.flatdim, self._numbers.values()))
        if size > MAX_READINGS:
            raise MikiriError(f"{config.id} shows {size:,} numbers, of at most {MAX_READINGS:,}.")
        if not (size or self._images):
            raise MikiriError(
                f"{config.id} shows neither an image nor numbers ({self.description})."
            )
        self.readings = (Reading(name=VECTOR, size=size),) if size else ()
        self.images = tuple(
            Image(name=f"{FRAME}s.{names[path]}" if number else FRAME, shape=reader.shape)
            for number, (path, reader) in enumerate(self._images.items())
        )
        images = [spaces.Box(0, 255, image.shape, np.uint8) for image in self.images]
        self.space: Space[Any] = spaces.Tuple(
            [*images, spaces.Box(-np.inf, np.inf, (size,), np.float32)]
        )

    def __call__(self, observation: Any) -> tuple[np.ndarray, ...]:
        """Each image, and then the readings."""
        images = (read(_at(observation, path)) for path, read in self._images.items())
        numbers: Any = (
            spaces.flatten(leaf, _at(observation, path)) for path, leaf in self._numbers.items()
        )
        return *images, np.concatenate([np.zeros(0), *numbers], dtype=np.float32)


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
