"""Playing whole episodes for their scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mikiri_actors.envs.base import Emulator
from mikiri_core.chunk import Episode
from mikiri_core.spec import Decision, Observation

EPISODES_AT_ONCE = 32


class Player(Protocol):
    """What is needed of a policy."""

    def act(
        self, observation: Observation, previous_actions: np.ndarray, is_first: np.ndarray, /
    ) -> Decision: ...

    def keep(self, rows: Sequence[int], /) -> None: ...


@dataclass
class _Playing:
    number: int
    emulator: Emulator
    observation: Observation
    previous_action: np.ndarray
    score: float = 0.0
    length: int = 0


def play_episodes(
    open_env: Callable[[int], Emulator], policy: Player, count: int, at_once: int = EPISODES_AT_ONCE
) -> list[Episode]:
    """Plays episodes 0 to `count - 1` to their ends, each in an emulator of its own.

    Taking the first episodes that a vector of emulators finishes would favour short ones.
    """

    def begin(number: int) -> _Playing:
        emulator = open_env(number)
        observation = emulator.poll().observation
        assert observation
        return _Playing(number, emulator, observation, emulator.spec.idle_action)

    results: dict[int, Episode] = {}
    waiting = iter(range(at_once, count))
    rows = [begin(number) for number in range(min(at_once, count))]
    while rows:
        previous_actions = np.array([row.previous_action for row in rows])
        is_first = np.array([not row.length for row in rows])
        decision = policy.act(
            _joined([row.observation for row in rows]), previous_actions, is_first
        )
        for row, action in zip(rows, decision.actions, strict=True):
            row.emulator.act(action[None])
            row.previous_action = action
        for place, row in enumerate(rows):
            outcome, observation, *_ = row.emulator.poll()
            assert outcome and observation
            row.observation = observation
            row.score += float(outcome.points[0])
            row.length += 1
            for ending in outcome.endings:
                if not ending.end.ends_episode:  # It crashed, and has begun again.
                    row.score, row.length, row.previous_action = (
                        0.0,
                        0,
                        row.emulator.spec.idle_action,
                    )
                    continue
                results[row.number] = Episode(row.score, row.length, ending.cause)
                row.emulator.close()
                if (number := next(waiting, None)) is not None:
                    rows[place] = begin(number)
        going_on = [place for place, row in enumerate(rows) if row.number not in results]
        if len(going_on) < len(rows):
            rows = [rows[place] for place in going_on]
            policy.keep(going_on)
    return [results[number] for number in range(count)]


def _joined(observations: Sequence[Observation]) -> Observation:
    images, readings, masks = zip(*observations, strict=True)
    mask = None if masks[0] is None else np.concatenate(masks)
    by_image = zip(*images, strict=True)
    return Observation(tuple(map(np.concatenate, by_image)), np.concatenate(readings), mask)
