"""A game profile: one TOML file that says how to see and play a game. See docs/profiles.md."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from mikiri_actors.screen.controller.controls import Action, Press, ResetStep, Seconds, Upkeep
from mikiri_actors.screen.controller.route import Route
from mikiri_actors.screen.desktop.codes import WHEEL
from mikiri_actors.screen.desktop.keys import Key
from mikiri_actors.screen.desktop.screen import Rect
from mikiri_actors.screen.hud import Bar
from mikiri_actors.screen.hud.conditions import Box, Condition
from mikiri_actors.screen.hud.numbers import Number, with_fonts
from mikiri_core import migrations
from mikiri_core.chunk import CAUSE_BYTES
from mikiri_core.config.run import REAL_GAME
from mikiri_core.config.schema import BACKSLASH_HINT, Table
from mikiri_core.errors import did_you_mean
from mikiri_core.spec import ACTION, FRAME, ActionGroup, EnvSpec, Image, Reading

TIME = "time"  # The reward term for seconds survived.
# Endings that the host finds itself, and that need no `when`.
TIMEOUT, CRASH = "timeout", "crash"
IDLE, USUAL_TAKEOVER_KEY = "none", "f6"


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
Group = Annotated[dict[Name, Action], Field(min_length=1, max_length=256)]


def cost_term(group: str, choice: str) -> str:
    return f"cost of {group}.{choice}"


class FightEnd(Table):
    when: tuple[Condition, ...] = ()
    for_s: Seconds = 0.3
    menu: bool = False  # It is no reward term, so one can be added in the middle of a run.
    reset: tuple[ResetStep, ...] = ()


class Event(Table):
    when: tuple[Condition, ...] = Field(min_length=1)


class Fight(Table):
    ready: tuple[Condition, ...] = ()
    ready_s: Seconds = 60
    refills: tuple[str, ...] = ()
    revives: tuple[str, ...] = ()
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
    takeover_key: Key | None = None
    actions: dict[Name, Action] = Field({}, max_length=256)
    groups: dict[Name, Group] = Field({}, max_length=32)
    upkeep: dict[Name, Upkeep] = Field({}, max_length=32)
    bars: dict[Name, Bar] = Field({}, max_length=32)
    numbers: dict[Name, Number] = Field({}, max_length=8)
    events: dict[Name, Event] = Field({}, max_length=32)
    rewards: dict[str, float] = Field(min_length=1)
    endings: dict[Name, FightEnd] = {}
    routes: dict[Name, Route] = Field({}, max_length=32)
    fight: Fight = Fight()
    train: dict[str, Any] = {}

    _upgraded = model_validator(mode="before")(migrations.settings)

    @property
    def tick_s(self) -> float:
        return 1 / self.rate

    @cached_property
    def action_groups(self) -> dict[str, dict[str, Action]]:
        """`actions` is one. Each other that lacks an idle choice gets one."""
        groups = {ACTION: self.actions} if self.actions else {}
        for name, actions in self.groups.items():
            has_idle = any(action.is_idle for action in actions.values())
            groups[name] = actions if has_idle else {IDLE: Action()} | actions
        return groups

    @cached_property
    def hotkeys(self) -> dict[str, str]:
        keys = {"stop_key": self.stop_key, "pause_key": self.pause_key}
        is_free = USUAL_TAKEOVER_KEY not in {*keys.values(), *self._played_keys()}
        if takeover := self.takeover_key or (is_free and USUAL_TAKEOVER_KEY):
            keys["takeover_key"] = takeover
        return keys

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """All are recorded, weighted or not, so that stored play outlives new weights."""
        survival = [TIME] if TIME in self.rewards else []
        endings = [name for name, ending in self.screens.items() if not ending.menu]
        return (*self.bars, *self.numbers, *self.events, *survival, *endings, *self._costs())

    @cached_property
    def screens(self) -> dict[str, FightEnd]:
        """The endings that are known by sight."""
        return {name: ending for name, ending in self.endings.items() if ending.when}

    @property
    def commands(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(step.command for step in self._reset_steps() if step.command))

    def reset_of(self, ending: str) -> tuple[ResetStep, ...]:
        return self.endings[ending].reset if ending in self.endings else ()

    def watched(self, area: Rect) -> Iterator[Rect]:
        """The parts of the window, at this place, that are ever looked at."""
        boxes = [self.view, *(each.box for each in self.numbers.values())]
        boxes += [route.box for route in self.routes.values()]
        for box in (*boxes, *(each.box for _, each in self._conditions() if each.box)):
            yield Rect(*area.at(*box[:2]), *area.at(*box[2:]))
        width, height = area.right - area.left, area.bottom - area.top
        for bar in self.bars.values():
            left, top, right, bottom = map(round, bar.pixel_box(width, height))
            rim = round(bar.slack * height) + bottom - top
            x, y = area.left + left - rim, area.top + top - rim
            yield Rect.sized(x, y, right - left + 2 * rim, bottom - top + 2 * rim)

    def spec(self, size: int, colour: bool, stack: int) -> EnvSpec:
        """The run chooses the frames' size, colour and stack, and the profile the rest."""
        groups = tuple(_spec_of(name, actions) for name, actions in self.action_groups.items())
        return EnvSpec(
            game=REAL_GAME + self.name,
            view=self.view,
            images=(Image(name=FRAME, shape=(size, size, 3 if colour else 1)),),
            readings=(
                *(Reading(name=name, can_be_unknown=True) for name in (*self.bars, *self.numbers)),
                # How far each choice is in effect.
                *(
                    Reading(name=f"{each.name}.{choice}")
                    for each in groups
                    for choice in each.choices
                ),
            ),
            stack=stack,
            actions=groups,
            tick_s=self.tick_s,
            reward_terms=self.terms,
        )

    def check_fit(self, spec: EnvSpec) -> None:
        """An agent need not see every number."""
        size, _, channels = spec.images[0].shape if spec.images else (1, 1, 1)
        own, unseen = (
            self.spec(size, channels == 3, spec.stack),
            self.numbers.keys() - spec.hud_readings,
        )
        readings = tuple(reading for reading in own.readings if reading.name not in unseen)
        spec.admit(own.model_copy(update={"readings": readings}), f'The profile "{self.name}"')

    @property
    def reward_weights(self) -> dict[str, float]:
        return {term: self.rewards.get(term, 0.0) for term in self.terms} | self._costs()

    def _costs(self) -> dict[str, float]:
        return {cost_term(g, name): -each.cost for g, name, each in self._choices() if each.cost}

    def _choices(self) -> Iterator[tuple[str, str, Action]]:
        for group, actions in self.action_groups.items():
            yield from ((group, name, action) for name, action in actions.items())

    def _played_keys(self) -> set[str]:
        presses: list[Press] = [press for *_, each in self._choices() for press in each.presses]
        presses += [*self._reset_steps(), *self.upkeep.values()]
        routed = {key for route in self.routes.values() for *_, key in route.keys}
        return routed | {key for press in presses for key in press.keys}

    def _reset_steps(self) -> list[ResetStep]:
        return [step for ending in self.endings.values() for step in ending.reset]

    @model_validator(mode="before")
    @classmethod
    def _numbers_share_fonts(cls, values: Any) -> Any:
        is_table = isinstance(values, dict) and isinstance(values.get("numbers"), dict)
        return values | {"numbers": with_fonts(values["numbers"])} if is_table else values

    @model_validator(mode="after")
    def _every_group_can_choose(self) -> Self:
        if self.actions and ACTION in self.groups:
            raise ValueError(f'groups: "{ACTION}" is already the name of [actions].')
        if not self.action_groups:
            raise ValueError("give [actions], or some [groups.NAME].")
        for name, actions in self.action_groups.items():
            if len(actions) < 2 or all(each.when or each.unless for each in actions.values()):
                where = "actions" if name == ACTION and self.actions else f"groups.{name}"
                raise ValueError(
                    f"{where}: give two choices or more, one of them with no condition."
                )
        return self

    @model_validator(mode="after")
    def _names_and_keys_agree(self) -> Self:
        names = [TIME, *self.bars, *self.numbers, *self.events, *self.endings]
        for name in (name for name in names if names.count(name) > 1):
            owner = "the reward for survival" if name == TIME else "something else"
            raise ValueError(f'"{name}" is already the name of {owner}.')
        for where, name, known in self._references():
            if name not in known:
                raise ValueError(f'{where}: there is no "{name}".{did_you_mean(name, known)}')
        if len(hotkeys := set(self.hotkeys.values())) < len(self.hotkeys) or hotkeys & {*WHEEL}:
            raise ValueError("stop_key, pause_key and takeover_key must differ, and be no wheel.")
        for key in self._played_keys() & hotkeys:
            role = "takeover" if key == self.takeover_key else "stop or the pause"
            raise ValueError(f'"{key}" is the {role} key, so it cannot also be played.')
        for name in self.endings.keys() - {*self.screens, TIMEOUT, CRASH}:
            raise ValueError(f"endings.{name}: give `when`, the conditions that it is known by.")
        if self.offset_s >= self.tick_s:
            raise ValueError("offset_s must be shorter than a tick.")
        return self

    def _references(self) -> Iterator[tuple[str, str, list[str]]]:
        bars = list(self.bars)
        terms = [term for term in (*self.terms, TIME) if term not in self._costs()]
        yield from (("rewards", name, terms) for name in self.rewards)
        yield from (("fight.revives", name, bars) for name in self.fight.revives)
        yield from (("fight.refills", name, bars) for name in self.fight.refills)
        yield from (("fight.restarts", name, [*self.numbers]) for name in self.fight.restarts)
        for name, ending in self.endings.items():
            routes = filter(None, (step.route for step in ending.reset))
            yield from ((f"endings.{name}.reset", route, [*self.routes]) for route in routes)
        for where, condition in self._conditions():
            if condition.bar:
                yield where, condition.bar, bars
            if condition.number:
                yield where, condition.number, list(self.numbers)

    def _conditions(self) -> Iterator[tuple[str, Condition]]:
        yield from (("fight.ready", each) for each in self.fight.ready)
        for group, name, action in self._choices():
            where = f"actions.{name}" if group == ACTION else f"groups.{group}.{name}"
            yield from ((where, each) for each in (*action.when, *action.unless))
        for name, upkeep in self.upkeep.items():
            yield from ((f"upkeep.{name}", each) for each in upkeep.when)
        for name, event in self.events.items():
            yield from ((f"events.{name}", each) for each in event.when)
        for name, ending in self.endings.items():
            conditions = [*ending.when, *(each for step in ending.reset for each in step.until)]
            yield from ((f"endings.{name}", each) for each in conditions)


def _spec_of(group: str, actions: dict[str, Action]) -> ActionGroup:
    """A choice of another length is another choice."""
    names = (f"{n} for {each.lasts_s:g} s" if each.lasts_s else n for n, each in actions.items())
    # The flat list may have no idle choice, and stored runs begin from its first.
    is_idle = [group == ACTION or action.is_idle for action in actions.values()]
    return ActionGroup(name=group, choices=tuple(names), idle=int(np.argmax(is_idle)))
