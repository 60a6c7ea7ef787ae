"""What a game shows and takes, by name, and the manifest that fixes this for a run."""

import json
import math
import zlib
from collections.abc import Hashable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float32, Int, UInt8
from pydantic import Field, model_validator

from mikiri_core.config.run import NetworkConfig
from mikiri_core.config.schema import Table, differences
from mikiri_core.errors import MikiriError

# The names that a game with one picture, unnamed numbers and one list of actions gives them.
FRAME, VECTOR, ACTION = "frame", "vector", "action"

# A spec may come from a file, and it says how much memory a chunk may claim.
MAX_READINGS, MAX_IMAGES, MAX_CHANNELS, MAX_PIXEL_BYTES = 1 << 20, 16, 64, 1 << 22
Side = Annotated[int, Field(ge=1, le=256)]
Channels = Annotated[int, Field(ge=1, le=MAX_CHANNELS)]


class Image(Table):
    name: str
    shape: tuple[Side, Side, Channels]


class Reading(Table):
    """Numbers that are seen beside the images."""

    name: str
    size: int = Field(1, ge=1)
    can_be_unknown: bool = False  # Then one more number follows: 1 if it is known, and else 0.

    @property
    def width(self) -> int:
        return self.size + self.can_be_unknown


class ActionGroup(Table):
    """Each group makes one choice a step, independently of the others."""

    name: str
    choices: tuple[str, ...] = Field(min_length=1)
    idle: int = Field(0, ge=0)  # What it is taken to have chosen before it first chose.


class Observation(NamedTuple):
    """What N environments show, in the order of their spec."""

    images: tuple[UInt8[np.ndarray, "N H W C"], ...]
    readings: Float32[np.ndarray, "N readings"]
    mask: Bool[np.ndarray, "N choices"] | None = None  # What may be chosen; None allows all.


class Decision(NamedTuple):
    """What a policy answers."""

    actions: Int[np.ndarray, "N groups"]
    log_probs: Float32[np.ndarray, "N groups"]
    state: Float32[np.ndarray, "N state"]  # The network's, before it saw the observation.

    @classmethod
    def idle(cls, spec: "EnvSpec", count: int) -> "Decision":
        actions = np.tile(spec.idle_action, (count, 1))
        return cls(actions, np.zeros(actions.shape, np.float32), np.zeros((count, 0), np.float32))


