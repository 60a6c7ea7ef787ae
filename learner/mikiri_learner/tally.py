"""What recent steps were paid for, what they chose and what they could not read."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from mikiri_core.chunk import Chunk
from mikiri_core.spec import EnvSpec

# A step counts half as much once so many more have been played.
HALF_LIFE_STEPS = 3000


class Term(BaseModel):
    """Means for a step, after the term's weight."""

    reward: float
    size: float  # Gains and losses do not cancel in it.
    has_paid: bool  # Ever.


class Tally(BaseModel):
    steps: int = 0
    terms: dict[str, Term] = {}
    choices: dict[str, dict[str, float]] = {}  # Shares, by group.
    unknown: dict[str, float] = {}  # For each bar and number, the share of steps.

    def followed_by(self, later: "Tally") -> "Tally":
        """It has the later one's names, since a profile can change."""
        if not later.steps:
            return self
        steps = self.steps + later.steps
        share = max(later.steps / steps, 1 - 0.5 ** (later.steps / HALF_LIFE_STEPS))

        def mixed(old: float, new: float) -> float:
            return old + share * (new - old)

        def all_mixed(old: Mapping[str, float], new: Mapping[str, float]) -> dict[str, float]:
            if old.keys() != new.keys():
                return dict(new)
            return {name: mixed(old[name], value) for name, value in new.items()}

        pairs = {name: (self.terms.get(name, new), new) for name, new in later.terms.items()}
        return Tally(
            steps=steps,
            terms={
                name: Term(
                    reward=mixed(old.reward, new.reward),
                    size=mixed(old.size, new.size),
                    has_paid=old.has_paid or new.has_paid,
                )
                for name, (old, new) in pairs.items()
            },
            choices={
                n: all_mixed(self.choices.get(n, {}), new) for n, new in later.choices.items()
            },
            unknown=all_mixed(self.unknown, later.unknown),
        )


class Tallier:
    """The sums wait until they are asked for, so that a chunk costs next to nothing."""

    def __init__(self, spec: EnvSpec, weights: Mapping[str, float]) -> None:
        self._spec = spec
        self._weights = np.array([weights.get(term, 1.0) for term in spec.reward_terms])
        places = {column: place for place, column in enumerate(spec.columns)}
        self._is_known = {r.name: places[r, r.size] for r in spec.readings if r.can_be_unknown}
        self._columns = np.array([*self._is_known.values()], int)
        self._parts: list[tuple[np.ndarray, ...]] = []

    def add(self, chunk: Chunk) -> None:
        is_known = chunk.readings[self._spec.stack :, self._columns]
        self._parts.append((chunk.rewards.copy(), chunk.actions.copy(), is_known))

    def take(self) -> Tally:
        """Of what was added since the last call."""
        if not self._parts:
            return Tally()
        rewards, actions, is_known = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts, spec = [], self._spec
        paid = zip(spec.reward_terms, self._weights, (rewards * self._weights).T, strict=True)
        return Tally(
            steps=len(actions),
            terms={
                name: Term(reward=each.mean(), size=abs(each).mean(), has_paid=bool(each.any()))
                for name, weight, each in paid
                if weight
            },
            choices={
                group.name: {name: (made == n).mean() for n, name in enumerate(group.choices)}
                for group, made in zip(spec.actions, actions.T, strict=True)
            },
            unknown=dict(zip(self._is_known, 1 - is_known.mean(0), strict=True)),
        )
