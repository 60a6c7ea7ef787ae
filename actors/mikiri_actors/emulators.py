"""Opening the emulator that a config names."""

from contextlib import closing

from mikiri_actors.atari import Atari
from mikiri_actors.gym import Gym
from mikiri_actors.source import Camera, Emulator
from mikiri_core.config import GYM, EnvConfig
from mikiri_core.manifest import Contract


def open_emulator(
    config: EnvConfig, count: int, seed: int, camera: Camera | None = None
) -> Emulator:
    """Game i gets `seed + i`."""
    kind = Gym if config.id.startswith(GYM) else Atari
    return kind(config, count, seed, camera)


def contract_of(config: EnvConfig) -> Contract:
    with closing(open_emulator(config, 1, 0)) as emulator:
        return emulator.contract
