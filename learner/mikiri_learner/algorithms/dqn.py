"""DQN with λ-returns. An action's value is a sum over its groups (Tavakoli et al., 2018)."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING

from pydantic import Field

from mikiri_core.config.run import Config, NetworkConfig
from mikiri_core.config.schema import Table
from mikiri_core.spec import Head
from mikiri_learner.algorithms.base import Algorithm, masked, taken
from mikiri_learner.returns import lambda_returns, squash, unsquash

if TYPE_CHECKING:
    from jaxtyping import Float, Int
    from torch import Tensor

    from mikiri_core.networks.network import Network, Outputs
    from mikiri_core.policy import PerChoice
    from mikiri_learner.algorithms.base import Targets
    from mikiri_learner.batch import Batch, Steps

# A person's action should lead the others by a few times this.
IMITATION_GAP = 0.05
# Noise cannot close a gap this wide, so widening it further would only use up the network.
WIDEST_GAP = 1


class DqnSettings(Table):
    n_step: int = Field(32, ge=1, le=32, description="A return looks at most this far ahead.")
    action_gap: float = Field(
        0.5, ge=0, lt=1, description="Targets lose this share of the gap to the best action."
    )
    target_updates: int = Field(
        0, ge=0, description="Updates between copies to a target network; 0 is none."
    )
    double_q: bool = Field(False, description="The trained weights pick a target's action.")


class Dqn(Algorithm[DqnSettings]):
    Settings = DqnSettings
    is_stochastic = False

    def __init__(self, config: Config, online: Network) -> None:
        super().__init__(config, online)
        if self.settings.target_updates:
            self.target = deepcopy(self.average)

    @staticmethod
    def heads(config: NetworkConfig) -> dict[str, Head]:
        q = Head("choices", centred=config.dueling, idle_lead=0.01)
        return {"q": q, "value": Head(1)} if config.dueling else {"q": q}

    @staticmethod
    def preferences(outputs: Outputs) -> PerChoice:
        q = outputs["q"] + outputs["lead"] if "lead" in outputs else outputs["q"]
        return q + outputs["value"][..., None] if "value" in outputs else q

    @staticmethod
    def probabilities(preferences: PerChoice, mask: Tensor) -> PerChoice:
        best = masked(preferences, mask).argmax(-1, keepdim=True)
        return preferences.new_zeros(preferences.shape).scatter(-1, best, 1)

    def targets(self, outputs: Outputs, batch: Batch) -> Targets:
        steps, learner = batch.steps, self.config.learner
        q, is_raw = masked(outputs["q"], batch.masks), not learner.clip_rewards
        # Double Q (van Hasselt et al., 2016): one network picks the action and another values it.
        picks = (
            masked(batch.unroll(self.online)[0]["q"], batch.masks) if self.settings.double_q else q
        )
        if temperature := self.online.temperature:
            # Expected Sarsa: a state is worth what the agent would really do there.
            chances = ((picks + outputs.get("lead", 0)) / temperature).softmax(-1)
            usual = (chances * outputs["q"]).sum(-1)
            v = _with_value(outputs, usual)
        else:
            usual, v = q.amax(-1), _action_values(outputs, picks.argmax(-1))
        gap = (usual[:, :-1] - taken(q[:, :-1], steps.a_tm1)).sum(-1).clamp(max=WIDEST_GAP)
        returns = lambda_returns(
            steps.r_t,
            steps.discount_t,
            unsquash(v[:, 1:]) if is_raw else v[:, 1:],
            steps.is_step,
            learner.trace_decay,
            self.settings.n_step,
        )
        # Advantage learning (Bellemare et al., 2016) widens the gap to the best action, so that
        # small errors change the choice less often.
        target = (squash(returns) if is_raw else returns) - self.settings.action_gap * gap
        before = {name: head[:, :-1] for name, head in outputs.items()}
        return {"q": target, "error": target - _action_values(before, steps.a_tm1)}

    def losses(self, outputs: Outputs, steps: Steps, targets: Targets) -> Float[Tensor, "N"]:
        return (_action_values(outputs, steps.a_tm1) - targets["q"]).square()

    def imitation_losses(self, outputs: Outputs, steps: Steps) -> Float[Tensor, "N groups"]:
        """A smooth large-margin loss (Hester et al., 2018), which forgives stray keys."""
        log_pi = masked(outputs["q"] / IMITATION_GAP, steps.mask_tm1).log_softmax(-1)
        return -IMITATION_GAP * taken(log_pi, steps.a_tm1)

    def after_round(self, updates: range) -> None:
        period = self.settings.target_updates
        if period and any(update % period == 0 for update in updates):
            self.target.load_state_dict(self.average.state_dict())


def _action_values(outputs: Outputs, actions: Int[Tensor, "*B groups"]) -> Float[Tensor, "*B"]:
    return _with_value(outputs, taken(outputs["q"], actions))


def _with_value(outputs: Outputs, by_group: Float[Tensor, "*B groups"]) -> Float[Tensor, "*B"]:
    summed = by_group.sum(-1)
    return summed + outputs["value"][..., 0] if "value" in outputs else summed
