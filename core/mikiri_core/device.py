"""Choosing the device and the precision, and replaying work on a GPU."""

from collections.abc import Callable

import torch
from torch import Tensor

from mikiri_core.errors import MikiriError

CPU = torch.device("cpu")

# A function that can be recorded once and replayed: its shapes are fixed, every number that changes
# is in a tensor, and it never waits for the device, as `.item()` does.
Replayable = Callable[..., tuple[Tensor, ...]]
Capture = Callable[[Replayable], Replayable]


def eagerly(function: Replayable) -> Replayable:
    return function


class CudaGraph:
    """Each call does the function's work once. What it returns is good until the next call."""

    # PyTorch wants a few plain calls first, on another stream, in which libraries set up.
    WARM_UP_CALLS = 3

    def __init__(self, function: Replayable) -> None:
        self._function = function
        self._calls = 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        self._calls += 1
        if self._calls <= self.WARM_UP_CALLS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                outputs = self._function(*inputs)
            torch.cuda.current_stream().wait_stream(self._stream)
            return outputs
        if self._calls == self.WARM_UP_CALLS + 1:
            self._inputs = [each.clone() for each in inputs]
            with torch.cuda.graph(self._graph):  # It records the work, and does none of it.
                self._outputs = self._function(*self._inputs)
        for recorded, given in zip(self._inputs, inputs, strict=True):
            recorded.copy_(given)
        self._graph.replay()
        return self._outputs


def pick_device(setting: str) -> torch.device:
    if setting != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if setting == "cuda":
        raise MikiriError('cluster.device is "cuda", but PyTorch finds no GPU. Use "auto".')
    return CPU


def uses_bf16(setting: str, device: torch.device) -> bool:
    if setting != "auto":
        return setting == "bf16"
    # Emulated bf16 works everywhere, and is slower than fp32.
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = torch.cpu.get_capabilities()
    has_instructions = cpu.get("avx512_bf16") or cpu.get("amx_bf16")
    # ONEDNN_MAX_CPU_ISA can forbid instructions that the CPU has.
    return bool(has_instructions and torch.ops.mkldnn._is_mkldnn_bf16_supported())
