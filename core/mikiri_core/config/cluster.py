"""The settings that say where a run works."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import Field, field_validator

from mikiri_core.config.schema import Table

Actors = int | Literal["auto"]


class ClusterConfig(Table):
    actors: Actors = Field("auto", description="Actors; `auto` fills the cluster.")
    device: Literal["auto", "cpu", "cuda"] = Field(
        "auto", description="Where the learner runs; `auto` takes a GPU if there is one."
    )
    precision: Literal["auto", "bf16", "fp32"] = Field(
        "auto", description="`auto` is bf16 where the hardware has instructions for it."
    )
    cuda_graphs: bool = Field(False, description="A GPU replays each round as one CUDA graph.")
    gpu_actors: bool = Field(
        False, description="Actors beside the learner's GPU act on it, each for several cores."
    )
    buffer_megabytes: Annotated[float, Field(ge=0)] | Literal["auto"] = Field(
        "auto", description="Decoded replay on the learner's device. Redis serves the rest."
    )
    duty: Annotated[float, Field(ge=0.01, le=1)] | Literal["auto"] = Field(
        "auto",
        description="The share of the time that the learner may train. `auto` spares a game.",
    )
    listen: IPv4Address = Field(
        IPv4Address("127.0.0.1"), description="Where the run's own Redis listens, beside loopback."
    )
    port: int = Field(0, ge=0, le=65535, description="Its port. 0 picks one, and keeps to it.")
    checkpoint_s: float = Field(30, gt=0, description="Seconds between checkpoints.")
    patience_s: float = Field(
        10, ge=1, description="An actor this long silent is replaced. The learner gets 6 times it."
    )

    @field_validator("actors", mode="before")
    @classmethod
    def _a_count_or_auto(cls, value: object) -> object:
        if value != "auto" and not (type(value) is int and value >= 1):
            raise ValueError(f'give "auto" or a whole number from 1, not {value!r}.')
        return value