class EnvSpec(Table):
    game: str
    view: tuple[float, float, float, float] | None = None  # The part of a window that is seen.
    tick_s: float | None = None  # Game time per step, where the game has a clock.
    stack: int = Field(ge=1, le=16)
    images: tuple[Image, ...] = Field((), max_length=MAX_IMAGES)
    actions: tuple[ActionGroup, ...] = Field(min_length=1)
    readings: tuple[Reading, ...] = ()
    reward_terms: tuple[str, ...] = ("score",)

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        parts = self.images, self.readings, self.actions
        if any(len({each.name for each in kind}) < len(kind) for kind in parts):
            raise ValueError("two images, readings or action groups have one name.")
        if any(group.idle >= len(group.choices) for group in self.actions):
            raise ValueError("an idle choice is out of range.")
        if self.readings_size > MAX_READINGS:
            raise ValueError(f"the readings hold over {MAX_READINGS:,} numbers.")
        if sum(math.prod(image.shape) for image in self.images) > MAX_PIXEL_BYTES:
            raise ValueError(f"the images hold over {MAX_PIXEL_BYTES:,} bytes.")
        return self

    @property
    def readings_size(self) -> int:
        return sum(reading.width for reading in self.readings)

    @property
    def hud_readings(self) -> list[str]:
        return [reading.name for reading in self.readings if reading.can_be_unknown]

    @property
    def columns(self) -> list[tuple[Reading, int]]:
        """What each number of an observation's readings is."""
        return [(reading, part) for reading in self.readings for part in range(reading.width)]

    @property
    def choices(self) -> list[tuple[str, str]]:
        """Each group's choices, one group after another, as in a mask."""
        return [(group.name, choice) for group in self.actions for choice in group.choices]

    @property
    def choice_names(self) -> tuple[str, ...]:
        is_flat = len(self.actions) == 1
        return tuple(choice if is_flat else f"{group}.{choice}" for group, choice in self.choices)

    @property
    def first_choices(self) -> Int[np.ndarray, "groups"]:
        """Where each group begins in `choices`."""
        return np.cumsum([0, *(len(group.choices) for group in self.actions[:-1])])

    @property
    def idle_action(self) -> Int[np.ndarray, "groups"]:
        return np.array([group.idle for group in self.actions])

    @property
    def fingerprint(self) -> int:
        """Chunks and weights state it, to say how their arrays are laid out."""
        images = [(image.name, image.shape) for image in self.images]
        readings = [(reading.name, reading.width) for reading in self.readings]
        layout = self.stack, images, readings, self.choices, self.reward_terms
        return zlib.crc32(json.dumps(layout).encode())

    def admit(self, other: "EnvSpec", who: str) -> None:
        """Whoever plays for a run must have exactly its spec."""
        _refuse_a_difference(other._outline(), self._outline(), who)
        _refuse_a_difference(other.model_dump(), self.model_dump(), who)

    def check_carry(self, other: "EnvSpec", who: str) -> None:
        """Steps are carried only between specs of the same game, seen in the same way."""
        theirs, ours = other._fixed(), self._fixed()
        _refuse_a_difference(ours | theirs, theirs | ours, who)  # What one lacks is no difference.

    def changes_from(self, old: "EnvSpec") -> str:
        before, now = old._parts(), self._parts()
        new, gone = [n for n in now if n not in before], [n for n in before if n not in now]
        return f"New: {', '.join(new) or 'nothing'}. Gone: {', '.join(gone) or 'nothing'}."

    def _parts(self) -> list[str]:
        return [
            *(f"image {image.name}" for image in self.images),
            *(f"choice {choice}" for choice in self.choice_names),
            *(f"reading {reading.name}" for reading in self.readings),
            *(f"reward term {term}" for term in self.reward_terms),
        ]

    def _fixed(self) -> dict[str, Any]:
        return (
            self.model_dump(include={"game", "view", "tick_s", "stack"})
            | {f"image {image.name}": image.shape for image in self.images}
            | {f"size of {reading.name}": reading.width for reading in self.readings}
        )

    def _outline(self) -> dict[str, Any]:
        return self.model_dump(include={"game", "view", "tick_s", "stack"}) | {
            "list of images": [(image.name, image.shape) for image in self.images],
            "list of actions": list(self.choice_names),
            "list of readings": [reading.name for reading in self.readings],
            "list of reward terms": list(self.reward_terms),
        }


def _refuse_a_difference(theirs: dict[str, Any], ours: dict[str, Any], who: str) -> None:
    if found := next(differences(theirs, ours), None):
        field, given, wanted = found
        raise MikiriError(f"{who} does not fit the run: its {field} is {given}, not {wanted}.")


def places_in(old: Sequence[Hashable], new: Sequence[Hashable]) -> Int[np.ndarray, "new"]:
    """Where each new name stands among the old ones, or -1."""
    places = {name: place for place, name in enumerate(old)}
    return np.array([places.get(name, -1) for name in new], np.int64)


def by_name(
    array: np.ndarray, old: Sequence[Hashable], new: Sequence[Hashable], fill: float = 0
) -> np.ndarray:
    """The array with its last axis put from the old names' order into the new names'."""
    filled = np.concatenate([array, np.full((*array.shape[:-1], 1), fill, array.dtype)], -1)
    return filled[..., places_in(old, new)]


class Head(NamedTuple):
    """One of a network's outputs."""

    size: int | Literal["choices"]
    centred: bool = False  # Each group's numbers then sum to 0, as in a dueling network.
    idle_lead: float = 0  # How far ahead its idle choice starts, in a group that is added later.


class Manifest(Table):
    """What a run is."""

    format: Literal[2] = 2
    run_id: str
    algo: str
    network: NetworkConfig
    spec: EnvSpec
    earlier_specs: tuple[EnvSpec, ...] = ()  # Oldest first. Stored steps and weights may have them.

    @property
    def first_spec(self) -> EnvSpec:
        return (*self.earlier_specs, self.spec)[0]

    def with_spec(self, spec: EnvSpec, who: str) -> "Manifest":
        if spec == self.spec:
            return self
        earlier = tuple(dict.fromkeys((*self.earlier_specs, self.spec)))
        for old in earlier:
            old.check_carry(spec, who)
        return self.model_copy(update={"spec": spec, "earlier_specs": earlier})

    def spec_with(self, fingerprint: int) -> EnvSpec:
        for spec in (self.spec, *self.earlier_specs):
            if spec.fingerprint == fingerprint:
                return spec
        raise MikiriError(
            "The weights are for other actions or readings than the run has. If its profile has"
            " changed, start again with the new one."
        )
