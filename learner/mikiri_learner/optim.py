"""The optimisers. Each reads its rate from a tensor, so that its step can be replayed."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim import Adam, Optimizer

from mikiri_core.config.run import LearnerConfig
from mikiri_core.networks.network import Network, Tower
from mikiri_core.tensors import Arrays

MOMENTUM = 0.95
ITERATIONS = 5
_QUINTIC = 3.4445, -4.7750, 2.0315
# Gives an update about the size of Adam's, so that the two rates can be compared.
_ADAM_RMS = 0.2
# After this many steps, Adam's bias correction is 1.
_LONG_AGO = 1e4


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


class Muon(Optimizer):
    """Momentum whose singular values are all pushed towards 1 (Jordan et al., 2024).

    PyTorch's own takes no convolutions, and always works in bf16, which most CPUs only emulate.
    """

    def __init__(self, weights: Iterable[Tensor], lr: Tensor, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr, "dtype": dtype})
        for weight in self.param_groups[0]["params"]:
            self.state[weight]["momentum"] = torch.zeros_like(weight)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
            # Channels go last, as they lie in memory, so flattening a kernel copies nothing.
            ahead = weight.grad.lerp(momentum, MOMENTUM).movedim(1, -1)
            update = orthogonalised(ahead.flatten(1).to(group["dtype"]))
            scale = _ADAM_RMS * max(update.shape) ** 0.5
            weight.movedim(1, -1).addcmul_(update.reshape(ahead.shape), group["lr"], value=-scale)


def _adam(weights: list[Tensor], first_step: float = 0, **options: Any) -> Adam:
    """Only its fused form takes the rate and the count of steps without `.item()` on any device."""
    first = weights[0]
    adam = Adam(weights, first.new_zeros(()), fused=True, capturable=first.is_cuda, **options)
    # Made now, so that a checkpoint can fill it. A moment must be laid out like its weight.
    for weight in weights:
        moments = {kind: torch.zeros_like(weight) for kind in ("exp_avg", "exp_avg_sq")}
        adam.state[weight] = moments | {"step": first.new_full((), first_step)}
    return adam


def _optimisers_of(tower: Tower, kind: str, bf16: bool) -> dict[str, Optimizer]:
    weights: list[Tensor] = list(tower.parameters())
    if kind == "rmsprop":
        # It is Adam with no momentum and no bias correction. PyTorch's own calls `.item()`.
        return {kind: _adam(weights, _LONG_AGO, betas=(0.0, 0.99), eps=1e-6)}
    if kind == "adam":
        return {kind: _adam(weights, eps=1e-5)}
    heads = set(tower.heads.parameters())
    inner = dict.fromkeys(weight for weight in weights if weight.ndim > 1 and weight not in heads)
    return {
        "muon": Muon(inner, weights[0].new_zeros(()), torch.bfloat16 if bf16 else torch.float32),
        "adam": _adam([weight for weight in weights if weight not in inner], eps=1e-5),
    }


class Optimisers:
    """All of a network's, as one."""

    def __init__(self, network: Network, config: LearnerConfig, bf16: bool) -> None:
        self._names: dict[Tensor, str] = {w: name for name, w in network.named_parameters()}
        self._parts = [
            (kind, optimiser, share)
            for tower, share in ((network.main, 1.0), (network.critic, config.critic_rate))
            if tower
            for kind, optimiser in _optimisers_of(tower, config.optimiser, bf16).items()
        ]

    def step(self, learning_rate: Float[Tensor, ""]) -> None:
        for _, optimiser, share in self._parts:
            optimiser.param_groups[0]["lr"].copy_(learning_rate * share)
            optimiser.step()

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self._named_state()}

    def load(self, arrays: Arrays) -> None:
        for name, tensor in self._named_state():
            if name in arrays:
                tensor.copy_(torch.from_numpy(arrays[name]))

    def _named_state(self) -> Iterator[tuple[str, Tensor]]:
        """Names hold the optimiser's, so after a change of it the new one starts afresh."""
        for kind, optimiser, _ in self._parts:
            for weight, state in optimiser.state.items():
                for part, tensor in state.items():
                    yield f"{kind}.{self._names[weight]}.{part}", tensor
