"""The unit of experience, and its bytes. docs/formats.md describes the layout."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np
import zstandard
from jaxtyping import Bool, Float32, Int32, UInt8
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from mikiri_core import migrations
from mikiri_core.spec import EnvSpec, by_name, places_in

CHUNK_STEPS = 32
MAGIC_AND_FORMAT = b"MKCH\x02\x00"
CAUSE_BYTES = 32
# Squared errors of much larger rewards overflow, and one chunk would end the run.
MAX_REWARD = 1e12
MAX_STATE = 1 << 14
MAX_HEADER_BYTES = 1 << 14

_U32 = struct.Struct("<I")
_MISFIT = "its size does not fit the run's spec"
Count = Annotated[int, Field(ge=0, lt=2**63)]


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


# A host or an environment names it, and it ends up on the user's terminal.
Cause = Annotated[str, Field(max_length=CAUSE_BYTES), AfterValidator(printable)]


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


class ChosenBy(IntEnum):
    NOBODY = 0  # The group was not free to choose.
    AGENT = 1
    PERSON = 2


class WeightsVersion(NamedTuple):
    learner_start: Count
    number: Count


class Episode(NamedTuple):
    """How one whole play of a game went."""

    score: float
    length: Count
    cause: Cause


@dataclass(frozen=True)
class Chunk:
    """T consecutive steps of one episode. Step t saw observations t to t + stack - 1."""

    images: tuple[UInt8[np.ndarray, "stack+T H W C"], ...]
    readings: Float32[np.ndarray, "stack+T readings"]
    masks: Bool[np.ndarray, "T+1 choices"]  # What each step could choose, and the one after.
    state: Float32[np.ndarray, "state"]  # The network's, before the first step. It may be empty.
    previous_action: Int32[np.ndarray, "groups"]
    actions: Int32[np.ndarray, "T groups"]
    chosen_by: UInt8[np.ndarray, "T groups"]
    log_probs: Float32[np.ndarray, "T groups"]
    rewards: Float32[np.ndarray, "T terms"]
    life_lost: Bool[np.ndarray, "T"]
    end: End
    weights: WeightsVersion
    episode: Episode | None = None
    env_index: int = 0  # Which of its producer's environments played it.
    unknown_terms: tuple[str, ...] = ()  # Their rewards stand as 0, but were not measured.

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def previous_actions(self) -> Int32[np.ndarray, "T+1 groups"]:
        return np.vstack([self.previous_action, self.actions])


class _Header(BaseModel, ser_json_inf_nan="constants"):
    steps: int = Field(ge=1, le=CHUNK_STEPS)
    state_size: int = Field(0, ge=0, le=MAX_STATE)
    end: End
    weights: WeightsVersion
    episode: Episode | None = None
    env_index: Count = 0
    unknown_terms: tuple[str, ...] = ()


_IN_HEADER = "end", "weights", "episode", "env_index", "unknown_terms"


class _Layout:
    """Where one spec's arrays lie in a chunk, and what they may hold."""

    def __init__(self, spec: EnvSpec) -> None:
        self.spec = spec
        self.prefix = MAGIC_AND_FORMAT + _U32.pack(spec.fingerprint)
        self._sizes = np.array([len(group.choices) for group in spec.actions])
        self._firsts, self._readings = spec.first_choices, spec.readings_size
        largest = self.size(CHUNK_STEPS, MAX_STATE)
        self.max_body_bytes = _U32.size + MAX_HEADER_BYTES + largest

    def fields(self, steps: int, state_size: int) -> list[tuple[str, str, tuple[int, ...]]]:
        seen, groups = self.spec.stack + steps, len(self._sizes)
        return [
            ("readings", "<f4", (seen, self._readings)),
            ("state", "<f4", (state_size,)),
            ("previous_action", "<i4", (groups,)),
            ("actions", "<i4", (steps, groups)),
            ("log_probs", "<f4", (steps, groups)),
            ("rewards", "<f4", (steps, len(self.spec.reward_terms))),
            ("chosen_by", "u1", (steps, groups)),
            ("masks", "?", (steps + 1, int(self._sizes.sum()))),
            ("life_lost", "?", (steps,)),
            *(("images", "u1", (seen, *image.shape)) for image in self.spec.images),
        ]

    def size(self, steps: int, state_size: int) -> int:
        fields = self.fields(steps, state_size)
        return sum(np.dtype(kind).itemsize * math.prod(shape) for _, kind, shape in fields)

    def read(self, header: _Header, data: memoryview | bytes) -> Chunk:
        if len(data) != self.size(header.steps, header.state_size):
            raise BadChunk(_MISFIT)
        values: dict[str, Any] = {name: getattr(header, name) for name in _IN_HEADER}
        images, offset = [], 0
        for name, kind, shape in self.fields(header.steps, header.state_size):
            array = np.frombuffer(data, kind, math.prod(shape), offset).reshape(shape)
            offset += array.nbytes
            if name == "images":
                images.append(array)
            else:
                values[name] = array.view("u1") != 0 if kind == "?" else array
        values["episode"] = header.episode if header.end.ends_episode else None
        self._check(chunk := Chunk(tuple(images), **values))
        return chunk

    def _check(self, chunk: Chunk) -> None:
        actions, score = chunk.previous_actions, chunk.episode.score if chunk.episode else 0
        if ((actions < 0) | (actions >= self._sizes)).any() or chunk.chosen_by.max() > max(
            ChosenBy
        ):
            raise BadChunk("an action is out of range")
        is_allowed = np.take_along_axis(chunk.masks[:-1], self._firsts + chunk.actions, 1)
        if not (is_allowed.all() and np.logical_or.reduceat(chunk.masks[-1], self._firsts).all()):
            raise BadChunk("a mask forbids the action that was taken, or all of a group")
        floats = chunk.readings, chunk.state, chunk.log_probs, chunk.rewards
        if not (all(np.isfinite(array).all() for array in floats) and math.isfinite(score)):
            raise BadChunk("it holds a NaN or an infinity")
        if max(abs(score), np.abs(chunk.rewards).max(initial=0)) > MAX_REWARD:
            raise BadChunk(f"a reward or the score is beyond ±{MAX_REWARD:g}")


