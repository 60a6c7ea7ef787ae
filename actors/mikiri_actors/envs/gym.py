"""Any Gymnasium environment with discrete actions."""

from functools import partial
from typing import Any

import ale_py
import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from mikiri_actors.envs.base import Camera, Outcome, TimeStep, endings_of
from mikiri_actors.envs.spaces import Converter
from mikiri_core.chunk import CAUSE_BYTES
from mikiri_core.config.run import GYM, EnvConfig
from mikiri_core.errors import MikiriError
from mikiri_core.spec import ACTION, ActionGroup, EnvSpec, Observation

gymnasium.register_envs(ale_py)


class Gym:
    def __init__(self, config: EnvConfig, count: int, seed: int, camera: Camera | None) -> None:
        self.count = count
        vector: Any = SyncVectorEnv
        if config.subprocesses and count > 1:
            # A process that is started afresh would lack the environments that this one registered.
            vector = partial(AsyncVectorEnv, context="fork", shared_memory=False)
        makers = [partial(_Converted, config, bool(camera))] * count
        self._envs = vector(makers, autoreset_mode=AutoresetMode.SAME_STEP)
        self.spec: EnvSpec = self._envs.get_attr("mikiri_spec")[0]
        self._seed = seed
        self._camera = camera
        self._actions: np.ndarray | None = None

    def poll(self) -> TimeStep:
        if self._actions is None:
            return TimeStep(None, _observation(self._envs.reset(seed=self._seed)[0]))

        now, points, terminated, truncated, info = self._envs.step(self._actions[:, 0])
        endings = endings_of(terminated, truncated)
        last = [part.copy() for part in now] if endings else now
        for place, (env, _, cause) in enumerate(endings):
            for part, final in zip(last, info["final_obs"][env], strict=True):
                part[env] = final
            endings[place] = endings[place]._replace(cause=info["final_info"]["end"][env] or cause)
        no_life_lost = np.zeros(self.count, bool)
        after = _observation(last)
        outcome = Outcome(self._actions, points[:, None], points, no_life_lost, after, endings)
        return TimeStep(outcome, _observation(now))

    def act(self, actions: np.ndarray) -> None:
        self._actions = actions
        if self._camera:
            self._camera(np.asarray(self._envs.render()[0]))

    def close(self) -> None:
        self._envs.close()


class _Converted(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Shows images and readings. Of `info` it keeps only the end's name: the rest may not batch."""

    def __init__(self, config: EnvConfig, filmed: bool) -> None:
        super().__init__(make(config, filmed))
        space = self.env.action_space
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise MikiriError(
                f"{config.id} takes {type(space).__name__} actions, and mikiri needs Discrete ones."
            )
        self._actions = range(space.start, space.start + space.n)
        self._convert = Converter(self.env.observation_space, config)
        self.observation_space = self._convert.space
        self.action_space = gymnasium.spaces.Discrete(space.n)
        self.mikiri_spec = EnvSpec(
            game=config.id,
            images=self._convert.images,
            readings=self._convert.readings,
            stack=config.stack,
            actions=(ActionGroup(name=ACTION, choices=tuple(map(str, self._actions))),),
            tick_s=1 / fps if (fps := self.metadata.get("render_fps")) else None,
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._convert(self.env.reset(seed=seed)[0]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(self._actions[action])
        end = {"end": _cause(info.get("end", ""))} if terminated or truncated else {}
        return self._convert(observation), np.asarray(reward).item(), terminated, truncated, end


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


def _observation(parts: Any) -> Observation:
    return Observation(tuple(parts[:-1]), parts[-1])
