"""Muon (Jordan et al., 2024): momentum whose singular values are all pushed towards 1.

PyTorch's own takes no convolutions, and always works in bf16, which most CPUs only emulate.
"""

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


def muon(
    weights: list[Tensor], grads: list[Tensor], momenta: list[Tensor], lr: float, dtype: torch.dtype
) -> None:
    for weight, grad, momentum in zip(weights, grads, momenta, strict=True):
        momentum.lerp_(grad, 1 - MOMENTUM)
        # Channels go last, as they lie in memory, so flattening a kernel copies nothing.
        ahead = grad.lerp(momentum, MOMENTUM).movedim(1, -1)
        update = orthogonalised(ahead.flatten(1).to(dtype))
        rate = lr * _ADAM_RMS * max(update.shape) ** 0.5
        weight.movedim(1, -1).sub_(update.reshape(ahead.shape), alpha=rate)
