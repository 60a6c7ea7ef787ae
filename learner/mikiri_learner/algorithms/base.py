"""What an algorithm is to the trainer: a module with three pure functions."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from jaxtyping import Float, Int
from torch import Tensor

from mikiri_core.config.run import Config
from mikiri_learner.batch import Batch


class Outputs(NamedTuple):
    """The network's numbers for every stack of a round."""

    steady: Float[Tensor, "B T+1 actions"]  # By the target network, or else the averaged weights.
    trained: Callable[[], Float[Tensor, "B T+1 actions"]]  # It costs another pass.


class Targets(NamedTuple):
    """What is fixed for each step before a round trains."""

    value: Tensor
    advantage: Tensor  # How much better the step went than was expected.
    more: tuple[Tensor, ...] = ()  # Whatever else the algorithm's loss needs.

    def at(self, steps: tuple[Tensor, Tensor]) -> "Targets":
        more = tuple(part[steps] for part in self.more)
        return Targets(self.value[steps], self.advantage[steps], more)


class Algorithm(Protocol):
    def targets(self, outputs: Outputs, batch: Batch, config: Config) -> Targets: ...

    def losses(
        self,
        out: Float[Tensor, "N actions"],
        a_tm1: Int[Tensor, "N"],
        targets: Targets,
        config: Config,
    ) -> Float[Tensor, "N"]: ...

    def imitation_losses(
        self, out: Float[Tensor, "N actions"], a_tm1: Int[Tensor, "N"]
    ) -> Float[Tensor, "N"]: ...


def taken(out: Float[Tensor, "*N actions"], actions: Int[Tensor, "*N"]) -> Float[Tensor, "*N"]:
    return out.gather(-1, actions[..., None])[..., 0]
