"""What a run is: its id, its network, and the contract that every producer must meet."""

from typing import Literal

from mikiri_core.config import NetworkConfig
from mikiri_core.errors import MikiriError
from mikiri_core.schema import Table, first_difference

NO_FRAME = (0, 0, 0)


class Contract(Table):
    """What is seen and what can be done. Steps under two contracts cannot be mixed."""

    game: str
    view: tuple[float, float, float, float] | None = None  # The part of a window that is seen.
    frame: tuple[int, int, int]  # Height, width and channels, or NO_FRAME.
    readings: tuple[str, ...] = ()
    stack: int
    actions: tuple[str, ...]
    vector: int  # How many floats are seen beside the frame.
    tick_s: float | None = None  # Game time per step, where the game has a clock.
    reward_terms: tuple[str, ...] = ("score",)


class Manifest(Table):
    format: Literal[1] = 1
    run_id: str
    contract: Contract
    network: NetworkConfig

    def admit(self, contract: Contract, who: str) -> None:
        if found := first_difference(contract.model_dump(), self.contract.model_dump()):
            field, theirs, ours = found
            raise MikiriError(f"{who} does not fit the run: its {field} is {theirs}, not {ours}.")
