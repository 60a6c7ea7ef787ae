"""What the acting loop plays: N games that yield steps, or nothing yet."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Bool, Float, Float32, Int, UInt8

from mikiri_core.chunk import End
from mikiri_core.spec import EnvSpec


class Observation(NamedTuple):
    """A part that a game lacks has size zero."""

    frames: UInt8[np.ndarray, "N H W C"]
    vectors: Float32[np.ndarray, "N V"]


class Ending(NamedTuple):
    env_index: int
    end: End
    cause: str


class Outcome(NamedTuple):
    """What came of the last actions."""

    actions: Int[np.ndarray, "N"]
    rewards: Float[np.ndarray, "N terms"]
    points: Float[np.ndarray, "N"]  # What the step adds to the game's score.
    life_lost: Bool[np.ndarray, "N"]
    after: Observation  # Where a game ended, this is its last sight, not the next game's first.
    endings: Sequence[Ending]


class TimeStep(NamedTuple):
    """An emulator gives both parts at once. A real game may need long to start the next fight."""

    outcome: Outcome | None
    observation: Observation | None  # It asks for actions.
    interrupted: bool = False  # The game goes on, but the next observation does not follow on.
    abandoned: bool = False  # The game ended unseen, so it has no last step and no score.


class Env(Protocol):
    contract: EnvSpec
    count: int

    def poll(self) -> TimeStep | None: ...

    def act(self, actions: Int[np.ndarray, "N"]) -> None: ...

    def close(self) -> None: ...


class Emulator(Env, Protocol):
    def poll(self) -> TimeStep: ...


# It is given the first game, as a person would see it, in RGB, before each step.
Camera = Callable[[UInt8[np.ndarray, "H W 3"]], None]


def endings_of(terminated: Bool[np.ndarray, "N"], truncated: Bool[np.ndarray, "N"]) -> list[Ending]:
    return [
        Ending(env_index, End.TERMINAL, "terminal")
        if terminated[env_index]
        else Ending(env_index, End.TIMEOUT, "timeout")
        for env_index in np.flatnonzero(terminated | truncated).tolist()
    ]
