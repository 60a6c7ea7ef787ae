"""What a run is: its id, its network, and the contract that every producer must meet."""

from typing import Annotated, Literal

from pydantic import Field

from mikiri_core.config.run import NetworkConfig
from mikiri_core.config.schema import Table, first_difference
from mikiri_core.errors import MikiriError

NO_FRAME = (0, 0, 0)
# A contract may come from a file, and it says how much memory a chunk may claim.
MAX_VECTOR = 1 << 20
Side = Annotated[int, Field(ge=0, le=256)]
Channels = Annotated[int, Field(ge=0, le=3)]


class EnvSpec(Table):
    """What is seen and what can be done. Steps under two contracts cannot be mixed."""

    game: str
    view: tuple[float, float, float, float] | None = None  # The part of a window that is seen.
    frame: tuple[Side, Side, Channels]  # Height, width and channels, or NO_FRAME.
    readings: tuple[str, ...] = ()
    stack: int = Field(ge=1, le=16)
    actions: tuple[str, ...]
    vector: int = Field(ge=0, le=MAX_VECTOR)  # How many floats are seen beside the frame.
    tick_s: float | None = None  # Game time per step, where the game has a clock.
    reward_terms: tuple[str, ...] = ("score",)

    def admit(self, other: "EnvSpec", who: str) -> None:
        if found := first_difference(other.model_dump(), self.model_dump()):
            field, theirs, ours = found
            raise MikiriError(f"{who} does not fit the run: its {field} is {theirs}, not {ours}.")


class Manifest(Table):
    format: Literal[1] = 1
    run_id: str
    contract: EnvSpec
    network: NetworkConfig

    def admit(self, contract: EnvSpec, who: str) -> None:
        self.contract.admit(contract, who)
