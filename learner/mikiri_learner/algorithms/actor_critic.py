"""Actor-critic with V-trace, which stays sound when the weights that played are old.

The policy is a product over the action groups that were free to choose.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from mikiri_core.config.run import Config, NetworkConfig
from mikiri_core.config.schema import Table
from mikiri_core.spec import Head
from mikiri_learner.algorithms.base import Algorithm, masked, taken
from mikiri_learner.returns import squash, unsquash, vtrace

if TYPE_CHECKING:
    from jaxtyping import Bool, Float
    from torch import Tensor

    from mikiri_core.networks.network import Outputs
    from mikiri_core.policy import PerChoice
    from mikiri_learner.algorithms.base import Targets
    from mikiri_learner.batch import Batch, Steps

# Where nothing is ever paid, the critic's noise must not be blown up into advantages.
LEAST_SPREAD = 0.01
MOST_LOG_RATIO = 2


class ActorCriticSettings(Table):
    kl_weight: float = Field(1, ge=0, description="The pull towards the averaged policy.")
    value_weight: float = Field(1, gt=0, description="The weight of the critic's squared error.")
    entropy: float = Field(0.02, ge=0, description="The bonus for an undecided policy.")
    normalise: bool = Field(
        True, description="Scale a round's advantages and errors to a spread of 1."
    )


class ActorCritic(Algorithm[ActorCriticSettings]):
    Settings = ActorCriticSettings
    is_stochastic = True

    @staticmethod
    def check(config: Config) -> None:
        if not config.network.dueling:
            raise ValueError("Actor-critic needs network.dueling, which gives the critic's value.")

    @staticmethod
    def heads(config: NetworkConfig) -> dict[str, Head]:
        return {"policy": Head("choices", centred=True, idle_lead=3), "value": Head(1)}

    @staticmethod
    def preferences(outputs: Outputs) -> PerChoice:
        """Logits may have any offset. With the value as theirs, they read like action values."""
        return outputs["policy"] + outputs["value"][..., None]

    @staticmethod
    def probabilities(preferences: PerChoice, mask: Tensor) -> PerChoice:
        return masked(preferences, mask).softmax(-1)

    def targets(self, outputs: Outputs, batch: Batch) -> Targets:
        steps, is_raw = batch.steps, not self.config.learner.clip_rewards
        predicted = outputs["value"][..., 0]
        v = unsquash(predicted) if is_raw else predicted
        log_pi_tm1 = masked(outputs["policy"][:, :-1], steps.mask_tm1).log_softmax(-1)
        log_ratio = _of_free_groups(taken(log_pi_tm1, steps.a_tm1) - steps.log_mu_tm1, steps)
        rho_tm1 = log_ratio.clamp(max=0).exp()
        value, q_tm1 = vtrace(
            v[:, :-1],
            steps.r_t,
            steps.discount_t,
            v[:, 1:],
            rho_tm1,
            steps.is_step,
            self.config.learner.trace_decay,
        )
        value = squash(value) if is_raw else value
        advantage = rho_tm1 * (q_tm1 - v[:, :-1])
        scale = value.new_full(value.shape, self.settings.value_weight)
        if self.settings.normalise:
            # Both, so that the size of the rewards does not decide who shapes the shared layers.
            advantage = advantage / _spread(advantage, steps.is_step)
            scale = scale / _spread(value - predicted[:, :-1], steps.is_step)
        return {"value": value, "value_scale": scale, "error": advantage, "log_pi": log_pi_tm1}

    def losses(self, outputs: Outputs, steps: Steps, targets: Targets) -> Float[Tensor, "N"]:
        log_pi = masked(outputs["policy"], steps.mask_tm1).log_softmax(-1)
        before, advantage = targets["log_pi"], targets["error"]
        log_ratio = _of_free_groups(taken(log_pi - before, steps.a_tm1), steps)
        gain = log_ratio.clamp(max=MOST_LOG_RATIO).exp() * advantage
        # PPO's penalty (Schulman et al., 2017). Unlike its clipping, it also undoes the noise that
        # an update puts into other states and actions.
        kl = _of_free_groups((before.exp() * (before - log_pi)).sum(-1), steps)
        entropy = _of_free_groups(-(log_pi.exp() * log_pi).sum(-1), steps)
        actor_loss = self.settings.kl_weight * kl - self.settings.entropy * entropy - gain
        value_error = (outputs["value"][..., 0] - targets["value"]).square()
        return actor_loss + targets["value_scale"] * value_error

    def imitation_losses(self, outputs: Outputs, steps: Steps) -> Float[Tensor, "N groups"]:
        return -taken(masked(outputs["policy"], steps.mask_tm1).log_softmax(-1), steps.a_tm1)


def _of_free_groups(x: Float[Tensor, "*B groups"], steps: Steps) -> Float[Tensor, "*B"]:
    return (x * steps.is_free).sum(-1)


def _spread(x: Float[Tensor, "B T"], is_step: Bool[Tensor, "B T"]) -> Float[Tensor, ""]:
    return ((x * is_step).square().sum() / is_step.sum()).sqrt() + LEAST_SPREAD
