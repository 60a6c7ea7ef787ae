"""Observations as the network takes them."""

from typing import NamedTuple, Self

import numpy as np
import torch
from jaxtyping import Float, Int, UInt8
from torch import Tensor

from mikiri_core.spec import EnvSpec

BLOCK = 4


class ObservationBatch(NamedTuple):
    """Rows of N consecutive observations. A row holds N - stack + 1 stacks, which share them."""

    # Frames are cut into 4x4 blocks: an 8x8 convolution of stride 4 is a 2x2 one over blocks,
    # and much faster so.
    blocks: UInt8[Tensor, "B N H/4 W/4 16*C"]
    vectors: Float[Tensor, "B N V"]

    @classmethod
    def zeros(cls, rows: int, length: int, contract: EnvSpec) -> Self:
        height, width, channels = contract.frame
        shape = rows, length, height // BLOCK, width // BLOCK, BLOCK * BLOCK * channels
        vectors = torch.zeros(rows, length, contract.vector)
        return cls(torch.zeros(shape, dtype=torch.uint8), vectors)

    def put(
        self,
        rows: int | slice,
        frames: UInt8[np.ndarray, "*b n H W C"],
        vectors: Float[np.ndarray, "*b n V"],
    ) -> None:
        """Fills the first n places of these rows."""
        *outer, height, width, channels = frames.shape
        at = rows, slice(outer[-1])
        self.vectors.numpy()[at] = vectors
        if frames.size:
            # Moving a block's line at a time is several times faster than moving each byte.
            line = np.dtype((np.void, BLOCK * channels))
            lines = frames.reshape(*outer, height // BLOCK, BLOCK, width * channels).view(line)
            self.blocks.numpy()[at].view(line)[...] = lines.swapaxes(-2, -1)

    def to(self, device: torch.device) -> "ObservationBatch":
        return ObservationBatch(self.blocks.to(device), self.vectors.to(device))

    def rows(self, which: slice) -> "ObservationBatch":
        return ObservationBatch(self.blocks[which], self.vectors[which])

    def spans(
        self, row: Int[Tensor, "M"], first: Int[Tensor, "M"], length: int
    ) -> "ObservationBatch":
        """M shorter rows, cut from these."""
        places = (row * self.vectors.shape[1] + first)[:, None]
        places = places + torch.arange(length, device=row.device)
        blocks, vectors = (part.flatten(0, 1).index_select(0, places.flatten()) for part in self)
        return ObservationBatch(
            blocks.unflatten(0, places.shape), vectors.unflatten(0, places.shape)
        )


def as_blocks(frames: UInt8[Tensor, "B N H W C"]) -> UInt8[Tensor, "B N H/4 W/4 16*C"]:
    """What `Seen.put` makes, by plain operations, which are slower but can be exported."""
    cut: Tensor = frames.unflatten(3, (-1, BLOCK)).unflatten(2, (-1, BLOCK))
    return cut.transpose(3, 4).flatten(4)


def as_frames(blocks: UInt8[Tensor, "B N H/4 W/4 16*C"]) -> UInt8[Tensor, "B N H W C"]:
    cut: Tensor = blocks.unflatten(4, (BLOCK, BLOCK, -1)).transpose(3, 4)
    return cut.flatten(4, 5).flatten(2, 3)
