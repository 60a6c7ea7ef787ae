"""Choosing the device and the precision, and replaying work on a GPU."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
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

    # PyTorch wants a plain call first, on another stream, in which libraries set up.
    WARM_UP_CALLS = 1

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
            # It records the work, and does none of it. Another thread may be publishing weights.
            with torch.cuda.graph(self._graph, None, self._stream, "thread_local"):
                self._outputs = self._function(*self._inputs)
        for recorded, given in zip(self._inputs, inputs, strict=True):
            recorded.copy_(given)
        self._graph.replay()
        return self._outputs


def capture_for(device: torch.device) -> Capture:
    return CudaGraph if device.type == "cuda" else eagerly


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """It does not wait for the work that a GPU has been given, as a plain copy would."""
    tensor = torch.from_numpy(array)
    return tensor if device == CPU else tensor.pin_memory().to(device, non_blocking=True)


class Download:
    """Tensors as they will be once the work given so far is done. A CPU's are not copied."""

    def __init__(self, tensors: Iterable[Tensor]) -> None:
        given, self._event = list(tensors), None
        self._tensors = [tensor.to(CPU, non_blocking=True) for tensor in given]
        if given[0].is_cuda:
            # Any other way to wait spins, on a core that an emulator could use.
            self._event = torch.cuda.Event(blocking=True)
            self._event.record()

    def wait(self) -> list[np.ndarray]:
        if self._event:
            self._event.synchronize()
        return [tensor.numpy() for tensor in self._tensors]


@contextmanager
def naming_a_full_gpu() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Only PyTorch's own allocator raises OutOfMemoryError. CUDA, cuBLAS and cuDNN do not.
        if not any(sign in str(error) for sign in ("out of memory", "_ALLOC_FAILED")):
            raise
        raise MikiriError(
            "The GPU is out of memory. Close what else uses it, or lower cluster.buffer_megabytes,"
            " learner.round_chunks or learner.batch_size, or set cluster.device=cpu. The same"
            " command then goes on from the last checkpoint, with every step that was played."
        ) from error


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
