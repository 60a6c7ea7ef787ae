"""DQN with λ-returns."""

from jaxtyping import Float, Int
from torch import Tensor

from mikiri_core.config.run import Config
from mikiri_learner.algorithms.base import Outputs, Targets, taken
from mikiri_learner.batch import Batch
from mikiri_learner.returns import lambda_returns, squash, unsquash

# A person's action should lead the others by a few times this.
IMITATION_GAP = 0.05


def targets(outputs: Outputs, batch: Batch, config: Config) -> Targets:
    q, is_raw = outputs.steady, not config.learner.clip_rewards
    best = q.amax(2)
    # Double Q (van Hasselt et al., 2016): one network picks the action and another values it.
    v = taken(q, outputs.trained().argmax(2)) if config.dqn.double_q else best
    returns = lambda_returns(
        batch.r_t,
        batch.discount_t,
        unsquash(v[:, 1:]) if is_raw else v[:, 1:],
        batch.is_step,
        config.learner.trace_decay,
        config.dqn.n_step,
    )
    q_tm1 = taken(q[:, :-1], batch.a_tm1)
    # Advantage learning (Bellemare et al., 2016) widens the gap to the best action, so that
    # small errors change the choice less often.
    value = (squash(returns) if is_raw else returns) - config.dqn.action_gap * (
        best[:, :-1] - q_tm1
    )
    return Targets(value, value - q_tm1)


def losses(
    out: Float[Tensor, "N actions"], a_tm1: Int[Tensor, "N"], targets: Targets, config: Config
) -> Float[Tensor, "N"]:
    return (taken(out, a_tm1) - targets.value).square()


def imitation_losses(
    out: Float[Tensor, "N actions"], a_tm1: Int[Tensor, "N"]
) -> Float[Tensor, "N"]:
    """A smooth form of the large-margin loss (Hester et al., 2018), which forgives stray keys."""
    return -IMITATION_GAP * taken((out / IMITATION_GAP).log_softmax(1), a_tm1)
