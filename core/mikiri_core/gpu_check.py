"""Whether this machine has a GPU that PyTorch can use, and if it cannot, the cure."""

import shutil
import subprocess
import sys
from functools import cache
from typing import NamedTuple

LIMIT_S = 120
CURE = "Install the build of PyTorch that pytorch.org names for your card and driver."

# A build with no code for a card still finds it, and fails only at its first kernel.
_TRIAL = """
import os, torch
torch.ones(8, 8, device="cuda").square().sum().item()
os._exit(0)
"""


class Gpu(NamedTuple):
    name: str | None  # None if the driver lists no card.
    problem: str | None = None
    cure: str = ""

    @property
    def is_usable(self) -> bool:
        return bool(self.name) and not self.problem


@cache
def find_gpu() -> Gpu:
    """The trial is a process of its own, so that the caller takes none of the card's memory."""
    if not (program := shutil.which("nvidia-smi")):
        return Gpu(None)
    failed, said = _output(program, "-L")
    first = said[0].partition(" (UUID")[0]
    if failed:
        cure = "If this machine has an NVIDIA card, reinstall its driver and restart."
        return Gpu(None, f"nvidia-smi says: {first}", cure)
    failed, said = _output(sys.executable, "-P", "-c", _TRIAL)
    if failed:
        cause = next((line for line in reversed(said) if "Error: " in line), said[-1])
        cure = f"{CURE} See that CUDA_VISIBLE_DEVICES does not hide the card."
        return Gpu(first, f"PyTorch cannot use {first}: {cause.rstrip('.')}", cure)
    return Gpu(first)


def _output(*command: str) -> tuple[bool, list[str]]:
    """Whether it failed, and at least one line."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=LIMIT_S
        )
    except subprocess.TimeoutExpired:
        return True, [f"no answer in {LIMIT_S} s"]
    return bool(done.returncode), (done.stdout + done.stderr).strip().splitlines() or ["nothing"]
