"""The optimisers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

from mikiri_core.config.run import LearnerConfig
from mikiri_core.networks.network import Network, Tower
from mikiri_core.tensors import Arrays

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


_COUNTER = "step"


class Rule(NamedTuple):
    """`update` takes the weights, their gradients, a list for each kind of state, and `lr`."""

    name: str
    kinds: tuple[str, ...]
    update: Callable[..., None]


def _adam(*lists: list[Tensor], lr: float) -> None:
    weights, grads, means, squares, steps = lists
    adam(
        weights, grads, means, squares, [], steps, fused=True, amsgrad=False, maximize=False,
        lr=lr, beta1=0.9, beta2=0.999, eps=1e-5, weight_decay=0,
    )  # fmt: skip


def _rmsprop(*lists: list[Tensor], lr: float) -> None:
    weights, grads, squares, steps = lists
    rmsprop(
        weights, grads, squares, [], [], steps, foreach=True, centered=False,
        lr=lr, alpha=0.99, eps=1e-6, weight_decay=0, momentum=0,
    )  # fmt: skip


_PLAIN = {
    "adam": Rule("adam", ("exp_avg", "exp_avg_sq", _COUNTER), _adam),
    "rmsprop": Rule("rmsprop", ("square_avg", _COUNTER), _rmsprop),
}


class Group(NamedTuple):
    rule: Rule
    rate_share: float
    weights: list[Tensor]
    state: list[list[Tensor]]


class Optimisers:
    def __init__(self, network: Network, config: LearnerConfig, bf16: bool) -> None:
        self._names: dict[Tensor, str] = {w: name for name, w in network.named_parameters()}
        self._groups = [
            Group(rule, share, weights, [[_zeros(kind, w) for w in weights] for kind in rule.kinds])
            for tower, share in ((network.main, 1.0), (network.critic, config.critic_rate))
            if tower
            for rule, weights in _rules_of(tower, config.optimiser, bf16)
        ]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for rule, share, weights, state in self._groups:
            rule.update(weights, [w.grad for w in weights], *state, lr=learning_rate * share)

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self._named_state()}

    def load(self, arrays: Arrays) -> None:
        for name, tensor in self._named_state():
            tensor.copy_(torch.from_numpy(arrays[name]) if name in arrays else torch.zeros(()))

    def _named_state(self) -> Iterator[tuple[str, Tensor]]:
        """Names hold the rule, so after a change of it the new one starts afresh."""
        for rule, _, weights, state in self._groups:
            for kind, tensors in zip(rule.kinds, state, strict=True):
                for weight, tensor in zip(weights, tensors, strict=True):
                    yield f"{rule.name}.{self._names[weight]}.{kind}", tensor


def _zeros(kind: str, weight: Tensor) -> Tensor:
    # Fused Adam ignores strides, so each moment must be laid out like its weight.
    return weight.new_zeros(()) if kind == _COUNTER else torch.zeros_like(weight)


def _rules_of(tower: Tower, kind: str, bf16: bool) -> list[tuple[Rule, list[Tensor]]]:
    weights: list[Tensor] = list(tower.parameters())
    if kind != "muon":
        return [(_PLAIN[kind], weights)]
    inner = dict.fromkeys(w for w in weights if w.ndim > 1 and w is not tower.head.weight)
    update = partial(muon, dtype=torch.bfloat16 if bf16 else torch.float32)
    return [
        (Rule("muon", ("momentum",), update), list(inner)),
        (_PLAIN["adam"], [weight for weight in weights if weight not in inner]),
    ]
