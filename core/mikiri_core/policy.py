"""Picking actions with the learner's weights."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np
import torch
from jaxtyping import Bool, Float, Float32, Int
from numpy.typing import ArrayLike
from torch import Tensor

from mikiri_core.chunk import WeightsVersion
from mikiri_core.config.run import NetworkConfig
from mikiri_core.device import CPU, Capture, Download, capture_for, upload, uses_bf16
from mikiri_core.networks.carry import load_carried
from mikiri_core.networks.encoders import ImageEncoder
from mikiri_core.networks.inputs import ObservationBatch
from mikiri_core.networks.network import Network, Outputs
from mikiri_core.spec import Decision, EnvSpec, Head, Manifest, Observation
from mikiri_core.tensors import Arrays, pack, prefixed, under, unpack_for

PerChoice = Float[Tensor, "*B groups most"]


class Acting(Protocol):
    """The part of an algorithm that an actor needs."""

    is_stochastic: bool

    def heads(self, config: NetworkConfig, /) -> dict[str, Head]: ...

    def preferences(self, outputs: Outputs, /) -> PerChoice: ...

    def probabilities(self, preferences: PerChoice, mask: Tensor, /) -> PerChoice: ...


def pack_weights(
    arrays: Arrays, spec: EnvSpec, epsilon: float, version: WeightsVersion, reward_scale: float = 1
) -> bytes:
    """What `Policy.load` reads."""
    rest: dict[str, ArrayLike] = {
        "epsilon": epsilon,
        "version": version,
        "reward_scale": reward_scale,
    }
    return pack(prefixed("network", arrays) | rest | {"spec": spec.fingerprint})


class Policy:
    """Acts for N environments at once, and keeps each one's stack and state on its device."""

    def __init__(
        self,
        manifest: Manifest,
        algorithm: Acting,
        precision: str,
        seed: int,
        device: torch.device = CPU,
        capture: Capture | None = None,
    ) -> None:
        network = Network(manifest, algorithm.heads(manifest.network), uses_bf16(precision, device))
        self.network = network.to(device).requires_grad_(False)
        for encoder in network.modules():
            if isinstance(encoder, ImageEncoder):
                encoder.freeze()
        self.algorithm = algorithm
        self.epsilon = 1.0
        self.reward_scale = 1.0  # What rewards were multiplied by, for the values that it holds.
        self.version: WeightsVersion | None = None
        self._manifest, self._device = manifest, device
        self._capture = capture or capture_for(device)
        self._rng = np.random.default_rng(seed)
        self._start_afresh(0)

    def load(self, weights: bytes) -> None:
        """Takes a broadcast, or a checkpoint, which leaves ε and the version as they are."""
        arrays, spec = unpack_for(self._manifest, weights)
        load_carried(self.network, under("network", arrays), spec)
        self.reward_scale = float(arrays.get("reward_scale", 1))
        if "version" in arrays:
            self.epsilon = float(arrays["epsilon"])
            self.version = WeightsVersion(*arrays["version"].tolist())

    def warm_up(self) -> None:
        """The first pass is slow, and a real game would not wait for it."""
        spec = self._manifest.spec
        images = tuple(np.zeros((1, *image.shape), np.uint8) for image in spec.images)
        observation = Observation(images, np.zeros((1, spec.readings_size), np.float32))
        self.act(observation, spec.idle_action[None], np.ones(1, bool))

    @torch.inference_mode()
    def act(
        self,
        observation: Observation,
        previous_actions: Int[np.ndarray, "N groups"],
        is_first: Bool[np.ndarray, "N"],
    ) -> Decision:
        """An environment that `is_first` forgets its past, and sees its observation repeated."""
        if len(is_first) != len(self._state):
            assert is_first.all()
            self._start_afresh(len(is_first))
        self._push(self._uploaded(observation.images, observation.readings), is_first)
        mask = self._allowed
        if observation.mask is not None:
            mask = self.network.choices.grouped(self._tensor(observation.mask, bool))
        # The largest of p / E, for exponential E, is a draw from p.
        noise = 1 / (self._rng.standard_exponential(mask.shape) + 1e-30)
        decided = self._step(
            self._tensor(previous_actions, np.int64),
            mask,
            self._tensor(noise),
            self._tensor(self.epsilon),
            self._tensor(self.version is not None),
        )
        return Decision(*Download(decided).wait())

    def keep(self, rows: Sequence[int]) -> None:
        """Goes on with only these environments."""
        which = self._tensor(rows, np.int64)
        self._hold(self._stacks.select(which), self._state[which])

    @torch.inference_mode()
    def preferences(
        self,
        images: tuple[np.ndarray, ...],
        readings: Float32[np.ndarray, "B N readings"],
        previous_actions: Int[np.ndarray, "B T groups"] | None = None,
        state: Float32[np.ndarray, "B state"] | None = None,
    ) -> PerChoice:
        """For each stack in these rows of observations, by default as the start of an episode."""
        spec, size = self._manifest.spec, self.network.state_size
        rows, steps = len(readings), readings.shape[1] - spec.stack + 1
        if previous_actions is None:
            previous_actions = np.tile(spec.idle_action, (rows, steps, 1))
        if state is None or state.shape[1] != size:
            state = np.zeros((rows, size), np.float32)
        outputs, _ = self.network(
            self._uploaded(images, readings),
            self._tensor(previous_actions, np.int64),
            self._tensor(state),
        )
        return self.algorithm.preferences(outputs)

    def _decide(
        self,
        previous_actions: Tensor,
        mask: Tensor,
        noise: Tensor,
        epsilon: Tensor,
        is_training: Tensor,
    ) -> tuple[Tensor, ...]:
        """It can be replayed as a CUDA graph."""
        before = self._state.clone()
        outputs, states = self.network(self._stacks, previous_actions[:, None], before)
        self._state.copy_(states[:, 0])
        preferences = self.algorithm.preferences(outputs)[:, 0]
        preferred = self.algorithm.probabilities(preferences, mask)
        if (temperature := self.network.temperature) and not self.algorithm.is_stochastic:
            drawn = (preferences / temperature).masked_fill(~mask, -torch.inf).softmax(2)
            preferred = preferred.lerp(drawn, is_training)
        chances = preferred.lerp(mask / mask.sum(2, keepdim=True), epsilon)
        actions = (chances * noise).argmax(2, keepdim=True)
        return actions[..., 0], chances.gather(2, actions)[..., 0].log(), before

    def _push(self, newest: ObservationBatch, is_first: Bool[np.ndarray, "N"]) -> None:
        for stack, new in zip(self._stacks.tensors, newest.tensors, strict=True):
            if new.numel():
                for older, newer in pairwise([*stack.unbind(1), new]):
                    older.copy_(newer)
        for row in np.flatnonzero(is_first).tolist():
            self._state[row] = 0
            for stack, new in zip(self._stacks.tensors, newest.tensors, strict=True):
                stack[row] = new[row]

    def _start_afresh(self, count: int) -> None:
        spec = self._manifest.spec
        state = torch.zeros(count, self.network.state_size, device=self._device)
        self._hold(ObservationBatch.empty(spec, count, spec.stack, self._device), state)

    def _hold(self, stacks: ObservationBatch, state: Tensor) -> None:
        self._stacks, self._state = stacks, state
        self._allowed = self.network.choices.exists.repeat(len(state), 1, 1)
        self._step = self._capture(self._decide)

    def _uploaded(self, images: tuple[np.ndarray, ...], readings: np.ndarray) -> ObservationBatch:
        parts = ObservationBatch.of(images, readings).tensors
        return ObservationBatch.of_tensors(*(upload(part.numpy(), self._device) for part in parts))

    def _tensor(self, values: ArrayLike, dtype: type = np.float32) -> Tensor:
        return upload(np.array(values, dtype), self._device)
