"""The network and its optimiser: everything that a checkpoint holds."""

from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config.run import Config
from mikiri_core.device import pick_device, uses_bf16
from mikiri_core.errors import MikiriError
from mikiri_core.networks.network import Network, first_network
from mikiri_core.spec import Manifest
from mikiri_core.tensors import pack, prefixed, under, unpack
from mikiri_learner.algorithms import actor_critic, dqn
from mikiri_learner.algorithms.base import Algorithm, Outputs, Targets
from mikiri_learner.batch import Batch, BatchMaker, shuffled_batches
from mikiri_learner.optim import Optimisers
from mikiri_learner.sampler import Sample

ALGORITHMS: dict[str, Algorithm] = {"dqn": dqn, "ac": actor_critic}

# On a CPU, a forward pass of this many chunks stays in the cache.
_CPU_ROWS = 8


class Trained(NamedTuple):
    samples: int
    errors: Float[np.ndarray, "B"]  # The root mean square of each chunk's.


class Trainer:
    def __init__(self, config: Config, manifest: Manifest) -> None:
        self._config = config
        self._stack = manifest.contract.stack
        self._algorithm = ALGORITHMS[config.learner.algo]
        self._device = pick_device(config.cluster.device)
        bf16 = uses_bf16(config.cluster.precision, self._device)
        self.hardware = f"{self._device.type}, {'bf16' if bf16 else 'fp32'}"
        self.network = first_network(manifest, bf16, config.seed).to(self._device)
        # The average makes the targets and plays: it is steadier than the weights that it follows.
        self.average = deepcopy(self.network).requires_grad_(False)
        has_target = config.learner.algo == "dqn" and config.dqn.target_updates
        self.target = deepcopy(self.average) if has_target else None
        self.updates = 0
        self.loss: float | None = None
        self._optimisers = Optimisers(self.network, config.learner, bf16)
        self._make_batch = BatchMaker(manifest.contract, config.learner, self._device)

    def train(self, draw: Sample, learning_rate: float, rng: np.random.Generator) -> Trained:
        """Fixes the targets, and then makes one shuffled pass over the chunks."""
        config = self._config.learner
        batch = self._make_batch(draw.chunks, rng)
        with torch.no_grad():
            steady = _outputs(self.target or self.average, batch)
            outputs = Outputs(steady, partial(_outputs, self.network, batch))
            targets = self._algorithm.targets(outputs, batch, self._config)
        places = shuffled_batches(batch.lengths, config.batch_size, rng)
        batches = torch.from_numpy(places).to(self._device)
        step_weights = torch.from_numpy(draw.weights).to(self._device)[:, None] * batch.is_step

        weights, averages = list(self.network.parameters()), list(self.average.parameters())
        follow = get_ema_multi_avg_fn(1 - 1 / config.average_updates)
        total = torch.zeros((), device=self._device)
        for steps in batches:
            losses = self._losses(batch, targets, steps, draw.demos)
            loss = (losses * step_weights.take(steps).flatten()).mean()
            self.network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, config.max_grad_norm, foreach=True)
            self._optimisers.step(learning_rate)
            follow(averages, weights, None)
            total += loss.detach()
            self.updates += 1
            if self.target and self.updates % self._config.dqn.target_updates == 0:
                self.target.load_state_dict(self.average.state_dict())

        if not (total + torch.nn.utils.get_total_norm(weights)).isfinite():
            raise MikiriError(
                "Training diverged: the loss is not finite. The last checkpoint is sound;"
                " go on from it with a lower learner.learning_rate."
            )
        self.loss = total.item() / len(batches)
        squares = (targets.advantage * batch.is_step).square().sum(1) / batch.is_step.sum(1)
        return Trained(int(batch.is_step.take(batches).sum()), squares.sqrt().cpu().numpy())

    def checkpoint(self) -> bytes:
        return pack(
            prefixed("network", self.average.arrays())
            | prefixed("online", self.network.arrays())
            | prefixed("target", self.target.arrays() if self.target else {})
            | prefixed("optimiser", self._optimisers.arrays())
            | {"updates": self.updates}
        )

    def restore(self, checkpoint: bytes) -> None:
        """All but `network` may be missing, as when a run starts from another's weights."""
        arrays = unpack(checkpoint)
        average = under("network", arrays)
        self.average.load(average)
        self.network.load(under("online", arrays) or average)
        if self.target:
            self.target.load(under("target", arrays) or average)
        self._optimisers.load(under("optimiser", arrays))
        self.updates = int(arrays.get("updates", 0))

    def _losses(
        self, batch: Batch, targets: Targets, steps: Int[Tensor, "spans steps"], demos: int
    ) -> Float[Tensor, "N"]:
        """`steps` are flat indices into the round, whose first `demos` rows a person played."""
        first, length = steps[:, 0], self._stack + steps.shape[1] - 1
        seen = batch.seen.spans(first // CHUNK_STEPS, first % CHUNK_STEPS, length)
        row, _ = at = steps.flatten() // CHUNK_STEPS, steps.flatten() % CHUNK_STEPS
        out, a_tm1 = self.network(*seen).flatten(0, 1), batch.a_tm1[at]
        losses = self._algorithm.losses(out, a_tm1, targets.at(at), self._config)
        if demos:
            weight = self._config.learner.imitation_weight * (row < demos)
            losses = losses + weight * self._algorithm.imitation_losses(out, a_tm1)
        return losses


def _outputs(network: Network, batch: Batch) -> Float[Tensor, "B T+1 actions"]:
    rows = len(batch.lengths)
    at_once = _CPU_ROWS if batch.r_t.is_cpu else rows
    parts = (batch.seen.rows(slice(row, row + at_once)) for row in range(0, rows, at_once))
    return torch.cat([network(*part) for part in parts])
