"""Observations and choices as the network takes them."""

from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Float, Int, UInt8
from torch import Tensor, nn

from mikiri_core.spec import EnvSpec

# Images are cut into 4x4 blocks: an 8x8 convolution of stride 4 is a 2x2 one over blocks, and much
# faster so.
BLOCK = 4

Blocks = UInt8[Tensor, "B N H/4 W/4 16*C"]


class ObservationBatch(NamedTuple):
    """Rows of N consecutive observations. A row holds N - stack + 1 stacks, which share them."""

    images: tuple[Blocks, ...]
    readings: Float[Tensor, "B N readings"]

    @classmethod
    def empty(
        cls, spec: EnvSpec, rows: int, length: int, device: torch.device
    ) -> "ObservationBatch":
        shapes = (block_shape(*image.shape) for image in spec.images)
        return cls(
            tuple(torch.empty(rows, length, *s, dtype=torch.uint8, device=device) for s in shapes),
            torch.empty(rows, length, spec.readings_size, device=device),
        )

    @classmethod
    def of(cls, images: tuple[np.ndarray, ...], readings: np.ndarray) -> "ObservationBatch":
        """On the CPU. The arrays may have any leading axes."""
        blocks = tuple(torch.from_numpy(cut_into_blocks(image)) for image in images)
        return cls(blocks, torch.from_numpy(np.array(readings, np.float32)))

    @classmethod
    def of_tensors(cls, *tensors: Tensor) -> "ObservationBatch":
        return cls(tensors[:-1], tensors[-1])

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return *self.images, self.readings

    def rows(self, which: slice) -> "ObservationBatch":
        return self.of_tensors(*(part[which] for part in self.tensors))

    def select(self, rows: Int[Tensor, "M"]) -> "ObservationBatch":
        return self.of_tensors(*(part.index_select(0, rows) for part in self.tensors))

    def spans(
        self, row: Int[Tensor, "M"], first: Int[Tensor, "M"], length: int
    ) -> "ObservationBatch":
        """M shorter rows, cut from these."""
        places = (row * self.readings.shape[1] + first)[:, None]
        places = places + torch.arange(length, device=row.device)
        found = (part.flatten(0, 1).index_select(0, places.flatten()) for part in self.tensors)
        return self.of_tensors(*(part.unflatten(0, places.shape) for part in found))

    def shifted(self, by: Int[Tensor, "B 2"]) -> "ObservationBatch":
        """Random shift (Kostrikov et al., 2021). A row moves as one, so no shift seems motion."""
        return self._replace(images=tuple(_shifted(blocks, by) for blocks in self.images))


def block_shape(height: int, width: int, channels: int) -> tuple[int, int, int]:
    return height // BLOCK, width // BLOCK, BLOCK * BLOCK * channels


def cut_into_blocks(frames: UInt8[np.ndarray, "*b H W C"]) -> UInt8[np.ndarray, "*b H/4 W/4 16*C"]:
    # Moving a block's line at a time is several times faster than moving each byte.
    *outer, height, width, channels = frames.shape
    lines = np.ascontiguousarray(frames).reshape(*outer, height // BLOCK, BLOCK, width * channels)
    lines = lines.view((np.void, BLOCK * channels)).swapaxes(-2, -1).copy()
    return lines.view(np.uint8)


def as_blocks(frames: UInt8[Tensor, "B N H W C"]) -> Blocks:
    """What `ObservationBatch.of` makes, by slower operations that can be exported."""
    cut: Tensor = frames.unflatten(3, (-1, BLOCK)).unflatten(2, (-1, BLOCK))
    return cut.transpose(3, 4).flatten(4)


def as_frames(blocks: Blocks) -> UInt8[Tensor, "B N H W C"]:
    cut: Tensor = blocks.unflatten(4, (BLOCK, BLOCK, -1)).transpose(3, 4)
    return cut.flatten(4, 5).flatten(2, 3)


def _shifted(blocks: Blocks, by: Int[Tensor, "B 2"]) -> Blocks:
    rows, _, down, across, depth = blocks.shape
    y, x = (
        (torch.arange(BLOCK * count, device=by.device) + by[:, axis, None]).clamp(
            0, BLOCK * count - 1
        )
        for axis, count in enumerate((down, across))
    )
    # Where the pixel that each place is to show lies among the blocks.
    y = y // BLOCK * (across * BLOCK**2) + y % BLOCK * BLOCK
    x = x // BLOCK * BLOCK**2 + x % BLOCK
    places = y.view(rows, down, 1, BLOCK, 1) + x.view(rows, 1, across, 1, BLOCK)
    channels = depth // BLOCK**2
    places = places[..., None] * channels + torch.arange(channels, device=by.device)
    flat = blocks.flatten(2)
    return flat.gather(2, places.view(rows, 1, -1).expand_as(flat)).view_as(blocks)


class Choices(nn.Module):
    """Puts a number for each choice into a row for each group, so that all groups work at once."""

    _places: Int[Tensor, "groups most"]
    _back: Int[Tensor, "choices"]
    firsts: Int[Tensor, "groups"]
    exists: Bool[Tensor, "groups most"]

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        sizes = torch.tensor([len(group.choices) for group in spec.actions])
        firsts, along = torch.from_numpy(spec.first_choices), torch.arange(int(sizes.max()))
        exists = along < sizes[:, None]
        self._is_even = bool(exists.all())
        self.register_buffer("firsts", firsts, persistent=False)
        self.register_buffer("exists", exists, persistent=False)
        self.register_buffer("_places", (firsts[:, None] + along) * exists, persistent=False)
        self.register_buffer("_back", exists.flatten().nonzero()[:, 0], persistent=False)

    def grouped(self, flat: Tensor) -> Tensor:
        """A smaller group is padded with 0, or False."""
        if self._is_even:
            rows: Tensor = flat.unflatten(-1, self.exists.shape)
            return rows
        return flat[..., self._places] * self.exists

    def flat(self, grouped: Tensor) -> Tensor:
        return grouped.flatten(-2) if self._is_even else grouped.flatten(-2)[..., self._back]

    def centred(self, grouped: Tensor) -> Tensor:
        if self._is_even:
            return grouped - grouped.mean(-1, keepdim=True)
        return grouped - grouped.sum(-1, keepdim=True) / self.exists.sum(-1, keepdim=True)
