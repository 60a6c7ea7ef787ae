"""Targets, as pure functions of arrays."""

import torch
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
) -> Float[Tensor, "B T"]:
    """Peng's Q(λ) targets (Peng and Williams, 1996).

    v_t is the greedy value of the state that each step led to. A row's steps come first and its
    padding last, and its last step bootstraps from v_t alone.
    """
    assert r_t.shape == discount_t.shape == v_t.shape == is_step.shape
    lambda_t = lambda_ * torch.nn.functional.pad(is_step[:, 1:], (0, 1))
    near_t = r_t + discount_t * (1 - lambda_t) * v_t
    carry_t = discount_t * lambda_t
    returns = [torch.zeros_like(r_t[:, 0])]
    for t in reversed(range(r_t.shape[1])):
        returns.append(torch.addcmul(near_t[:, t], carry_t[:, t], returns[-1]))
    return torch.stack(returns[:0:-1], dim=1)


def squash(x: Tensor) -> Tensor:
    """A square-root scale on which values of any size can be learned (Pohlen et al., 2018)."""
    return x.sign() * ((x.abs() + 1).sqrt() - 1) + _LINEAR_PART * x


def unsquash(y: Tensor) -> Tensor:
    # The quadratic's root, in the form that does not cancel in fp32.
    c = y.abs() + 1 + _LINEAR_PART
    root = 2 * c / (1 + (1 + 4 * _LINEAR_PART * c).sqrt())
    return y.sign() * (root.square() - 1)
