"""What an algorithm is: its heads, its way to act, its targets and loss, and its settings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar, cast

from mikiri_core.config.run import Config, NetworkConfig
from mikiri_core.config.schema import Table
from mikiri_core.spec import Head

if TYPE_CHECKING:
    from jaxtyping import Float, Int
    from torch import Tensor

    from mikiri_core.networks.network import Network, Outputs
    from mikiri_core.policy import PerChoice
    from mikiri_learner.batch import Batch, Steps

    # Fixed for each step before a round trains. "error" is how far off the weights were.
    Targets = dict[str, Tensor]

Own = TypeVar("Own", bound=Table)

# Finite, so that a forbidden choice's probability of 0 times its logarithm is 0.
_FORBIDDEN = -1e9


class Algorithm(ABC, Generic[Own]):
    """Actors use the class, and the learner an instance. All but `after_round` is replayable."""

    Settings: ClassVar[type[Table]] = Table
    is_stochastic: ClassVar[bool]  # Its preferences are logits. Otherwise they are action values.

    def __init__(self, config: Config, online: Network) -> None:
        self.config = config
        self.settings = cast(Own, self.Settings(**getattr(config, config.learner.algo, {})))
        self.online = online
        # The average plays: it is steadier than the weights that it follows.
        self.average = deepcopy(online).requires_grad_(False)
        self.target = self.average  # It gives the outputs from which targets are made.

    @staticmethod
    def check(config: Config) -> None:
        """Raises ValueError for settings that it cannot honour."""

    @staticmethod
    @abstractmethod
    def heads(config: NetworkConfig) -> dict[str, Head]: ...

    @staticmethod
    @abstractmethod
    def preferences(outputs: Outputs) -> PerChoice:
        """A number for each choice, higher for a better one."""

    @staticmethod
    @abstractmethod
    def probabilities(preferences: PerChoice, mask: Tensor) -> PerChoice:
        """How it acts, before ε is mixed in."""

    @abstractmethod
    def targets(self, outputs: Outputs, batch: Batch) -> Targets:
        """`outputs` are the target network's, for each of the T + 1 stacks of each row."""

    @abstractmethod
    def losses(self, outputs: Outputs, steps: Steps, targets: Targets) -> Float[Tensor, "N"]: ...

    @abstractmethod
    def imitation_losses(self, outputs: Outputs, steps: Steps) -> Float[Tensor, "N groups"]:
        """For copying each group's choice. It counts where a person made that."""

    def after_update(self) -> None:
        self.average.move_towards(self.online, 1 / self.config.learner.average_updates)

    def after_round(self, updates: range) -> None:
        """`updates` numbers those that the round made, counting from 1 in the run."""

    def networks(self) -> dict[str, Network]:
        """By their names in a checkpoint."""
        target = {} if self.target is self.average else {"target": self.target}
        return {"network": self.average, "online": self.online} | target


def masked(values: PerChoice, mask: Tensor) -> PerChoice:
    return values.masked_fill(~mask, _FORBIDDEN)


def taken(values: PerChoice, actions: Int[Tensor, "*B groups"]) -> Float[Tensor, "*B groups"]:
    return values.gather(-1, actions[..., None])[..., 0]
