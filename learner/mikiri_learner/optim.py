"""The optimisers. Each takes its rate as a tensor, so that its step can be replayed.

PyTorch's optimiser classes import its compiler, which would add seconds to each start.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import cast

import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim.adam import adam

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
_SMALL_ROWS = 128


def orthogonalised(matrices: Float[Tensor, "N rows columns"]) -> Float[Tensor, "N rows columns"]:
    """Newton-Schulz iteration. It is rough: singular values end between about 0.7 and 1.2.

    It is fastest with no more rows than columns. Rows and columns of zeros change nothing.
    """
    a, b, c = _QUINTIC
    x: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _as_matrix(weight: Tensor) -> Float[Tensor, "short long"]:
    """A view. Channels go last, as they lie in memory."""
    matrix = weight.movedim(1, -1).view(len(weight), -1)
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T


class Muon:
    """Momentum whose singular values are all pushed towards 1 (Jordan et al., 2024).

    PyTorch's own takes no convolutions, and always works in bf16, which most CPUs only emulate.
    """

    def __init__(self, weights: Iterable[Tensor], decay: float, dtype: torch.dtype) -> None:
        self.weights, self._decay, self._dtype = list(weights), decay, dtype
        self.state = {"momentum": [torch.zeros_like(weight) for weight in self.weights]}
        self._batches: defaultdict[object, list[int]] = defaultdict(list)
        for number, weight in enumerate(self.weights):
            # A GPU's time goes into starting kernels, so there small matrices are padded into one.
            shape = _as_matrix(weight).shape
            is_padded = weight.is_cuda and shape[0] <= _SMALL_ROWS
            self._batches[None if is_padded else shape].append(number)

    @torch.no_grad()
    def step(self, rate: Float[Tensor, ""]) -> None:
        weights, momenta = self.weights, self.state["momentum"]
        grads = _grads(weights)
        torch._foreach_lerp_(momenta, grads, 1 - MOMENTUM)
        steps = torch._foreach_lerp(grads, momenta, MOMENTUM)
        for batch in self._batches.values():
            _orthogonalise([_as_matrix(steps[number]) for number in batch], self._dtype)
        torch._foreach_mul_(steps, [_ADAM_RMS * _as_matrix(w).shape[1] ** 0.5 for w in weights])
        if self._decay:
            torch._foreach_add_(steps, weights, alpha=self._decay)
        torch._foreach_mul_(steps, rate)
        torch._foreach_sub_(weights, steps)


def _orthogonalise(matrices: list[Tensor], dtype: torch.dtype) -> None:
    """In place, and all in one batch."""
    rows, columns = (max(sizes) for sizes in zip(*(each.shape for each in matrices), strict=True))
    padded = matrices[0].new_zeros(len(matrices), rows, columns, dtype=dtype)
    for place, matrix in zip(padded, matrices, strict=True):
        place[: len(matrix), : matrix.shape[1]] = matrix
    for place, matrix in zip(orthogonalised(padded), matrices, strict=True):
        matrix.copy_(place[: len(matrix), : matrix.shape[1]])


class Adam:
    """Only its fused form takes the rate and the count of steps without `.item()` on any device."""

    def __init__(
        self,
        weights: Iterable[Tensor],
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-5,
        first_step: float = 0,
    ) -> None:
        self.weights, self._betas, self._eps = list(weights), betas, eps
        self.state = {
            "exp_avg": [torch.zeros_like(weight) for weight in self.weights],
            "exp_avg_sq": [torch.zeros_like(weight) for weight in self.weights],
            "step": [weight.new_full((), first_step) for weight in self.weights],
        }

    @torch.no_grad()
    def step(self, rate: Float[Tensor, ""]) -> None:
        adam(
            self.weights,
            _grads(self.weights),
            exp_avgs=self.state["exp_avg"],
            exp_avg_sqs=self.state["exp_avg_sq"],
            max_exp_avg_sqs=[],
            state_steps=self.state["step"],
            fused=True,
            amsgrad=False,
            beta1=self._betas[0],
            beta2=self._betas[1],
            lr=rate,
            weight_decay=0,
            eps=self._eps,
            maximize=False,
        )


def _grads(weights: list[Tensor]) -> list[Tensor]:
    return cast(list[Tensor], [weight.grad for weight in weights])


def _optimisers_of(
    tower: Tower, config: LearnerConfig, bf16: bool
) -> Iterator[tuple[str, Muon | Adam, float]]:
    """Each with its name and its share of the rate."""
    heads = dict.fromkeys(tower.heads.parameters())
    inner = [weight for weight in tower.parameters() if weight not in heads]
    kind = config.optimiser
    if kind == "muon":
        matrices = (weight for weight in inner if weight.ndim > 1)
        yield (
            kind,
            Muon(matrices, config.weight_decay, torch.bfloat16 if bf16 else torch.float32),
            1,
        )
        kind, inner = "adam", [weight for weight in inner if weight.ndim == 1]
    # RMSProp is Adam with no momentum and no bias correction. PyTorch's own calls `.item()`.
    options = ((0.0, 0.99), 1e-6, _LONG_AGO) if kind == "rmsprop" else ()
    yield kind, Adam(inner, *options), 1
    yield kind, Adam(heads, *options), config.head_rate


class Optimisers:
    """All of a network's, as one."""

    def __init__(self, network: Network, config: LearnerConfig, bf16: bool) -> None:
        self._names: dict[Tensor, str] = {w: name for name, w in network.named_parameters()}
        self._parts = [
            (kind, optimiser, share * of_tower)
            for tower, of_tower in ((network.main, 1.0), (network.critic, config.critic_rate))
            if tower
            for kind, optimiser, share in _optimisers_of(tower, config, bf16)
        ]

    def step(self, learning_rate: Float[Tensor, ""]) -> None:
        for _, optimiser, share in self._parts:
            optimiser.step(learning_rate * share)

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self._named_state()}

    def load(self, arrays: Arrays) -> None:
        for name, tensor in self._named_state():
            if name in arrays:
                tensor.copy_(torch.from_numpy(arrays[name]))

    def _named_state(self) -> Iterator[tuple[str, Tensor]]:
        """Names hold the optimiser's, so after a change of it the new one starts afresh."""
        for kind, optimiser, _ in self._parts:
            for part, tensors in optimiser.state.items():
                for weight, tensor in zip(optimiser.weights, tensors, strict=True):
                    yield f"{kind}.{self._names[weight]}.{part}", tensor
