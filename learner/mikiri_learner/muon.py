"""Muon (Jordan et al., 2024): momentum whose singular values are all pushed towards 1.

PyTorch's own takes no convolutions, and always works in bf16, which most CPUs only emulate.
"""

from collections.abc import Iterable

import torch
from jaxtyping import Float
from torch import Tensor

MOMENTUM = 0.95
ITERATIONS = 5
_QUINTIC = 3.4445, -4.7750, 2.0315
# Gives an update about the size of Adam's, so that the two rates can be compared.
_ADAM_RMS = 0.2


def orthogonalised(matrix: Float[Tensor, "rows columns"]) -> Float[Tensor, "rows columns"]:
    """Newton-Schulz iteration. It is rough: singular values end between about 0.7 and 1.2."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _QUINTIC
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
            # Channels go last, as they lie in memory, so flattening a kernel copies nothing.
            ahead = weight.grad.lerp(momentum, MOMENTUM).movedim(1, -1)
            update = orthogonalised(ahead.flatten(1).to(self._dtype))
            rate = group["lr"] * _ADAM_RMS * max(update.shape) ** 0.5
            weight.movedim(1, -1).sub_(update.reshape(ahead.shape), alpha=rate)