class ChunkCodec:
    """Writes chunks of one spec, and reads any of its earlier specs' as that one's.

    Each thread needs its own.
    """

    def __init__(self, spec: EnvSpec, earlier: Sequence[EnvSpec] = ()) -> None:
        self._own = _Layout(spec)
        self._layouts = [self._own if each == spec else _Layout(each) for each in (*earlier, spec)]
        self._max_body_bytes = max(layout.max_body_bytes for layout in self._layouts)
        # zstd adds under 1% to what it cannot compress.
        self.max_bytes = self._max_body_bytes * 101 // 100 + 256
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()

    def encode(self, chunk: Chunk) -> bytes:
        sizes = {"steps": len(chunk), "state_size": len(chunk.state)}
        header = _Header(**sizes, **{name: getattr(chunk, name) for name in _IN_HEADER})
        text, images = header.model_dump_json(exclude_defaults=True).encode(), iter(chunk.images)
        parts: list[Any] = [_U32.pack(len(text)), text]
        for name, kind, shape in self._own.fields(**sizes):
            array = next(images) if name == "images" else getattr(chunk, name)
            parts.append(np.ascontiguousarray(array, kind).reshape(shape).ravel().data)
        return self._own.prefix + self._compressor.compress(b"".join(parts))

    def decode(self, data: bytes) -> Chunk:
        """Raises BadChunk for anything that the learner could not safely train on."""
        try:
            layout, header, arrays = self._open(data)
        except (ValidationError, struct.error) as error:
            raise BadChunk("its header cannot be read") from error
        chunk = layout.read(header, arrays)
        return chunk if layout is self._own else carried(chunk, layout.spec, self._own.spec)

    def is_current(self, data: bytes) -> bool:
        """Whether `encode` could have written it, so that no earlier spec is needed to read it."""
        return data.startswith(self._own.prefix)

    def _open(self, data: bytes) -> tuple[_Layout, _Header, memoryview | bytes]:
        for layout in reversed(self._layouts):
            if data.startswith(layout.prefix):
                body = memoryview(self._decompress(data[len(layout.prefix) :]))
                start = _U32.size + _U32.unpack_from(body)[0]
                header = _Header.model_validate_json(bytes(body[_U32.size : start]))
                return layout, header, body[start:]
        if upgraded := migrations.chunk(data, self._layouts[0].spec, self._decompress):
            return self._layouts[0], _Header(**upgraded[0]), upgraded[1]
        is_chunk = data.startswith(MAGIC_AND_FORMAT)
        raise BadChunk(
            "it is not of the run's spec" if is_chunk else "it is not a chunk of format 2"
        )

    def _decompress(self, frame: bytes) -> bytes:
        try:
            # The stated size is checked first, so a small input cannot claim much memory.
            header = zstandard.get_frame_parameters(frame)
            if not 0 < header.content_size <= self._max_body_bytes:
                raise BadChunk(_MISFIT)
            if not header.has_checksum:
                raise BadChunk("it has no checksum")
            return self._decompressor.decompress(frame, allow_extra_data=False)
        except zstandard.ZstdError as error:
            raise BadChunk(f"it is damaged ({error})") from error


def carried(chunk: Chunk, old: EnvSpec, new: EnvSpec) -> Chunk:
    """The same steps under another spec, matched by name. What is new is blank, or idle."""
    seen, images = len(chunk.readings), dict(zip(old.images, chunk.images, strict=True))
    groups = [group.name for group in old.actions], [group.name for group in new.actions]
    # Each step's choices, as places among all the new ones: -1 is gone, and -2 is a new group's.
    moved = places_in(new.choices, old.choices)[old.first_choices + chunk.previous_actions]
    places = by_name(moved, *groups, fill=-2)
    actions = np.where(places < 0, new.idle_action, places - new.first_choices).astype(np.int32)
    masks = by_name(chunk.masks, old.choices, new.choices, fill=True)
    np.put_along_axis(masks[:-1], new.first_choices + actions[1:], True, 1)
    is_stuck = ~np.logical_or.reduceat(masks[-1], new.first_choices)
    masks[-1, (new.first_choices + new.idle_action)[is_stuck]] = True

    # A choice that is gone has led to these rewards, so they say nothing of those that are left.
    known = () if (places[1:] == -1).any() else set(old.reward_terms) - set(chunk.unknown_terms)
    return replace(
        chunk,
        images=tuple(
            images[each] if each in images else np.zeros((seen, *each.shape), np.uint8)
            for each in new.images
        ),
        readings=by_name(chunk.readings, old.columns, new.columns),
        masks=masks,
        previous_action=actions[0],
        actions=actions[1:],
        chosen_by=by_name(chunk.chosen_by, *groups) * (places[1:] >= 0),
        log_probs=by_name(chunk.log_probs, *groups),
        rewards=by_name(chunk.rewards, old.reward_terms, new.reward_terms),
        unknown_terms=tuple(term for term in new.reward_terms if term not in known),
    )
