"""Picking actions with the learner's weights."""

import numpy as np
import torch
from jaxtyping import Float32, Int64, UInt8
from numpy.typing import ArrayLike

from mikiri_core.chunk import WeightsVersion
from mikiri_core.device import uses_bf16
from mikiri_core.networks.inputs import ObservationBatch
from mikiri_core.networks.network import Network
from mikiri_core.spec import Manifest
from mikiri_core.tensors import pack, prefixed, under, unpack


def pack_weights(network: Network, epsilon: float, version: WeightsVersion, draws: bool) -> bytes:
    """What `Policy.load` reads."""
    rest: dict[str, ArrayLike] = {"epsilon": epsilon, "token": version, "draws": draws}
    return pack(prefixed("network", network.arrays()) | rest)


def epsilon_greedy(
    q: Float32[np.ndarray, "B actions"], epsilon: float, rng: np.random.Generator
) -> tuple[Int64[np.ndarray, "B"], Float32[np.ndarray, "B"]]:
    """The actions, and the log of the probability that each had."""
    count, choices = q.shape
    greedy = q.argmax(1)
    actions = np.where(rng.random(count) < epsilon, rng.integers(choices, size=count), greedy)
    probability = epsilon / choices + (1 - epsilon) * (actions == greedy)
    return actions, np.log(probability, dtype=np.float32)


def from_softmax(
    logits: Float32[np.ndarray, "B actions"], epsilon: float, rng: np.random.Generator
) -> tuple[Int64[np.ndarray, "B"], Float32[np.ndarray, "B"]]:
    """As `epsilon_greedy`, for an actor that draws its action."""
    odds = np.exp(logits - logits.max(1, keepdims=True), dtype=np.float64)
    chances = epsilon / odds.shape[1] + (1 - epsilon) * odds / odds.sum(1, keepdims=True)
    actions = rng.multinomial(1, chances).argmax(1)
    return actions, np.log(chances[np.arange(len(actions)), actions]).astype(np.float32)


class Policy:
    def __init__(self, manifest: Manifest, precision: str, seed: int) -> None:
        self.network = Network(manifest, uses_bf16(precision, torch.device("cpu")))
        self.epsilon = 1.0
        self.draws = False  # Otherwise it takes the action that it prefers.
        self.version: WeightsVersion | None = None
        self._contract = manifest.contract
        self._rng = np.random.default_rng(seed)

    def load(self, weights: bytes) -> None:
        arrays = unpack(weights)
        self.network.load(under("network", arrays))
        self.epsilon, self.draws = float(arrays["epsilon"]), bool(arrays["draws"])
        self.version = WeightsVersion(*arrays["token"].tolist())

    def warm_up(self) -> None:
        """The first pass is slow, and a real game would not wait for it."""
        shape = 1, self._contract.stack
        frames = np.zeros((*shape, *self._contract.frame), np.uint8)
        self.act(frames, np.zeros((*shape, self._contract.vector), np.float32))

    def act(
        self, frames: UInt8[np.ndarray, "B S H W C"], vectors: Float32[np.ndarray, "B S V"]
    ) -> tuple[Int64[np.ndarray, "B"], Float32[np.ndarray, "B"]]:
        choose = from_softmax if self.draws else epsilon_greedy
        return choose(self.preferences(frames, vectors), self.epsilon, self._rng)

    def preferences(
        self, frames: UInt8[np.ndarray, "B S H W C"], vectors: Float32[np.ndarray, "B S V"]
    ) -> Float32[np.ndarray, "B actions"]:
        """DQN's action values, or an actor's logits."""
        seen = ObservationBatch.zeros(len(frames), self._contract.stack, self._contract)
        seen.put(slice(None), frames, vectors)
        with torch.inference_mode():
            out: torch.Tensor = self.network(*seen)
        return out[:, 0].numpy()
