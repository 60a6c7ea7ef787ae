"""The network: a small convolutional encoder for frames, a dense one for vectors, dueling head."""

from typing import NamedTuple, Self

import numpy as np
import torch
from jaxtyping import Float, Int, UInt8
from torch import Tensor, nn
from torch.nn import functional

from mikiri_core.config import NetworkConfig
from mikiri_core.errors import MikiriError
from mikiri_core.manifest import NO_FRAME, Contract, Manifest
from mikiri_core.tensors import Arrays

BLOCK = 4


class Seen(NamedTuple):
    """A pool of observations, each held once. A stack is a row of indices into it."""

    # Frames are cut into 4x4 blocks: an 8x8 convolution of stride 4 is a 2x2 one over blocks,
    # and much faster so.
    blocks: UInt8[Tensor, "N H/4 W/4 16*C"]
    vectors: Float[Tensor, "N V"]

    @classmethod
    def zeros(cls, count: int, contract: Contract) -> Self:
        height, width, channels = contract.frame
        shape = count, height // BLOCK, width // BLOCK, BLOCK * BLOCK * channels
        return cls(torch.zeros(shape, dtype=torch.uint8), torch.zeros(count, contract.vector))

    def put(
        self, at: int, frames: UInt8[np.ndarray, "n H W C"], vectors: Float[np.ndarray, "n V"]
    ) -> None:
        count, height, width, channels = frames.shape
        self.vectors.numpy()[at : at + count] = vectors
        if frames.size:
            # Moving a block's row at a time is several times faster than moving each byte.
            row = np.dtype((np.void, BLOCK * channels))
            rows = frames.reshape(count, height // BLOCK, BLOCK, width * channels).view(row)
            self.blocks.numpy()[at : at + count].view(row)[...] = rows.swapaxes(2, 3)

    def to(self, device: torch.device) -> "Seen":
        return Seen(self.blocks.to(device), self.vectors.to(device))

    def pixels(self, stacks: Int[Tensor, "B S"]) -> UInt8[Tensor, "B H/4 W/4 S*16*C"]:
        # complex128 is only a 16-byte box here: one block of one channel.
        boxes: Tensor = self.blocks.view(torch.complex128).index_select(0, stacks.flatten())
        boxes = boxes.unflatten(0, stacks.shape).permute(0, 2, 3, 1, 4)
        return boxes.contiguous().flatten(3).view(torch.uint8)


class FrameEncoder(nn.Module):
    mixing: Float[Tensor, "S S"]

    def __init__(self, contract: Contract, config: NetworkConfig) -> None:
        super().__init__()
        height, width, channels = contract.frame
        first, second, third = config.channels
        self.first = nn.Conv2d(contract.stack * BLOCK * BLOCK * channels, first, 2)
        self.second = nn.Conv2d(first, second, 4, stride=2)
        self.third = nn.Conv2d(second, third, 3)
        rows, columns = ((side // BLOCK - 5) // 2 - 1 for side in (height, width))
        self.norm = nn.LayerNorm(rows * columns * third)
        self.dense = nn.Linear(rows * columns * third, config.hidden)

        mixing = torch.eye(contract.stack)
        if config.frame_differences:
            mixing[:-1] = config.frame_differences * mixing.diff(dim=0)
        self.register_buffer("mixing", mixing / 255, persistent=False)

    def first_kernel(self) -> Tensor:
        """The first layer's weights with scaling and frame differences folded in.

        Both are linear, and doing them on a few weights is far cheaper than on every pixel.
        """
        by_frame = self.first.weight.unflatten(1, (len(self.mixing), -1))
        kernel = torch.einsum("okchw,kf->ofchw", by_frame, self.mixing).flatten(1, 2)
        return kernel.contiguous(memory_format=torch.channels_last)

    def forward(self, pixels: UInt8[Tensor, "B h w c"], dtype: torch.dtype) -> Tensor:
        kernel = self.first_kernel()
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            x = pixels.to(dtype).permute(0, 3, 1, 2)
            x = functional.conv2d(x, kernel, self.first.bias).relu_()
            x = self.third(self.second(x).relu_()).relu_()
            features: Tensor = self.dense(self.norm(x.permute(0, 2, 3, 1).flatten(1)))
        return features.float()


class VectorEncoder(nn.Module):
    def __init__(self, contract: Contract, config: NetworkConfig) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(contract.stack * contract.vector, config.hidden),
            nn.LayerNorm(config.hidden),
            nn.ReLU(),
            nn.Linear(config.hidden, config.hidden),
        )

    def forward(self, vectors: Float[Tensor, "B S V"]) -> Tensor:
        # Readings come in any unit. The logarithm tames large ones and leaves small ones be.
        features: Tensor = self.layers((vectors.sign() * vectors.abs().log1p()).flatten(1))
        return features


class Network(nn.Module):
    """Gives each action's value for stacks of observations."""

    def __init__(self, manifest: Manifest, bf16: bool) -> None:
        super().__init__()
        contract, config = manifest.contract, manifest.network
        self._dtype = torch.bfloat16 if bf16 else torch.float32
        self.frames = FrameEncoder(contract, config) if contract.frame != NO_FRAME else None
        self.vectors = VectorEncoder(contract, config) if contract.vector else None
        self.norm = nn.LayerNorm(config.hidden)
        self.head = nn.Linear(config.hidden, 1 + len(contract.actions))
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.zeros_(self.head.bias)
        self.to(memory_format=torch.channels_last)

    def forward(self, seen: Seen, stacks: Int[Tensor, "B S"]) -> Float[Tensor, "B actions"]:
        features = self.frames(seen.pixels(stacks), self._dtype) if self.frames else 0
        if self.vectors:
            features = features + self.vectors(seen.vectors[stacks])
        # The head stays in fp32: the gaps between actions are too small for bf16.
        out: Tensor = self.head(self.norm(features).relu())
        value, advantages = out[:, :1], out[:, 1:]
        return value + advantages - advantages.mean(1, keepdim=True)

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def load(self, arrays: Arrays) -> None:
        try:
            self.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except RuntimeError as error:
            raise MikiriError("The checkpoint or weights are of another run's network.") from error
