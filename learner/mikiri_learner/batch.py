"""A round: sampled chunks as tensors of a fixed shape, with the learner's view of the rewards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Float, Int, UInt8
from torch import Tensor

from mikiri_core.chunk import CHUNK_STEPS, Chunk, End
from mikiri_core.config.run import LearnerConfig
from mikiri_core.networks.inputs import ObservationBatch
from mikiri_core.spec import EnvSpec


class Batch(NamedTuple):
    """Row b is chunk b, padded. Step t goes from stack t to stack t + 1."""

    seen: ObservationBatch
    a_tm1: Int[Tensor, "B T"]
    log_mu_tm1: Float[Tensor, "B T"]  # The log-probability that each action had when it was played.
    r_t: Float[Tensor, "B T"]
    discount_t: Float[Tensor, "B T"]
    is_step: Bool[Tensor, "B T"]
    lengths: Int[np.ndarray, "B"]  # Each row's steps, kept off the device.


def shifted(
    frames: UInt8[np.ndarray, "N H W C"], most: int, rng: np.random.Generator
) -> UInt8[np.ndarray, "N H W C"]:
    """Random shift (Kostrikov et al., 2021). All frames move alike, so none seems to be motion."""
    if not (most and frames.size):
        return frames
    height, width = frames.shape[1:3]
    top, left = rng.integers(2 * most + 1, size=2)
    padded = np.pad(frames, ((0, 0), (most, most), (most, most), (0, 0)), mode="edge")
    return np.ascontiguousarray(padded[:, top : top + height, left : left + width])


class BatchMaker:
    def __init__(self, contract: EnvSpec, config: LearnerConfig, device: torch.device) -> None:
        self._config = config
        self._device = device
        self._term_weights = np.array(
            [config.reward_weights.get(term, 1.0) for term in contract.reward_terms], np.float32
        )
        # Reused, because first touching fresh pages costs more than filling them.
        self._seen = ObservationBatch.zeros(
            config.round_chunks, contract.stack + CHUNK_STEPS, contract
        )

    def __call__(self, chunks: Sequence[Chunk], rng: np.random.Generator) -> Batch:
        """The result is good until the next call."""
        config, shape = self._config, (len(chunks), CHUNK_STEPS)
        actions, rewards = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        log_probs = np.zeros(shape, np.float32)
        life_lost, is_last, is_step = np.zeros((3, *shape), bool)
        for row, chunk in enumerate(chunks):
            steps = row, slice(len(chunk))
            self._seen.put(row, shifted(chunk.frames, config.shift, rng), chunk.vectors)
            actions[steps], log_probs[steps] = chunk.actions, chunk.log_probs
            rewards[steps] = chunk.rewards @ self._term_weights
            is_step[steps] = True
            life_lost[steps] = chunk.life_lost
            is_last[row, len(chunk) - 1] = chunk.end == End.TERMINAL
        if config.clip_rewards:
            rewards = rewards.clip(-1, 1)
        rewards -= config.life_penalty * life_lost
        discounts = np.float32(config.gamma) * ~(is_last | (life_lost & config.life_ends_return))

        a_tm1, log_mu_tm1, r_t, discount_t, is_step_t = (
            torch.from_numpy(array).to(self._device)
            for array in (actions, log_probs, rewards, discounts, is_step)
        )
        seen = self._seen.rows(slice(len(chunks))).to(self._device)
        return Batch(seen, a_tm1, log_mu_tm1, r_t, discount_t, is_step_t, is_step.sum(1))


# Consecutive steps share their frames, so a span of them costs less than as many scattered ones.
SPANS = 8, 4, 2, 1
# They are also much alike, so a batch must still come from this many places.
LEAST_SPANS = 64


def shuffled_batches(
    lengths: Int[np.ndarray, "B"], batch_size: int, rng: np.random.Generator
) -> Int[np.ndarray, "batches spans steps"]:
    """Flat indices into a round whose rows have these lengths. A row's last span may overhang.

    All batches are whole, so that every update has the same shapes.
    """
    span = next(
        n for n in SPANS if n == 1 or (batch_size % n == 0 and batch_size >= n * LEAST_SPANS)
    )
    firsts = span * np.flatnonzero(np.arange(0, CHUNK_STEPS, span) < lengths[:, None])
    per_batch = batch_size // span
    shape = max(1, round(len(firsts) / per_batch)), per_batch, 1
    return np.resize(rng.permutation(firsts), shape) + np.arange(span)
