"""Targets, as pure functions of arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxtyping import Bool, Float
    from torch import Tensor

# Keeps `squash` invertible with a bounded slope.
_LINEAR_PART = 1e-3


def lambda_returns(
    r_t: Float[Tensor, "B T"],
    discount_t: Float[Tensor, "B T"],
    v_t: Float[Tensor, "B T"],
    is_step: Bool[Tensor, "B T"],
    lambda_: float,
    n_step: int,
) -> Float[Tensor, "B T"]:
    """Peng's Q(λ) targets (Peng and Williams, 1996), cut off at n steps. λ = 1 is plain n-step.

    v_t is the greedy value of the state that each step led to. A row's steps come first and its
    padding last, and its last step bootstraps from v_t alone.
    """
    assert r_t.shape == discount_t.shape == v_t.shape == is_step.shape
    returns = one_step = r_t + discount_t * v_t
    carry_t = discount_t * lambda_ * _next(is_step)
    for _ in range(n_step - 1):
        returns = one_step.addcmul(carry_t, _next(returns) - v_t)
    return returns


def vtrace(
    v_tm1: Float[Tensor, "B T"],
    r_t: Float[Tensor, "B T"],
    discount_t: Float[Tensor, "B T"],
    v_t: Float[Tensor, "B T"],
    rho_tm1: Float[Tensor, "B T"],
    is_step: Bool[Tensor, "B T"],
    lambda_: float,
) -> tuple[Float[Tensor, "B T"], Float[Tensor, "B T"]]:
    """V-trace (Espeholt et al., 2018): each state's value target, and each action's.

    rho_tm1 is the action's probability under the learned policy over that under the one that
    played, cut off at 1.
    """
    assert v_tm1.shape == r_t.shape == discount_t.shape == v_t.shape == rho_tm1.shape
    q_tm1 = one_step = r_t + discount_t * v_t
    carry_t = discount_t * lambda_ * _next(is_step)
    for _ in range(r_t.shape[1] - 1):
        q_tm1 = one_step.addcmul(carry_t, _next(rho_tm1 * (q_tm1 - v_tm1)))
    return v_tm1 + rho_tm1 * (q_tm1 - v_tm1), q_tm1


def _next(x: Tensor) -> Tensor:
    later = x.roll(-1, 1)
    later[:, -1].zero_()
    return later


def squash(x: Tensor) -> Tensor:
    """A square-root scale on which values of any size can be learned (Pohlen et al., 2018)."""
    return x.sign() * ((x.abs() + 1).sqrt() - 1) + _LINEAR_PART * x


def unsquash(y: Tensor) -> Tensor:
    # The quadratic's root, in the form that does not cancel in fp32.
    c = y.abs() + 1 + _LINEAR_PART
    root = 2 * c / (1 + (1 + 4 * _LINEAR_PART * c).sqrt())
    return y.sign() * (root.square() - 1)
