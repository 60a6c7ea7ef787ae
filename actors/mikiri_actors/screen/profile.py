"""A game profile: one TOML file that says how to see and play a game. See docs/profiles.md."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mikiri_actors.screen.desktop.keys import Key
from mikiri_actors.screen.hud import Bar
from mikiri_actors.screen.hud.bar import Fraction
from mikiri_actors.screen.hud.conditions import Box, Condition
from mikiri_actors.screen.hud.numbers import Number
from mikiri_core import migrations
from mikiri_core.chunk import CAUSE_BYTES
from mikiri_core.config.run import REAL_GAME
from mikiri_core.config.schema import BACKSLASH_HINT, Table
from mikiri_core.errors import did_you_mean
from mikiri_core.spec import ACTION, FRAME, ActionGroup, EnvSpec, Image, Reading

# Two frames at 60 Hz. A game that polls its keys can miss a shorter press.
SHORTEST_HOLD_S = 1 / 30
TIME = "time"  # The reward term for seconds survived.


def _fits_a_chunk(name: str) -> str:
    if not 0 < len(name.encode()) <= CAUSE_BYTES:
        raise ValueError(f"a name takes 1 to {CAUSE_BYTES} bytes.")
    return name


def _could_be_a_title(title: str) -> str:
    # A title may be a path, and in double quotes TOML reads the \t of C:\tools as a tab.
    if any(character < " " for character in title):
        raise ValueError(f"{title!r} holds a control character. {BACKSLASH_HINT}")
    return title


Name = Annotated[str, AfterValidator(_fits_a_chunk)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Hold = Annotated[float, Field(ge=SHORTEST_HOLD_S, le=60)]
Point = tuple[Fraction, Fraction]  # Where the pointer goes, across and down the window.


class Action(Table):
    keys: tuple[Key, ...] = ()
    hold_s: Hold | None = None  # Without it, the keys stay down until the next action.
    at: Point | None = None


class ResetStep(Table):
    keys: tuple[Key, ...] = ()
    at: Point | None = None
    hold_s: Hold = 0.08
    wait_s: Seconds = 0.25
    until: tuple[Condition, ...] = ()
    repeat: bool = False
    limit_s: Seconds = 30


class FightEnd(Table):
    when: tuple[Condition, ...] = Field(min_length=1)
    for_s: Seconds = 0.3
    menu: bool = False  # It is no reward term, so one can be added in the middle of a run.
    reset: tuple[ResetStep, ...] = ()


class Event(Table):
    when: tuple[Condition, ...] = Field(min_length=1)


class Fight(Table):
    ready: tuple[Condition, ...] = ()
    ready_s: Seconds = 60
    refills: tuple[str, ...] = ()
    restarts: tuple[str, ...] = ()
    limit_s: Seconds = 600
    blind_s: Seconds = 60
    frozen_s: Seconds = 5
    stale_s: Seconds = 60
    reset_tries: int = Field(3, ge=1, le=100)


class Profile(Table):
    format: Literal[2] = 2
    name: Name
    window: Annotated[str, Field(min_length=1), AfterValidator(_could_be_a_title)]
    calibrated: bool = True
    rate: float = Field(10, ge=0.5, le=60)
    offset_s: Seconds = 0.01
    view: Box = (0, 0, 1, 1)
    stop_key: Key = "f8"
    pause_key: Key = "f7"
    actions: dict[Name, Action] = Field(min_length=2, max_length=256)
    bars: dict[Name, Bar] = Field({}, max_length=32)
    numbers: dict[Name, Number] = Field({}, max_length=8)
    events: dict[Name, Event] = Field({}, max_length=32)
    rewards: dict[str, float] = Field(min_length=1)
    endings: dict[Name, FightEnd] = {}
    fight: Fight = Fight()
    train: dict[str, Any] = {}

    _upgraded = model_validator(mode="before")(migrations.settings)

    @property
    def tick_s(self) -> float:
        return 1 / self.rate

    @property
    def terms(self) -> tuple[str, ...]:
        """All are recorded, weighted or not, so that stored play outlives new weights."""
        survival = [TIME] if TIME in self.rewards else []
        endings = [name for name, ending in self.endings.items() if not ending.menu]
        return (*self.bars, *self.numbers, *self.events, *survival, *endings)

    def spec(self, size: int, colour: bool, stack: int) -> EnvSpec:
        """The run chooses the frames' size, colour and stack, and the profile the rest."""
        choices = tuple(
            f"{name} for {action.hold_s:g} s" if action.hold_s else name
            for name, action in self.actions.items()
        )
        return EnvSpec(
            game=REAL_GAME + self.name,
            view=self.view,
            images=(Image(name=FRAME, shape=(size, size, 3 if colour else 1)),),
            readings=(
                *(Reading(name=bar, can_be_unknown=True) for bar in self.bars),
                *(Reading(name=f"{ACTION}.{choice}") for choice in choices),  # 1 while in effect.
            ),
            stack=stack,
            actions=(ActionGroup(name=ACTION, choices=choices),),
            tick_s=self.tick_s,
            reward_terms=self.terms,
        )

    def check_fit(self, spec: EnvSpec) -> None:
        size, _, channels = spec.images[0].shape if spec.images else (1, 1, 1)
        spec.admit(self.spec(size, channels == 3, spec.stack), f'The profile "{self.name}"')

    @property
    def reward_weights(self) -> dict[str, float]:
        return {term: self.rewards.get(term, 0.0) for term in self.terms}

    @model_validator(mode="after")
    def _names_and_keys_agree(self) -> Self:
        names = [TIME, *self.bars, *self.numbers, *self.events, *self.endings]
        for name in (name for name in names if names.count(name) > 1):
            owner = "the reward for survival" if name == TIME else "something else"
            raise ValueError(f'"{name}" is already the name of {owner}.')
        for where, name, known in self._references():
            if name not in known:
                raise ValueError(f'{where}: there is no "{name}".{did_you_mean(name, known)}')
        if self.stop_key == self.pause_key:
            raise ValueError("stop_key and pause_key must differ.")
        steps = [step for ending in self.endings.values() for step in ending.reset]
        pressed = {key for action in self.actions.values() for key in action.keys}
        pressed |= {key for step in steps for key in step.keys}
        for key in pressed & {self.stop_key, self.pause_key}:
            raise ValueError(f'"{key}" is the stop or the pause key, so it cannot also be played.')
        if self.offset_s >= self.tick_s:
            raise ValueError("offset_s must be shorter than a tick.")
        return self

    def _references(self) -> Iterator[tuple[str, str, list[str]]]:
        bars = list(self.bars)
        yield from (("rewards", name, [*self.terms, TIME]) for name in self.rewards)
        yield from (("fight.refills", name, bars) for name in self.fight.refills)
        yield from (("fight.restarts", name, [*self.numbers]) for name in self.fight.restarts)
        for where, condition in self._conditions():
            if condition.bar:
                yield where, condition.bar, bars
            if condition.number:
                yield where, condition.number, list(self.numbers)

    def _conditions(self) -> Iterator[tuple[str, Condition]]:
        yield from (("fight.ready", each) for each in self.fight.ready)
        for name, event in self.events.items():
            yield from ((f"events.{name}", each) for each in event.when)
        for name, ending in self.endings.items():
            conditions = [*ending.when, *(each for step in ending.reset for each in step.until)]
            yield from ((f"endings.{name}", each) for each in conditions)
