"""A round's chunks as tensors of a fixed shape, and its order of minibatches."""

from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.networks.inputs import ObservationBatch
from mikiri_core.networks.network import Network, Outputs

# Consecutive steps share their frames, so a span of them costs less than as many scattered ones.
LONGEST_SPAN = 8
# They are also much alike, so a minibatch must still come from this many places.
LEAST_SPANS = 64
# On a CPU, a forward pass of this many chunks stays in the cache.
_CPU_ROWS = 8


class Steps(NamedTuple):
    """Transitions, with the learner's view of the rewards. The leading axes are [B, T] or [N]."""

    a_tm1: Int[Tensor, "*B groups"]
    log_mu_tm1: Float[Tensor, "*B groups"]  # The log-probability that it had when it was played.
    mask_tm1: Bool[Tensor, "*B groups most"]
    is_free: Bool[Tensor, "*B groups"]
    by_person: Bool[Tensor, "*B groups"]
    r_t: Float[Tensor, "*B"]
    discount_t: Float[Tensor, "*B"]
    is_step: Bool[Tensor, "*B"]  # False for the padding of a short chunk.


class Batch(NamedTuple):
    """Row b is chunk b, padded. Step t goes from stack t to stack t + 1."""

    observations: ObservationBatch
    previous_actions: Int[Tensor, "B T+1 groups"]
    masks: Bool[Tensor, "B T+1 groups most"]
    state: Float[Tensor, "B state"]
    steps: Steps
    has_rewards: Bool[Tensor, "B"]  # False if a term that pays was not measured when it was played.

    def unroll(self, network: Network) -> tuple[Outputs, Float[Tensor, "B T+1 state"]]:
        rows = len(self.state)
        at_once = _CPU_ROWS if self.state.is_cpu else rows
        parts = [
            network(self.observations.rows(part), self.previous_actions[part], self.state[part])
            for part in (slice(row, row + at_once) for row in range(0, rows, at_once))
        ]
        outputs = {name: torch.cat([each[name] for each, _ in parts]) for name in parts[0][0]}
        return outputs, torch.cat([states for _, states in parts])


def span_length(batch_size: int, has_memory: bool) -> int:
    """A core learns only what it needs within a span, so there a span is as long as can be."""
    longest, least = (CHUNK_STEPS, 1) if has_memory else (LONGEST_SPAN, LEAST_SPANS)
    fits = (n for n in range(longest, 1, -1) if CHUNK_STEPS % n == batch_size % n == 0)
    return next((n for n in fits if batch_size >= n * least), 1)


def shuffled_minibatches(
    lengths: Int[np.ndarray, "B"], batch_size: int, span: int, rng: np.random.Generator
) -> Int[np.ndarray, "updates spans span"]:
    """Flat indices into a batch whose rows have these lengths. A row's last span may overhang.

    The shape does not depend on the lengths: where chunks are short, their spans come round again.
    """
    firsts = span * np.flatnonzero(np.arange(0, CHUNK_STEPS, span) < lengths[:, None])
    shape = max(1, round(len(lengths) * CHUNK_STEPS / batch_size)), batch_size // span, 1
    return np.resize(rng.permutation(firsts), shape) + np.arange(span)
