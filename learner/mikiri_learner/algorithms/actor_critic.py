"""Actor-critic with V-trace, which stays sound when the weights that played are old."""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from mikiri_core.config.run import Config
from mikiri_learner.algorithms.base import Outputs, Targets, taken
from mikiri_learner.batch import Batch
from mikiri_learner.returns import squash, unsquash, vtrace

# Where nothing is ever paid, the critic's noise must not be blown up into advantages.
LEAST_SPREAD = 0.01


def targets(outputs: Outputs, batch: Batch, config: Config) -> Targets:
    out, is_raw = outputs.steady, not config.learner.clip_rewards
    v = unsquash(out.mean(2)) if is_raw else out.mean(2)
    log_pi_tm1 = out[:, :-1].log_softmax(2)
    rho_tm1 = (taken(log_pi_tm1, batch.a_tm1) - batch.log_mu_tm1).clamp(max=0).exp()
    value, q_tm1 = vtrace(
        v[:, :-1],
        batch.r_t,
        batch.discount_t,
        v[:, 1:],
        rho_tm1,
        batch.is_step,
        config.learner.trace_decay,
    )
    value = squash(value) if is_raw else value
    advantage = rho_tm1 * (q_tm1 - v[:, :-1])
    value_weight = torch.full_like(value, config.ac.value_weight)
    if config.ac.normalise:
        # Both, so that the size of a game's rewards does not decide who shapes the shared layers.
        advantage /= _spread(advantage, batch.is_step)
        value_weight /= _spread(value - out[:, :-1].mean(2), batch.is_step)
    return Targets(value, advantage, (log_pi_tm1, value_weight))


def _spread(x: Float[Tensor, "B T"], is_step: Bool[Tensor, "B T"]) -> Float[Tensor, ""]:
    return ((x * is_step).square().sum() / is_step.sum()).sqrt() + LEAST_SPREAD


def losses(
    out: Float[Tensor, "N actions"], a_tm1: Int[Tensor, "N"], targets: Targets, config: Config
) -> Float[Tensor, "N"]:
    log_pi, (log_pi_before, value_weight) = out.log_softmax(1), targets.more
    gain = taken(log_pi - log_pi_before, a_tm1).clamp(max=2).exp() * targets.advantage
    # PPO's penalty (Schulman et al., 2017). Unlike its clipping, it also undoes the noise that
    # an update puts into other states and actions.
    drift = (log_pi_before.exp() * (log_pi_before - log_pi)).sum(1)
    entropy = -(log_pi.exp() * log_pi).sum(1)
    value_error = (out.mean(1) - targets.value).square()
    actor_loss = config.ac.kl_weight * drift - config.ac.entropy * entropy - gain
    return actor_loss + value_weight * value_error


def imitation_losses(
    out: Float[Tensor, "N actions"], a_tm1: Int[Tensor, "N"]
) -> Float[Tensor, "N"]:
    return -taken(out.log_softmax(1), a_tm1)
