"""The layers that read images and readings."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn
from torch.nn import functional

from mikiri_core.config.run import NetworkConfig
from mikiri_core.networks.inputs import BLOCK, as_frames, block_shape
from mikiri_core.spec import EnvSpec, Image

SMALLEST_MAP = 4
# A number that varies by less than this share of its size, or of 1, would seem to stand still.
LEAST_SPREAD = 0.03


class Design(NamedTuple):
    first: nn.Conv2d
    rest: list[nn.Module]
    reads_blocks: bool = False
    wide_layer: bool = False  # One of twice the hidden width comes before the last.


def _fast(side: int, planes: int, *widths: int) -> Design:
    """8x8 with stride 4, pooling, and 3x3s. Depth costs little once the maps are small."""
    relu = nn.ReLU(inplace=True)
    rest: list[nn.Module] = [nn.MaxPool2d(2, ceil_mode=True), relu]
    side //= 2 * BLOCK
    for before, width in pairwise(widths):
        shrinks = side - 2 >= SMALLEST_MAP
        rest += [nn.Conv2d(before, width, 3, padding=0 if shrinks else 1), relu]
        side -= 2 * shrinks
    return Design(nn.Conv2d(planes * BLOCK * BLOCK, widths[0], 2), rest, reads_blocks=True)


def _strided(_side: int, planes: int, first: int, second: int, third: int) -> Design:
    """Mnih et al., 2015: 8x8 with stride 4, 4x4 with stride 2, 3x3."""
    relu = nn.ReLU(inplace=True)
    rest = [relu, nn.Conv2d(first, second, 4, stride=2), relu, nn.Conv2d(second, third, 3), relu]
    return Design(nn.Conv2d(planes * BLOCK * BLOCK, first, 2), rest, reads_blocks=True)


def _pooled(_side: int, planes: int, first: int, second: int) -> Design:
    relu, pool = nn.ReLU(), nn.MaxPool2d(2)
    rest = [pool, relu, nn.Conv2d(first, second, 5, padding=2), pool, relu]
    return Design(nn.Conv2d(planes, first, 5, padding=2), rest, wide_layer=True)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first, second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.layers = nn.Sequential(nn.ReLU(), first, nn.ReLU(inplace=True), second)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.layers(x)
        return x + change


def _impala(_side: int, planes: int, *widths: int) -> Design:
    """Espeholt et al., 2018: at each width, a convolution, pooling and two residual blocks."""
    layers: list[nn.Module] = []
    for before, width in pairwise((planes, *widths)):
        layers += [nn.Conv2d(before, width, 3, padding=1), nn.MaxPool2d(3, 2, padding=1)]
        layers += [Residual(width), Residual(width)]
    first, *rest = layers
    assert isinstance(first, nn.Conv2d)
    return Design(first, [*rest, nn.ReLU()])


class WhatAndWhere(nn.Module):
    """Each channel's maximum over all places, and the first `placed` channels in full.

    What is learned of a thing in one place then holds in another, and its place is still seen.
    """

    def __init__(self, placed: int) -> None:
        super().__init__()
        self._placed = placed

    def forward(self, maps: Float[Tensor, "N C h w"]) -> Float[Tensor, "N features 1 1"]:
        what = functional.max_pool2d(maps, maps.shape[2:]).flatten(1)
        where = maps.permute(0, 2, 3, 1)[..., : self._placed].flatten(1)
        return torch.cat([what, where], 1)[..., None, None]


def _residual(_side: int, planes: int, first: int, second: int, last: int, placed: int) -> Design:
    """8x8 with stride 4, then residual blocks where the maps are small."""
    pool = nn.MaxPool2d(2, ceil_mode=True)
    rest = [pool, Residual(first), nn.Conv2d(first, second, 3, padding=1), pool, Residual(second)]
    rest += [nn.Conv2d(second, last, 1), WhatAndWhere(placed), nn.ReLU(inplace=True)]
    return Design(nn.Conv2d(planes * BLOCK * BLOCK, first, 2), rest, reads_blocks=True)


DESIGNS: dict[str, Callable[..., Design]] = {
    "fast": _fast,
    "small": _strided,
    "nature": _strided,
    "pooled": _pooled,
    "impala": _impala,
    "residual": _residual,
}


def norm(width: int, config: NetworkConfig) -> nn.Module:
    return nn.LayerNorm(width) if config.layer_norm else nn.Identity()


class ImageEncoder(nn.Module):
    mixing: Float[Tensor, "S S"]

    def __init__(self, image: Image, stack: int, config: NetworkConfig) -> None:
        super().__init__()
        height, width, channels = image.shape
        planes = stack * channels
        design = DESIGNS[config.encoder](min(height, width), planes, *config.channels)
        self.first, self.rest = design.first, nn.Sequential(*design.rest)
        self._reads_blocks = design.reads_blocks
        self._frozen_kernel: Tensor | None = None

        mixing = torch.eye(stack)
        if config.frame_differences:
            mixing[:-1] = config.frame_differences * mixing.diff(dim=0)
        self.register_buffer("mixing", mixing / 255, persistent=False)

        blank = torch.zeros(1, stack, *block_shape(*image.shape))
        size = self._convolved(blank, self.first_kernel(), torch.float32).shape[1]
        self.dense = nn.Sequential(norm(size, config))
        if design.wide_layer:
            self.dense.extend([nn.Linear(size, size := 2 * config.hidden), nn.ReLU()])
        self.dense.append(nn.Linear(size, config.hidden))

    def first_kernel(self) -> Float[Tensor, "out in S h w"]:
        """The first layer's weights with scaling and frame differences folded in.

        Both are linear, and doing them on a few weights is far cheaper than on every pixel.
        """
        by_frame = self.first.weight.unflatten(1, (len(self.mixing), -1))
        kernel = torch.einsum("okchw,kf->ocfhw", by_frame, self.mixing)
        return kernel.contiguous(memory_format=torch.channels_last_3d)

    def freeze(self) -> None:
        """Weights that only act change only when they are loaded, and need folding only then."""
        self._frozen_kernel = kernel = self.first_kernel()

        def fold(*_: object) -> None:
            kernel.copy_(self.first_kernel())

        self.register_load_state_dict_post_hook(fold)  # type: ignore[no-untyped-call]

    def forward(
        self, blocks: UInt8[Tensor, "B N h w c"], dtype: torch.dtype
    ) -> Float[Tensor, "B T hidden"]:
        kernel = self.first_kernel() if self._frozen_kernel is None else self._frozen_kernel
        is_bf16 = dtype == torch.bfloat16
        # A CUDA graph cannot use autocast's cache.
        with torch.autocast(blocks.device.type, torch.bfloat16, is_bf16, cache_enabled=False):
            features: Tensor = self.dense(self._convolved(blocks, kernel, dtype))
        return features.float().view(blocks.shape[0], -1, features.shape[1])

    def _convolved(self, blocks: Tensor, kernel: Tensor, dtype: torch.dtype) -> Tensor:
        x = (blocks if self._reads_blocks else as_frames(blocks)).to(dtype).permute(0, 4, 1, 2, 3)
        # The kernel also slides along time, so no stack is ever built.
        x = functional.conv3d(x, kernel, self.first.bias, padding=(0, *self.first.padding))
        maps: Tensor = self.rest(x.transpose(1, 2).flatten(0, 1))
        return maps.permute(0, 2, 3, 1).flatten(1)


class Standardiser(nn.Module):
    """Fitted once, since a scale that went on moving would make learned values stale."""

    centre: Float[Tensor, "V"]
    gain: Float[Tensor, "V"]
    is_fitted: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("gain", torch.ones(size))
        self.register_buffer("is_fitted", torch.zeros(1))

    def fit(self, readings: Float[Tensor, "N V"]) -> None:
        if self.is_fitted.item():
            return
        spread, mean = torch.std_mean(readings.double(), 0)
        is_narrow = (spread > 1e-30) & (spread < LEAST_SPREAD * mean.abs().clamp(min=1))
        self.centre.copy_(mean.where(is_narrow, 0))
        self.gain.copy_((1 / spread).where(is_narrow, 1))
        self.is_fitted.fill_(1)

    def forward(self, readings: Tensor) -> Tensor:
        return ((readings - self.centre) * self.gain).clamp(-1e30, 1e30)


class ReadingsEncoder(nn.Module):
    def __init__(self, spec: EnvSpec, config: NetworkConfig) -> None:
        super().__init__()
        self._stack = spec.stack
        self.scale = Standardiser(spec.readings_size) if config.standardise else nn.Identity()
        self.layers = nn.Sequential(
            nn.Linear(spec.stack * spec.readings_size, config.hidden),
            norm(config.hidden, config),
            nn.ReLU(),
            nn.Linear(config.hidden, config.hidden),
        )

    def forward(self, readings: Float[Tensor, "B N V"]) -> Float[Tensor, "B T hidden"]:
        readings = self.scale(readings)
        # Readings come in any unit. The logarithm tames large ones and leaves small ones be.
        tamed = readings.sign() * readings.abs().log1p()
        count = readings.shape[1] - self._stack + 1
        stacks = torch.cat([tamed[:, age : age + count] for age in range(self._stack)], 2)
        features: Tensor = self.layers(stacks)
        return features
