"""Trains an algorithm's networks on the buffer, a round at a time, and checkpoints them."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.random import Generator, default_rng
from torch import Tensor

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config.run import Config
from mikiri_core.device import (
    Capture,
    CudaGraph,
    Download,
    capture_for,
    eagerly,
    pick_device,
    upload,
    uses_bf16,
)
from mikiri_core.errors import MikiriError
from mikiri_core.networks.carry import load_carried
from mikiri_core.networks.encoders import Standardiser
from mikiri_core.networks.network import FEATURES, first_network
from mikiri_core.spec import Manifest, by_name
from mikiri_core.tensors import pack, prefixed, under, unpack_for
from mikiri_learner import prediction
from mikiri_learner.algorithms import algorithm_of
from mikiri_learner.batch import Batch, Steps, shuffled_minibatches, span_length
from mikiri_learner.buffer import NO_SLOT, Buffer
from mikiri_learner.optim import Optimisers
from mikiri_learner.reward_scale import RewardScale
from mikiri_learner.sampler import Sample

if TYPE_CHECKING:
    from mikiri_learner.algorithms.base import Targets


class Hyperparameters(NamedTuple):
    """The numbers that may differ from one round to the next."""

    learning_rate: float
    gamma: float
    reward_weights: tuple[float, ...]  # For each of the spec's terms.


class Trained(NamedTuple):
    sample: Sample
    errors: Float[np.ndarray, "B"]  # The root mean square of each chunk's.


class Trainer:
    """A GPU works on a round while its caller goes on, so results come from `finished`."""

    def __init__(self, config: Config, manifest: Manifest, capture: Capture | None = None) -> None:
        self._config, self._manifest = config.learner, manifest
        self.device = device = pick_device(config.cluster.device)
        bf16 = uses_bf16(config.cluster.precision, device)
        self.hardware = f"{device.type}, {'bf16' if bf16 else 'fp32'}"
        algorithm = algorithm_of(manifest)
        network = first_network(manifest, algorithm.heads(manifest.network), bf16, config.seed)
        self.algorithm = algorithm(config, network.to(device))
        self.buffer = Buffer(network, config, device)
        self.updates = self.samples = 0
        self.learning_rate: float | None = None  # The last round's.
        terms, learner = manifest.spec.reward_terms, config.learner
        self.reward_scale = RewardScale(
            learner.reward_scale, [learner.reward_weights.get(term, 1.0) for term in terms]
        )
        self.loss: float | None = None
        self._optimisers = Optimisers(network, config.learner, bf16)
        self._span = span_length(config.learner.batch_size, bool(network.state_size))
        usual = capture_for(device) if config.cluster.cuda_graphs else eagerly
        self._replayable_round = (capture or usual)(self._round)
        self._running: deque[tuple[Sample, Download]] = deque()

    def rehearse(self) -> None:
        """Proves the device with rounds that leave no trace, and has their graph recorded."""
        count, before = self._config.round_chunks, self.checkpoint()
        blank = Sample(
            np.zeros(count, np.int64), np.ones(count, np.float32), np.full(count, NO_SLOT)
        )
        numbers = Hyperparameters(0, 0, self.reward_scale.scaled_reward_weights)
        for _ in range(CudaGraph.WARM_UP_CALLS + 1):
            results, _ = self._begin(blank, np.full(count, CHUNK_STEPS), numbers, default_rng(0))
        results.wait()
        self.restore(before)

    def train(self, sample: Sample, numbers: Hyperparameters, rng: Generator) -> int:
        """Begins a round, and returns how many samples it has."""
        if not self.updates:
            self._standardise(sample)
        lengths, before = self.buffer.lengths[sample.slots], self.updates
        results, minibatches = self._begin(sample, lengths, numbers, rng)
        self._running.append((sample, results))
        self.updates += len(minibatches)
        self.algorithm.after_round(range(before + 1, self.updates + 1))
        row, step = np.divmod(minibatches, CHUNK_STEPS)
        samples = int((step < lengths[row]).sum())
        self.samples, self.learning_rate = self.samples + samples, numbers.learning_rate
        return samples

    def finished(self, leaving: int = 0) -> list[Trained]:
        """Waits until only this many rounds are still running."""
        done = []
        while len(self._running) > leaving:
            sample, results = self._running.popleft()
            loss, is_finite, errors = results.wait()
            if not is_finite:
                raise MikiriError(
                    "Training diverged: the loss is not finite. The last checkpoint is sound;"
                    " go on from it with a lower learner.learning_rate."
                )
            self.loss = float(loss)
            done.append(Trained(sample, errors))
        return done

    def checkpoint(self) -> bytes:
        self.finished()
        values = prefixed("optimiser", self._optimisers.arrays())
        for name, network in self.algorithm.networks().items():
            values |= prefixed(name, network.arrays())
        values |= {"updates": self.updates, "samples": self.samples}
        values |= {
            "reward_peaks": self.reward_scale.peaks,
            "reward_scale": self.reward_scale.factor,
        }
        values |= {"learning_rate": self.learning_rate or 0.0}
        return pack(values | {"spec": self._manifest.spec.fingerprint})

    def restore(self, checkpoint: bytes) -> None:
        """All but `network` may be missing, as when a run starts from another's weights."""
        arrays, spec = unpack_for(self._manifest, checkpoint)
        for name, network in self.algorithm.networks().items():
            load_carried(network, under(name, arrays) or under("network", arrays), spec)
        if spec == self._manifest.spec:
            self._optimisers.load(under("optimiser", arrays))
        self.updates = int(arrays.get("updates", 0))
        self.samples = int(arrays.get("samples", self.updates * self._config.batch_size))
        self.learning_rate = float(arrays.get("learning_rate", 0)) if self.updates else None
        if "reward_peaks" in arrays:
            terms = spec.reward_terms, self._manifest.spec.reward_terms
            self.reward_scale.peaks = by_name(arrays["reward_peaks"], *terms)

    def _begin(
        self, sample: Sample, lengths: np.ndarray, numbers: Hyperparameters, rng: Generator
    ) -> tuple[Download, Int[np.ndarray, "updates spans span"]]:
        """Chance is drawn here, so that the round itself can be replayed."""
        config = self._config
        shifts = rng.integers(-config.shift, config.shift + 1, (len(lengths), 2))
        minibatches = shuffled_minibatches(lengths, config.batch_size, self._span, rng)
        floats = (np.array(each, np.float32) for each in numbers)
        inputs = sample.slots, sample.importance, sample.successors, shifts, minibatches, *floats
        results = self._replayable_round(*(upload(each, self.device) for each in inputs))
        return Download(results), minibatches

    def _standardise(self, sample: Sample) -> None:
        for network in self.algorithm.networks().values():
            for module in network.modules():
                if isinstance(module, Standardiser):
                    module.fit(self.buffer.readings(sample.slots))

    def _round(
        self,
        slots: Int[Tensor, "B"],
        importance: Float[Tensor, "B"],
        successors: Int[Tensor, "B"],
        shifts: Int[Tensor, "B 2"],
        minibatches: Int[Tensor, "updates spans span"],
        learning_rate: Float[Tensor, ""],
        gamma: Float[Tensor, ""],
        reward_weights: Float[Tensor, "terms"],
    ) -> tuple[Tensor, ...]:
        """Fixes the targets, and then makes one shuffled pass over the chunks."""
        algorithm, weights = self.algorithm, list(self.algorithm.online.parameters())
        with torch.no_grad():
            batch = self.buffer.gather(slots, gamma, reward_weights)
            outputs, states = batch.unroll(algorithm.target)
            targets = algorithm.targets(outputs, batch)
            states_before = torch.cat([batch.state[:, None], states], 1)
            # Burn-in (Kapturowski et al., 2019) at no cost: this pass has just made the state that
            # each next chunk starts from, and with newer weights than those that played it.
            if states.numel():
                rows, lengths = (
                    torch.arange(len(slots), device=self.device),
                    batch.steps.is_step.sum(1),
                )
                self.buffer.renew_states(successors, states_before[rows, lengths])
            if FEATURES in outputs:
                targets |= prediction.targets(outputs[FEATURES], batch.steps, algorithm.online)

        # Only now, as in SVEA (Hansen et al., 2021). If targets shared the shift, features could
        # predict themselves by telling it, and values would not be taught to ignore it.
        if self._config.shift:
            batch = batch._replace(observations=batch.observations.shifted(shifts))
        losses = []
        for places in minibatches:
            loss = self._losses(batch, targets, states_before, importance, places).mean()
            algorithm.online.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, self._config.max_grad_norm, foreach=True)
            self._optimisers.step(learning_rate)
            algorithm.after_update()
            losses.append(loss.detach())

        loss, is_step = torch.stack(losses).mean(), batch.steps.is_step
        squares = (targets["error"] * is_step).square().sum(1) / is_step.sum(1)
        return loss, (loss + torch.nn.utils.get_total_norm(weights)).isfinite(), squares.sqrt()

    def _losses(
        self,
        batch: Batch,
        targets: "Targets",
        states_before: Float[Tensor, "B T state"],
        importance: Float[Tensor, "B"],
        places: Int[Tensor, "spans span"],
    ) -> Float[Tensor, "N"]:
        """`places` are flat indices into the batch."""
        rows, times = places // CHUNK_STEPS, places % CHUNK_STEPS
        starts, length = (rows[:, 0], times[:, 0]), self._manifest.spec.stack + self._span - 1
        by_span, _ = self.algorithm.online(
            batch.observations.spans(*starts, length),
            batch.previous_actions[rows, times],
            states_before[starts],
        )
        row, _ = at = rows.flatten(), times.flatten()
        outputs = {name: head.flatten(0, 1) for name, head in by_span.items()}
        steps = Steps(*(field[at] for field in batch.steps))
        wanted = {name: target[at] for name, target in targets.items()}
        own = self.algorithm.losses(outputs, steps, wanted)
        copying = (self.algorithm.imitation_losses(outputs, steps) * steps.by_person).sum(1)
        losses = own * batch.has_rewards[row] + self._config.imitation_weight * copying
        if predictor := self.algorithm.online.main.predictor:
            losses = losses + prediction.losses(predictor, outputs[FEATURES], wanted)
        return losses * importance[row] * steps.is_step
