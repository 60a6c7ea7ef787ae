"""DQN with λ-returns: a round's targets are fixed before it trains."""

import torch
from jaxtyping import Float, Int
from torch import Tensor

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config import LearnerConfig
from mikiri_core.network import Network
from mikiri_learner.returns import lambda_returns, squash, unsquash
from mikiri_learner.round import Round

# On a CPU, forward passes of about this many stacks stay in the cache.
_CPU_SLICE = 8 * (CHUNK_STEPS + 1)


@torch.no_grad()
def targets(network: Network, round_: Round, config: LearnerConfig) -> Float[Tensor, "B T"]:
    stacks = round_.stacks.flatten(0, 1)
    slices = stacks.split(_CPU_SLICE) if stacks.is_cpu else [stacks]
    q = torch.cat([network(round_.seen, part) for part in slices])
    q = q.unflatten(0, round_.stacks.shape[:2])
    v = q.amax(2)
    v_t = v[:, 1:] if config.clip_rewards else unsquash(v[:, 1:])
    returns = lambda_returns(round_.r_t, round_.discount_t, v_t, round_.is_step, config.trace_decay)
    if not config.clip_rewards:
        returns = squash(returns)
    # Advantage learning (Bellemare et al., 2016) widens the gap to the best action, so that
    # small errors change the choice less often.
    gap_tm1: Tensor = v[:, :-1] - q[:, :-1].gather(2, round_.a_tm1[..., None])[..., 0]
    return returns - config.action_gap * gap_tm1


def loss(
    network: Network, round_: Round, target: Float[Tensor, "B T"], steps: Int[Tensor, "N"]
) -> Float[Tensor, ""]:
    """The mean squared error over some steps of a round, given as flat indices."""
    at = steps // target.shape[1], steps % target.shape[1]
    q_tm1 = network(round_.seen, round_.stacks[at])
    taken = q_tm1.gather(1, round_.a_tm1[at][:, None])[:, 0]
    return torch.nn.functional.mse_loss(taken, target[at])
