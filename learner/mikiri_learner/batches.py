"""Cutting a round into shuffled minibatches."""

import numpy as np
from jaxtyping import Int

from mikiri_core.chunk import CHUNK_STEPS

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
