"""Joins a fight's captures and the choices between them into steps.

The agent's are known at once. A person's wait until their input can be read with hindsight.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32, UInt8

from mikiri_actors.envs.base import Ending, Outcome, TimeStep
from mikiri_actors.screen.controller.choices import Choices
from mikiri_actors.screen.controller.controls import Press
from mikiri_actors.screen.controller.human_input import HumanInput
from mikiri_actors.screen.profile import Profile
from mikiri_core.chunk import ChosenBy
from mikiri_core.spec import Observation


@dataclass
class Sight:
    """What a capture showed. It ends one step, and begins the next."""

    at: float
    tick: int
    frame: UInt8[np.ndarray, "H W C"]
    hud: list[float]
    allowed: list[list[bool]]  # By group and choice.
    terms: Float32[np.ndarray, "terms"]
    ending: Ending | None
    follows_a_gap: bool
    by_person: bool  # Who plays the step that it begins.
    inputs_until: float | None = None  # The next capture, which may have shown no fight.


class Steps:
    def __init__(self, profile: Profile, human: HumanInput | None) -> None:
        self.choices = Choices(profile)
        self._human = human
        self._names = list(profile.action_groups)
        self._reward_weights = np.array(list(profile.reward_weights.values()))
        self._sights: deque[Sight | None] = deque()  # None is an interruption.
        self._begun: Sight | None = None  # The step whose outcome comes next.
        self._chosen: tuple[list[ChosenBy], np.ndarray] | None = None  # By whom, and at what cost.

    @property
    def awaits_the_agent(self) -> bool:
        return bool(self._begun and not self._begun.by_person)

    def add(self, sight: Sight | None) -> None:
        self._sights.append(sight)

    def end_inputs(self, at: float) -> None:
        """Call it just before every capture, so that no frame shows its own action's effect."""
        if newest := self._sights[-1] if self._sights else self._begun:
            newest.inputs_until = newest.inputs_until or at

    def hand_over(self) -> None:
        assert self._begun
        self._begun.by_person = True
        self.choices.let_go()

    def choose(self, chosen: Sequence[int]) -> dict[str, Sequence[Press]]:
        """What each group is to press. A masked choice gives way to the first that is allowed."""
        assert self._begun
        masks = self.choices.masks(self._begun.allowed, self._begun.tick)
        chosen = [
            n if mask[n] else int(mask.argmax()) for n, mask in zip(chosen, masks, strict=True)
        ]
        who = self._begin(chosen, ChosenBy.AGENT)
        return {
            name: actions[choice].presses
            for name, actions, choice, by in zip(
                self._names, self.choices.groups, chosen, who, strict=True
            )
            if by != ChosenBy.NOBODY
        }

    def is_due(self, at: float) -> bool:
        if not (self._sights and self._human and self._begun and self._begun.by_person):
            return bool(self._sights)
        plays_on = all(each and each.by_person and not each.ending for each in self._sights)
        return not plays_on or at >= (self._begun.inputs_until or 0) + self._human.hindsight_s

    def take(self, at: float) -> TimeStep | None:
        if not self.is_due(at):
            return None
        step = TimeStep(None, None, interrupted=True)
        if sight := self._sights.popleft():
            self._label()
            changes_hands = self._begun and self._begun.by_person != sight.by_person
            if sight.follows_a_gap or changes_hands:
                self.choices.let_go()
            step = self._step_to(sight)
        self._begun, self._chosen = sight if step.observation else None, None
        if not step.observation:
            self.choices.forget()
        return step

    def _label(self) -> None:
        if (begun := self._begun) and begun.by_person and self._human:
            labels = self._human.label(begun.at, begun.inputs_until or 0, begun.tick, self.choices)
            self._begin(labels, ChosenBy.PERSON)

    def _begin(self, chosen: Sequence[int | None], by: ChosenBy) -> list[ChosenBy]:
        assert self._begun
        pairs = zip(chosen, self.choices.running(self._begun.tick), strict=True)
        who = [
            ChosenBy.NOBODY if choice is None or running is not None else by
            for choice, running in pairs
        ]
        self._chosen = who, self.choices.begin(chosen, self._begun.at, self._begun.tick)
        return who

    def _step_to(self, sight: Sight) -> TimeStep:
        choices, groups = self.choices, len(self._names)
        readings = np.array([[*sight.hud, *choices.in_effect(sight.at, sight.tick)]], np.float32)
        mask = np.concatenate(choices.masks(sight.allowed, sight.tick))[None]
        observation, outcome = Observation((sight.frame[None],), readings, mask), None
        if self._chosen or sight.ending:
            # With no step begun, it has ended during a pause, and still gets its last step.
            who, costs = self._chosen or ([ChosenBy.NOBODY] * groups, 0)
            terms = (sight.terms + costs)[None]
            outcome = Outcome(
                actions=np.array([[choice or 0 for choice in choices.last]]),
                rewards=terms,
                points=terms @ self._reward_weights,
                life_lost=np.zeros(1, bool),
                after=observation,
                endings=[sight.ending] if sight.ending else [],
                chosen_by=np.array([who], np.uint8),
            )
        if sight.ending:
            return TimeStep(outcome, None)
        return TimeStep(outcome, observation, interrupted=sight.follows_a_gap)
