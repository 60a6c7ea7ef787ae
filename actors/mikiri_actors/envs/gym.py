"""Any Gymnasium environment."""

import logging
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import ale_py
import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from mikiri_actors.envs.actions import ActionConverter
from mikiri_actors.envs.base import Camera, Ending, Outcome, TimeStep, endings_of
from mikiri_actors.envs.spaces import Converter
from mikiri_core.chunk import CAUSE_BYTES, MAX_REWARD, End
from mikiri_core.config.run import GYM, EnvConfig
from mikiri_core.config.schema import validated
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec, Observation

gymnasium.register_envs(ale_py)

# An environment is given up after this many crashes, with no episode or so many steps between them.
MOST_CRASHES, SOUND_STEPS = 5, 100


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
        self.description: str = self._envs.get_attr("description")[0]
        self._seed = seed
        self._camera = camera
        self._actions: np.ndarray | None = None

    def poll(self) -> TimeStep:
        if self._actions is None:
            return TimeStep(None, _observation(self._envs.reset(seed=self._seed)[0]))

        now, points, terminated, truncated, info = self._envs.step(self._actions)
        endings = endings_of(terminated, truncated)
        last = [part.copy() for part in now] if endings else now
        for place, (env, end, cause) in enumerate(endings):
            for part, final in zip(last, info["final_obs"][env], strict=True):
                part[env] = final
            about = info["final_info"]
            end = End.CUT if about["crashed"][env] else end
            endings[place] = Ending(env, end, about["end"][env] or cause)
        no_life_lost = np.zeros(self.count, bool)
        after = _observation(last)
        outcome = Outcome(self._actions, points[:, None], points, no_life_lost, after, endings)
        return TimeStep(outcome, _observation(now))

    def act(self, actions: np.ndarray) -> None:
        self._actions = actions
        if self._camera:
            self._camera(self._envs.render()[0])

    def close(self) -> None:
        self._envs.close()


class _Converted(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Shows images and readings, outlives a crash, and drops an `info` that may not batch."""

    def __init__(self, config: EnvConfig, filmed: bool) -> None:
        self._make = partial(make, config, filmed)
        super().__init__(self._make())
        self._id = config.id
        self._action_of = ActionConverter(self.env.action_space, config.levels, config.id)
        groups = self._action_of.groups
        self._convert = Converter(self.env.observation_space, config)
        self.observation_space, self.description = self._convert.space, self._convert.description
        self.action_space = gymnasium.spaces.MultiDiscrete([len(each.choices) for each in groups])
        fields = {
            "game": config.id,
            "images": self._convert.images,
            "readings": self._convert.readings,
            "stack": config.stack,
            "actions": groups,
            "tick_s": 1 / fps if (fps := self.metadata.get("render_fps")) else None,
        }
        self.mikiri_spec = validated(EnvSpec, fields, config.id)
        self._seeds = np.random.default_rng()
        self._is_broken = False
        self._crashes = self._steps_since_crash = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._seeds = np.random.default_rng(seed)
        while True:
            try:
                if self._is_broken:
                    self.env, self._is_broken = self._make(), False
                    seed = int(self._seeds.integers(2**31))
                self._last = self._finite(self.env.reset(seed=seed)[0])
                return self._last, {}
            except Exception as error:
                self._note_crash(error)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        try:
            observation, paid, terminated, truncated, info = self.env.step(self._action_of(action))
            self._last, reward = self._finite(observation), float(np.asarray(paid).item())
        except Exception as error:
            self._note_crash(error)
            return self._last, 0.0, False, True, {"end": "", "crashed": True}
        if not abs(reward) <= MAX_REWARD:
            _warn(
                f"{self._id} paid a reward that is NaN or beyond ±{MAX_REWARD:g}. It counts as 0."
            )
            reward = 0.0
        self._steps_since_crash += 1
        if terminated or truncated or self._steps_since_crash >= SOUND_STEPS:
            self._crashes = 0
        end = {"end": _cause(info.get("end", "")), "crashed": False}
        return self._last, reward, terminated, truncated, end if terminated or truncated else {}

    def render(self) -> Any:
        try:
            picture = np.asarray(self.env.render())
        except Exception as error:
            raise MikiriError(f"{self._id} cannot draw itself: {_said(error)}") from error
        if picture.ndim != 3 or picture.shape[2] not in (3, 4) or picture.dtype.kind not in "iuf":
            raise MikiriError(f"{self._id} cannot draw itself: render() gave no RGB picture.")
        return picture[..., :3].astype(np.uint8)

    def _finite(self, observation: Any) -> tuple[np.ndarray, ...]:
        *images, readings = self._convert(observation)
        if not np.isfinite(readings).all():
            _warn(f"{self._id} showed a NaN or an infinity. It is read as 0.")
            readings = np.nan_to_num(readings, posinf=0, neginf=0)
        return *images, readings

    def _note_crash(self, error: Exception) -> None:
        self._crashes, self._steps_since_crash = self._crashes + 1, 0
        if self._crashes >= MOST_CRASHES:
            raise MikiriError(
                f"{self._id} failed {MOST_CRASHES} times in a row: {_said(error)}"
            ) from error
        _warn(f"{self._id} crashed, and is made anew. Its episode is void. {_said(error)}")
        if not self._is_broken:
            self._is_broken = True
            with suppress(Exception):
                self.env.close()


@lru_cache(maxsize=64)
def _warn(message: str) -> None:
    """Once, however often it happens."""
    logging.getLogger("mikiri").warning(message)


def _said(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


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
