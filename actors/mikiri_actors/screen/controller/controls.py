"""What a profile may press: the agent's choices, a reset's steps, and upkeep."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from mikiri_actors.screen.controller.route import Counts
from mikiri_actors.screen.desktop.keys import Key, PadInput
from mikiri_actors.screen.hud.bar import Fraction
from mikiri_actors.screen.hud.conditions import Capture, Condition, all_hold
from mikiri_core.config.schema import Table

# Two frames at 60 Hz. A game that polls its keys can miss a shorter press.
SHORTEST_HOLD_S = 1 / 30

Seconds = Annotated[float, Field(ge=0, le=3600)]
Hold = Annotated[float, Field(ge=SHORTEST_HOLD_S, le=60)]
Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Command = Annotated[tuple[Word, ...], Field(max_length=64)]


class Press(Table):
    keys: tuple[Key, ...] = ()
    hold_s: Hold | None = None  # Without it, the keys stay down until the next action.
    at: tuple[Fraction, Fraction] | None = None  # Where the pointer goes first, across and down.
    move: tuple[Counts, Counts] = (0, 0)  # Right and down, spread over `hold_s` or else a tick.

    @property
    def does_something(self) -> bool:
        return bool(self.keys or self.at or any(self.move))

    @property
    def takes_s(self) -> float:
        """Until a press that follows it may begin."""
        return self.hold_s or 0


class SequenceStep(Press):
    hold_s: Hold = 0.05
    wait_s: float = Field(0.05, ge=0, le=60)
    pad: tuple[PadInput, ...] = ()

    @property
    def takes_s(self) -> float:
        return self.hold_s + self.wait_s


class Action(Press):
    """One choice of an action group."""

    steps: tuple[SequenceStep, ...] = Field((), max_length=32)
    pad: tuple[PadInput, ...] = ()  # How a person makes this choice on a gamepad.
    cost: float = Field(0, ge=0)
    when: tuple[Condition, ...] = ()
    unless: tuple[Condition, ...] = ()

    @model_validator(mode="after")
    def _is_a_press_or_a_sequence(self) -> Self:
        if self.steps and (self.does_something or self.hold_s or self.pad):
            raise ValueError("with steps, put keys, hold_s, at, move and pad inside each step.")
        return self

    @property
    def presses(self) -> "tuple[Action] | tuple[SequenceStep, ...]":
        return self.steps or (self,)

    @property
    def is_idle(self) -> bool:
        return not (self.steps or self.does_something)

    @property
    def lasts_s(self) -> float:
        return round(sum(press.takes_s for press in self.presses), 6)

    def ticks(self, tick_s: float) -> int:
        """How long its group makes no other choice."""
        return math.ceil(round(self.lasts_s / tick_s, 6)) if self.steps else 1

    def is_allowed(self, capture: Capture) -> bool:
        return all_hold(self.when, capture) and not (self.unless and all_hold(self.unless, capture))


class ResetStep(Press):
    hold_s: Hold = 0.08
    wait_s: Seconds = 0.25
    until: tuple[Condition, ...] = ()
    repeat: bool = False
    limit_s: Seconds = 30
    route: str | None = None
    run: Command = ()  # It is waited for, and must succeed.
    start: Command = ()  # It opens the game's window.

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(map(bool, (self.does_something, self.route, self.run, self.start))) > 1:
            raise ValueError("give keys, route, run and start each a step of their own.")
        return self

    @property
    def command(self) -> tuple[str, ...]:
        return self.run or self.start


class Upkeep(Press):
    """What is pressed for the agent during a fight, whenever its conditions hold."""

    hold_s: Hold = 0.05
    when: tuple[Condition, ...] = Field(min_length=1)
    for_s: Seconds = 0.3
    every_s: Seconds = 1
