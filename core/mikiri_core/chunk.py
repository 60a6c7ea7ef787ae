"""The unit of experience, and its bytes. docs/formats.md describes the layout."""

import math
import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import zstandard
from jaxtyping import Bool, Float32, Int32, UInt8

from mikiri_core.spec import EnvSpec

CHUNK_STEPS = 32
MAGIC_AND_FORMAT = b"MKCH\x01\x00"
CAUSE_BYTES = 32
# Squared errors of much larger rewards overflow, and one chunk would end the run.
MAX_REWARD = 1e12

_FIELDS = struct.Struct(f"<HHBQQdI{CAUSE_BYTES}s")


class BadChunk(ValueError):
    pass


class End(IntEnum):
    """Why a chunk stops. All but TERMINAL bootstrap from the frame after the last step."""

    FULL = 0
    TERMINAL = 1
    TIMEOUT = 2
    CUT = 3

    @property
    def ends_episode(self) -> bool:
        return self in (End.TERMINAL, End.TIMEOUT)


class WeightsVersion(NamedTuple):
    """Names a set of weights."""

    learner_start: int
    number: int


class Episode(NamedTuple):
    """How a whole game went."""

    score: float
    length: int
    cause: str


@dataclass(frozen=True)
class Chunk:
    """T consecutive steps of one game. Step t saw frames t to t + stack - 1, oldest first."""

    frames: UInt8[np.ndarray, "stack+T H W C"]
    vectors: Float32[np.ndarray, "stack+T V"]
    actions: Int32[np.ndarray, "T"]
    log_probs: Float32[np.ndarray, "T"]
    rewards: Float32[np.ndarray, "T terms"]
    life_lost: Bool[np.ndarray, "T"]
    end: End
    weights: WeightsVersion
    episode: Episode | None = None
    env_index: int = 0  # Which of its producer's games this is.

    def __len__(self) -> int:
        return len(self.actions)


def _layout(contract: EnvSpec, steps: int) -> dict[str, tuple[np.dtype, tuple[int, ...]]]:
    seen = contract.stack + steps
    return {
        "vectors": (np.dtype("<f4"), (seen, contract.vector)),
        "actions": (np.dtype("<i4"), (steps,)),
        "log_probs": (np.dtype("<f4"), (steps,)),
        "rewards": (np.dtype("<f4"), (steps, len(contract.reward_terms))),
        "life_lost": (np.dtype("?"), (steps,)),
        "frames": (np.dtype("u1"), (seen, *contract.frame)),
    }


class ChunkCodec:
    """Writes and reads one contract's chunks. Each thread needs its own."""

    def __init__(self, contract: EnvSpec) -> None:
        self._actions = len(contract.actions)
        self._layouts = {steps: _layout(contract, steps) for steps in range(1, CHUNK_STEPS + 1)}
        self._sizes = {
            steps: _FIELDS.size + sum(kind.itemsize * math.prod(s) for kind, s in layout.values())
            for steps, layout in self._layouts.items()
        }
        # zstd adds under 1% to what it cannot compress.
        self.max_bytes = self._sizes[CHUNK_STEPS] * 101 // 100 + 256
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()

    def encode(self, chunk: Chunk) -> bytes:
        score, length, cause = chunk.episode or (0.0, 0, "")
        head = len(chunk), chunk.env_index, chunk.end, *chunk.weights
        parts = [_FIELDS.pack(*head, score, length, cause.encode())]
        for name, (kind, shape) in self._layouts[len(chunk)].items():
            parts.append(np.asarray(getattr(chunk, name), kind).reshape(shape).tobytes())
        return MAGIC_AND_FORMAT + self._compressor.compress(b"".join(parts))

    def decode(self, data: bytes) -> Chunk:
        """Raises BadChunk for anything that the learner could not safely train on."""
        body = self._decompress(data)
        steps, env_index, end, learner_start, number, score, length, cause = _FIELDS.unpack_from(
            body
        )
        if self._sizes.get(steps) != len(body):
            raise BadChunk("its size does not fit the run's contract")
        if end > max(End):
            raise BadChunk(f"it ends in the unknown way {end}")

        arrays, offset = {}, _FIELDS.size
        for name, (kind, shape) in self._layouts[steps].items():
            arrays[name] = np.frombuffer(body, kind, math.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
        if arrays["actions"].min() < 0 or arrays["actions"].max() >= self._actions:
            raise BadChunk("an action is out of range")
        finite = all(
            np.isfinite(arrays[name]).all() for name in ("vectors", "log_probs", "rewards")
        )
        if not (finite and math.isfinite(score)):
            raise BadChunk("it holds a NaN or an infinity")
        if max(abs(score), np.abs(arrays["rewards"]).max(initial=0)) > MAX_REWARD:
            raise BadChunk(f"a reward or the score is beyond ±{MAX_REWARD:g}")

        episode = Episode(score, length, cause.rstrip(b"\0").decode(errors="replace"))
        return Chunk(
            **arrays,
            end=End(end),
            weights=WeightsVersion(learner_start, number),
            episode=episode if End(end).ends_episode else None,
            env_index=env_index,
        )

    def _decompress(self, data: bytes) -> bytes:
        if not data.startswith(MAGIC_AND_FORMAT):
            raise BadChunk("it is not a chunk of format 1")
        frame = data[len(MAGIC_AND_FORMAT) :]
        try:
            # The stated size is checked first, so a small input cannot claim much memory.
            header = zstandard.get_frame_parameters(frame)
            if not _FIELDS.size <= header.content_size <= self._sizes[CHUNK_STEPS]:
                raise BadChunk("its size does not fit the run's contract")
            if not header.has_checksum:
                raise BadChunk("it has no checksum")
            return self._decompressor.decompress(frame, allow_extra_data=False)
        except zstandard.ZstdError as error:
            raise BadChunk(f"it is damaged ({error})") from error
