"""Setting a process up for PyTorch."""

import ctypes
import os
import sys

# glibc's mallopt(3): M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, the last at its maximum.
_KEEP_FREED_MEMORY = {-1: 256 << 20, -2: 32 << 20, -3: 32 << 20}


def use_threads(count: int) -> None:
    """Call it before PyTorch is imported."""
    # By default OpenMP's threads spin so long that, on a busy machine, two are far slower than one.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if sys.platform == "linux":
        # Otherwise each batch's tensors go back to the kernel, and are faulted in again.
        for option, value in _KEEP_FREED_MEMORY.items():
            ctypes.CDLL(None).mallopt(option, value)
    import torch

    torch.set_num_threads(count)
