"""What the acting loop plays: N games that yield steps, or nothing yet."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Bool, Float, Float32, Int, UInt8

from mikiri_core.chunk import End
from mikiri_core.manifest import Contract


class Observation(NamedTuple):
    """A part that a game lacks has size zero."""

    frames: UInt8[np.ndarray, "N H W C"]
    vectors: Float32[np.ndarray, "N V"]


class Ending(NamedTuple):
    game: int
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


class Turn(NamedTuple):
    """An emulator gives both parts at once. A real game may need long to start the next fight."""

    outcome: Outcome | None
    observation: Observation | None  # It asks for actions.
    interrupted: bool = False  # The game goes on, but the next observation does not follow on.
    abandoned: bool = False  # The game ended unseen, so it has no last step and no score.


class Source(Protocol):
    contract: Contract
    count: int

    def poll(self) -> Turn | None: ...

    def act(self, actions: Int[np.ndarray, "N"]) -> None: ...

    def close(self) -> None: ...


class Emulator(Source, Protocol):
    def poll(self) -> Turn: ...


# It is given the first game, as a person would see it, in RGB, before each step.
Camera = Callable[[UInt8[np.ndarray, "H W 3"]], None]


def endings_of(terminated: Bool[np.ndarray, "N"], truncated: Bool[np.ndarray, "N"]) -> list[Ending]:
    return [
        Ending(game, End.TERMINAL, "terminal")
        if terminated[game]
        else Ending(game, End.TIMEOUT, "timeout")
        for game in np.flatnonzero(terminated | truncated).tolist()
    ]
