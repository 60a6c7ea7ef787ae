"""Any Gymnasium environment with discrete actions."""

from typing import Any

import ale_py
import gymnasium
import numpy as np

from mikiri_actors.envs.base import Camera, Observation, Outcome, TimeStep, endings_of
from mikiri_actors.envs.spaces import Converter
from mikiri_core.chunk import CAUSE_BYTES
from mikiri_core.config.run import GYM, EnvConfig
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec

gymnasium.register_envs(ale_py)


class Gym:
    def __init__(self, config: EnvConfig, count: int, seed: int, camera: Camera | None) -> None:
        self.count = count
        self._envs = [make(config, bool(camera) and env_index == 0) for env_index in range(count)]
        space = self._envs[0].action_space
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise MikiriError(
                f"{config.id} takes {type(space).__name__} actions, and mikiri needs Discrete ones."
            )
        self._first_action = int(space.start)
        self._convert = Converter(self._envs[0].observation_space, config)
        self.contract = EnvSpec(
            game=config.id,
            frame=self._convert.frame,
            vector=self._convert.vector,
            stack=config.stack,
            actions=tuple(str(self._first_action + number) for number in range(space.n)),
            tick_s=1 / fps if (fps := self._envs[0].metadata.get("render_fps")) else None,
        )
        self._seed = seed
        self._camera = camera
        self._actions: np.ndarray | None = None

    def poll(self) -> TimeStep:
        if self._actions is None:
            firsts = [
                env.reset(seed=self._seed + env_index)[0]
                for env_index, env in enumerate(self._envs)
            ]
            return TimeStep(None, _stacked([self._convert(first) for first in firsts]))

        actions = (self._actions + self._first_action).tolist()
        steps = [env.step(action) for env, action in zip(self._envs, actions, strict=True)]
        observations, rewards, terminated, truncated, infos = zip(*steps, strict=True)
        seen = [self._convert(observation) for observation in observations]
        points = np.array(rewards, np.float64).reshape(self.count)
        endings = [
            ending._replace(cause=_cause(infos[ending.env_index].get("end", ending.cause)))
            for ending in endings_of(np.array(terminated, bool), np.array(truncated, bool))
        ]
        outcome = Outcome(
            self._actions,
            points[:, None],
            points,
            np.zeros(self.count, bool),
            _stacked(seen),
            endings,
        )
        for env_index, _, _ in outcome.endings:
            seen[env_index] = self._convert(self._envs[env_index].reset()[0])
        return TimeStep(outcome, _stacked(seen) if outcome.endings else outcome.after)

    def act(self, actions: np.ndarray) -> None:
        self._actions = actions
        if self._camera:
            self._camera(np.asarray(self._envs[0].render()))

    def close(self) -> None:
        for env in self._envs:
            env.close()


def make(config: EnvConfig, filmed: bool = False) -> gymnasium.Env[Any, Any]:
    options: dict[str, Any] = config.options | ({"render_mode": "rgb_array"} if filmed else {})
    try:
        env = gymnasium.make(config.id.removeprefix(GYM), **options)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise MikiriError(f"Cannot make {config.id}: {error}") from error
    if filmed and "rgb_array" not in env.metadata.get("render_modes", ()):
        raise MikiriError(f"{config.id} cannot draw itself, so there can be no video.")
    return gymnasium.wrappers.TimeLimit(env, config.max_steps)


def _cause(name: object) -> str:
    return str(name).encode()[:CAUSE_BYTES].decode(errors="ignore")


def _stacked(seen: list[tuple[np.ndarray, np.ndarray]]) -> Observation:
    return Observation(*map(np.array, zip(*seen, strict=True)))
