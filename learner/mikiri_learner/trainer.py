"""The network and its optimiser: everything that a checkpoint holds."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np
import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn

from mikiri_core.chunk import Chunk
from mikiri_core.config import Config
from mikiri_core.errors import MikiriError
from mikiri_core.hardware import pick_device, uses_bf16
from mikiri_core.manifest import Manifest
from mikiri_core.network import Network
from mikiri_core.seeds import derive_seed
from mikiri_core.tensors import pack, prefixed, under, unpack
from mikiri_learner import dqn
from mikiri_learner.muon import Muon
from mikiri_learner.round import RoundMaker


class Trainer:
    def __init__(self, config: Config, manifest: Manifest) -> None:
        self._config = config.learner
        self._device = pick_device(config.cluster.device)
        bf16 = uses_bf16(config.cluster.precision, self._device)
        self.hardware = f"{self._device.type}, {'bf16' if bf16 else 'fp32'}"
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(derive_seed(config.seed))
            self.network = Network(manifest, bf16).to(self._device)
        # The average makes the targets and plays: it is steadier than the weights that it follows.
        self.average = deepcopy(self.network).requires_grad_(False)
        self.updates = 0
        self.loss: float | None = None
        self._optimisers = _optimisers(self.network, config.learner.optimiser, bf16)
        self._make_round = RoundMaker(manifest.contract, config.learner, self._device)

    def train(self, chunks: Sequence[Chunk], learning_rate: float, rng: np.random.Generator) -> int:
        """Makes one shuffled pass over the chunks, and returns the number of samples."""
        round_ = self._make_round(chunks, rng)
        target = dqn.targets(self.average, round_, self._config)
        # Whole batches only, so that every update has the same shapes.
        size = self._config.batch_size
        shape = max(1, round(len(round_.steps) / size)), size
        batches = torch.from_numpy(np.resize(rng.permutation(round_.steps), shape))

        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
        weights, averages = list(self.network.parameters()), list(self.average.parameters())
        follow = get_ema_multi_avg_fn(1 - 1 / self._config.average_updates)
        total = torch.zeros((), device=self._device)
        for steps in batches.to(self._device):
            loss = dqn.loss(self.network, round_, target, steps)
            self.network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, self._config.max_grad_norm, foreach=True)
            for optimiser in self._optimisers:
                optimiser.step()
            follow(averages, weights, None)
            total += loss.detach()

        if not (total + torch.nn.utils.get_total_norm(weights)).isfinite():
            raise MikiriError(
                "Training diverged: the loss is not finite. The last checkpoint is sound;"
                " go on from it with a lower learner.learning_rate."
            )
        self.updates += len(batches)
        self.loss = total.item() / len(batches)
        return batches.numel()

    def checkpoint(self) -> bytes:
        moments = {
            f"{name}.{kind}": tensor.cpu().numpy()
            for name, parameter, optimiser in self._optimised()
            for kind, tensor in optimiser.state[parameter].items()
        }
        return pack(
            prefixed("network", self.average.arrays())
            | prefixed("online", self.network.arrays())
            | prefixed("optimiser", moments)
            | {"updates": self.updates}
        )

    def restore(self, checkpoint: bytes) -> None:
        arrays = unpack(checkpoint)
        self.average.load(under("network", arrays))
        self.network.load(under("online", arrays))
        self.updates = int(arrays["updates"])
        for name, parameter, optimiser in self._optimised():
            # Fused Adam ignores strides, so each moment must be laid out like its parameter.
            optimiser.state[parameter] = {
                kind: torch.empty_like(parameter).copy_(torch.from_numpy(array))
                if array.ndim
                else torch.tensor(array, device=self._device)
                for kind, array in under(f"optimiser.{name}", arrays).items()
            }

    def _optimised(self) -> Iterator[tuple[str, torch.Tensor, torch.optim.Optimizer]]:
        """Names hold the optimiser's kind, so after a change of it the new one starts afresh."""
        names = {parameter: name for name, parameter in self.network.named_parameters()}
        for optimiser in self._optimisers:
            for parameter in optimiser.param_groups[0]["params"]:
                yield f"{type(optimiser).__name__.lower()}.{names[parameter]}", parameter, optimiser


def _optimisers(network: Network, kind: str, bf16: bool) -> list[torch.optim.Optimizer]:
    inner = [p for p in network.parameters() if p.ndim > 1 and p is not network.head.weight]
    muon = [Muon(inner, torch.bfloat16 if bf16 else torch.float32)] if kind == "muon" else []
    rest = [p for p in network.parameters() if not (muon and p in set(inner))]
    return [*muon, torch.optim.Adam(rest, eps=1e-5, fused=True)]
