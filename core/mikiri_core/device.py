"""Choosing the device and the precision."""

import torch

from mikiri_core.errors import MikiriError


def pick_device(setting: str) -> torch.device:
    if setting != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if setting == "cuda":
        raise MikiriError('cluster.device is "cuda", but PyTorch finds no GPU. Use "auto".')
    return torch.device("cpu")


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
