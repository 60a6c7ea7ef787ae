"""Opening the emulator that a config names."""

from contextlib import closing

from mikiri_actors.envs.atari import Atari
from mikiri_actors.envs.base import Camera, Emulator
from mikiri_actors.envs.gym import Gym
from mikiri_core.config.run import GYM, EnvConfig
from mikiri_core.spec import EnvSpec


def open_emulator(
    config: EnvConfig,
    count: int,
    seed: int,
    camera: Camera | None = None,
    repeatable: bool = True,
    threads: int = 1,
) -> Emulator:
    """Environment i gets `seed + i`."""
    if config.id.startswith(GYM):
        return Gym(config, count, seed, camera)
    # A seed makes ALE load each game again, which doubles its start. Without one, games still
    # differ in their idle first frames.
    return Atari(config, count, seed if repeatable else None, camera, threads)


def described(config: EnvConfig) -> tuple[EnvSpec, str | None]:
    """Its spec, and how a Gymnasium observation is read."""
    with closing(open_emulator(config, 1, 0)) as emulator:
        return emulator.spec, emulator.description if isinstance(emulator, Gym) else None


def spec_of(config: EnvConfig) -> EnvSpec:
    return described(config)[0]
