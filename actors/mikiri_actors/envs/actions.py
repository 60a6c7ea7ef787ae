"""A Gymnasium action space as action groups: one for each number in it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from mikiri_core.errors import MikiriError
from mikiri_core.spec import ACTION, ActionGroup, EnvSpec

MAX_GROUPS, MAX_CHOICES = 256, 1 << 16


def action_space_of(spec: EnvSpec) -> Space[Any]:
    """Of the environments that mikiri makes of ALE games and real ones."""
    sizes = [len(group.choices) for group in spec.actions]
    return spaces.MultiDiscrete(sizes) if sizes[1:] else spaces.Discrete(sizes[0])


class ActionConverter:
    def __init__(self, space: Space[Any], levels: int, game: str) -> None:
        self._space, self._values = space, []
        groups: list[ActionGroup] = []
        for name, values in _axes(space, ACTION, levels, game):
            if len(groups) == MAX_GROUPS or len(values) > MAX_CHOICES:
                raise MikiriError(
                    f"{game}'s action may hold at most {MAX_GROUPS} numbers,"
                    f" of {MAX_CHOICES:,} values each."
                )
            # A lone list of actions has no neutral one.
            idle = 0 if isinstance(space, spaces.Discrete) else int(np.abs(values).argmin())
            groups.append(ActionGroup(name=name, choices=tuple(map(str, values)), idle=idle))
            self._values.append(values)
        if not groups:
            raise MikiriError(f"{game} takes no action.")
        self.groups = tuple(groups)

    def __call__(self, choices: Sequence[int] | np.ndarray) -> Any:
        pairs = zip(self._values, choices, strict=True)
        return _filled(self._space, (values[choice] for values, choice in pairs))


def _axes(space: Space[Any], name: str, levels: int, game: str) -> Iterator[tuple[str, Any]]:
    """Each number's name, and the values that it may take."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _axes(part, f"{name}.{key}", levels, game)
    elif isinstance(space, spaces.Discrete):
        yield name, range(int(space.start), int(space.start) + int(space.n))
    elif isinstance(space, spaces.MultiDiscrete):
        for n, (start, size) in enumerate(zip(space.start.flat, space.nvec.flat, strict=True)):
            yield f"{name}.{n}", range(int(start), int(start) + int(size))
    elif isinstance(space, spaces.MultiBinary):
        yield from ((f"{name}.{n}", range(2)) for n in range(spaces.flatdim(space)))
    elif isinstance(space, spaces.Box) and space.is_bounded():
        for n, (low, high) in enumerate(zip(space.low.flat, space.high.flat, strict=True)):
            values = np.linspace(float(low), float(high), levels)
            values = values if space.low.dtype.kind == "f" else values.round()
            yield f"{name}.{n}", np.unique(values.astype(space.dtype).clip(low, high))
    else:
        cure = " Give it bounds." if isinstance(space, spaces.Box) else ""
        raise MikiriError(f"{game}'s {name} is {space}, which mikiri cannot choose from.{cure}")


def _filled(space: Space[Any], values: Iterator[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _filled(part, values) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_filled(part, values) for part in space)
    if isinstance(space, spaces.Discrete):
        return next(values)
    shape = space.shape or ()
    return np.fromiter(values, space.dtype, int(np.prod(shape))).reshape(shape)
