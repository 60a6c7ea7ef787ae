"""A route: a person's keys and mouse with their timing, and pictures of what they saw."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from mikiri_actors.screen.desktop.interface import Motion, Stroke
from mikiri_actors.screen.desktop.keys import Key
from mikiri_actors.screen.hud.conditions import Box
from mikiri_actors.screen.hud.template import Template
from mikiri_core.config.schema import Table

LONGEST_ROUTE_S = 300

Moment = Annotated[float, Field(ge=0, le=LONGEST_ROUTE_S)]
Counts = Annotated[int, Field(ge=-10_000, le=10_000)]


class Route(Table):
    """Times are seconds from its start."""

    box: Box  # The part of the window that the pictures show.
    likeness: float = Field(0.6, gt=0, le=1)
    keys: tuple[tuple[Moment, Moment, Key], ...] = ()  # Down, up, and which.
    moves: tuple[tuple[Moment, Counts, Counts], ...] = ()
    pictures: tuple[tuple[Moment, Template], ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if any(up < down for down, up, _ in self.keys):
            raise ValueError("a key comes up before it goes down.")
        times = [at for at, _ in self.pictures]
        if times[0] or times != sorted(times) or any(at > times[-1] for at, _ in self.inputs):
            raise ValueError("its pictures must run in order, from 0 to the last input or later.")
        return self

    @property
    def lasts_s(self) -> float:
        return self.pictures[-1][0]

    @property
    def inputs(self) -> list[tuple[float, Stroke | Motion]]:
        """In order."""
        found: list[tuple[float, Stroke | Motion]] = []
        for down, up, key in self.keys:
            found += [(down, Stroke(key, True)), (up, Stroke(key, False))]
        found += [(at, Motion(right, down)) for at, right, down in self.moves]
        return sorted(found, key=lambda each: each[0])
