"""Seeds for the parts of a run."""

import numpy as np


def derive_seed(seed: int, *path: int) -> int:
    """A seed that is unrelated to its neighbours'.

    ALE gives environment i the seed plus i and wants less than 2^31, so this leaves room.
    """
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1)[0]) >> 2
