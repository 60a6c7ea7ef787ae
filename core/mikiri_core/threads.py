"""How many cores PyTorch may use."""

import os


def use_threads(count: int) -> None:
    """Call it before PyTorch is imported."""
    # By default OpenMP's threads spin so long that, on a busy machine, two are far slower than one.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    import torch

    torch.set_num_threads(count)
