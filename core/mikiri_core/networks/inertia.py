"""A prior that keeps each group's last choice, as in G-learning (Fox et al., 2016).

Most choices matter little, so the largest of their values is mostly noise. An agent that follows it
mashes keys, is never free when it matters, and so never finds out what would have worked.
"""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

# The chance that a group keeps its choice when all are worth the same.
KEPT = 0.9


def leads(
    previous: Int[Tensor, "*B groups"], exists: Bool[Tensor, "groups most"], temperature: float
) -> Float[Tensor, "*B groups most"]:
    """What the prior adds to each choice's value."""
    odds = KEPT / (1 - KEPT) * (exists.sum(1, keepdim=True) - 1).clamp(min=1)
    is_previous = previous[..., None] == torch.arange(exists.shape[1], device=exists.device)
    return temperature * odds.log() * is_previous
