"""What an actor plays: N environments that yield steps, or nothing yet."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from mikiri_core.chunk import ChosenBy, End
from mikiri_core.spec import EnvSpec, Observation


class Ending(NamedTuple):
    """With End.CUT the environment has crashed: its last step is void, and so is its score."""

    env_index: int
    end: End
    cause: str


class Outcome(NamedTuple):
    """What came of the last actions."""

    actions: Int[np.ndarray, "N groups"]
    rewards: Float[np.ndarray, "N terms"]
    points: Float[np.ndarray, "N"]  # What the step adds to the episode's score.
    life_lost: Bool[np.ndarray, "N"]
    after: Observation  # Where an episode ended, this is its last, not the next one's first.
    endings: Sequence[Ending]
    chosen_by: ChosenBy | UInt8[np.ndarray, "N groups"] = ChosenBy.AGENT


class TimeStep(NamedTuple):
    """An emulator gives both parts at once. A real game may need long to start the next fight."""

    outcome: Outcome | None
    observation: Observation | None  # It asks for actions.
    interrupted: bool = False  # The episode goes on, but the next observation does not follow on.


class Env(Protocol):
    spec: EnvSpec
    count: int

    def poll(self) -> TimeStep | None: ...

    def act(self, actions: Int[np.ndarray, "N groups"]) -> None: ...

    def close(self) -> None: ...


class Emulator(Env, Protocol):
    def poll(self) -> TimeStep: ...


# It is given the first environment, as a person would see it, in RGB, before each step.
Camera = Callable[[UInt8[np.ndarray, "H W 3"]], None]


def endings_of(terminated: Bool[np.ndarray, "N"], truncated: Bool[np.ndarray, "N"]) -> list[Ending]:
    return [
        Ending(env_index, End.TERMINAL, "terminal")
        if terminated[env_index]
        else Ending(env_index, End.TIMEOUT, "timeout")
        for env_index in (terminated | truncated).nonzero()[0].tolist()
    ]
