"""Atari games, on ALE's native vector environment."""

from collections.abc import Iterable
from typing import Any

import ale_py
import gymnasium
import numpy as np
from ale_py import ALEInterface, LoggerMode, roms
from ale_py.vector_env import AtariVectorEnv

from mikiri_actors.envs.base import Camera, Outcome, TimeStep, endings_of
from mikiri_actors.envs.spaces import space_of
from mikiri_core.chunk import End
from mikiri_core.config.run import GYM, WHOLE_VIEW, EnvConfig
from mikiri_core.errors import MikiriError, did_you_mean
from mikiri_core.spec import ACTION, FRAME, ActionGroup, EnvSpec, Image, Observation

FRAME_SKIP = 4
SERVE_AGAIN_STEPS = 64
SCREEN_HEIGHT, SCREEN_WIDTH = 210, 160


def check_game(name: str, others: Iterable[str] = ()) -> None:
    """`others` are further names that the user may have meant."""
    if name not in roms.get_all_rom_ids():
        hint = _gymnasium_hint(name) or did_you_mean(name, [*roms.get_all_rom_ids(), *others])
        raise MikiriError(f'Unknown game "{name}".{hint}')
    # ALE ends the whole process when it is given one of its own ROMs that it cannot play.
    if not (rom := roms.get_rom_path(name)) or ALEInterface.isSupportedROM(rom) is None:
        raise MikiriError(f'ALE has the ROM "{name}" but cannot play it with one player.')


def _gymnasium_hint(name: str) -> str:
    """The command for a name that Gymnasium would take."""
    gymnasium.register_envs(ale_py)
    found = {known.lower(): spec for known, spec in gymnasium.registry.items()}.get(name.lower())
    if not found:
        return ""
    rom = found.kwargs.get("game")
    faster = f"`mikiri train {rom}`, or more slowly through Gymnasium, " if rom else ""
    return f" Use {faster}`mikiri train {GYM}{found.id}`."


class Atari:
    def __init__(
        self,
        config: EnvConfig,
        count: int,
        seed: int | None,
        camera: Camera | None,
        threads: int = 1,
    ) -> None:
        check_game(config.id)
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self.count = count
        self._config = config
        # ALE scales the whole screen so that the view comes out at the wanted size.
        left, top, right, bottom = config.view
        height, width = round(config.size / (bottom - top)), round(config.size / (right - left))
        row, column = (
            min(round(top * height), height - config.size),
            min(round(left * width), width - config.size),
        )
        self._crop = np.s_[:, 0, row : row + config.size, column : column + config.size]
        self._envs = _vector_env(config, count, height, width, config.colour, threads)

        known = [action.name.lower() for action in self._envs.ale.get_action_set()]
        names = [name.lower() for name in config.actions] or known
        for name in {*names, *(["fire"] if config.serve else [])} - {*known}:
            raise MikiriError(f'{config.id} has no action "{name}". It has {", ".join(known)}.')
        self._buttons = np.array([known.index(name) for name in names])
        self._fire = known.index("fire") if config.serve else None
        self._must_serve, self._is_sticky = np.zeros(count, bool), bool(config.sticky)
        self._quiet_steps = np.zeros(count, np.int64)
        self.spec = EnvSpec(
            game=config.id,
            view=None if config.view == WHOLE_VIEW else config.view,
            images=(Image(name=FRAME, shape=config.frame_shape),),
            stack=config.stack,
            actions=(ActionGroup(name=ACTION, choices=tuple(names)),),
            tick_s=FRAME_SKIP / 60,
        )
        self._actions: np.ndarray | None = None
        self._no_readings = np.zeros((count, 0), np.float32)
        self._first_frames, info = self._envs.reset(seed=seed)
        self._lives = info["lives"]
        self._camera = camera
        if camera:
            # The vector environment shows only processed frames, so a twin of the first game,
            # with the same seed and actions, supplies the picture.
            self._twin = _vector_env(config, 1, SCREEN_HEIGHT, SCREEN_WIDTH, colour=True)
            self._picture: Any = self._twin.reset(seed=seed)[0]

    def poll(self) -> TimeStep:
        if self._actions is None:
            return TimeStep(None, self._observation(self._first_frames))

        frames, rewards, terminated, truncated, info = self._envs.recv()
        life_lost = info["lives"] < self._lives
        after = now = self._observation(frames)
        if endings := endings_of(terminated, truncated):
            over, last_frames = terminated | truncated, frames.copy()
            last_frames[over] = info["final_obs"][over]
            after = self._observation(last_frames)
            # Where an episode is over, the count of lives is already the next one's.
            life_lost = np.where(over, terminated & (self._lives > 0), life_lost)
        self._lives = info["lives"]
        if self._fire is not None:
            self._plan_serves(life_lost, terminated | truncated, rewards)
        outcome = Outcome(self._actions, rewards[:, None], rewards, life_lost, after, endings)
        return TimeStep(outcome, now)

    def act(self, actions: np.ndarray) -> None:
        self._actions = actions
        buttons = self._buttons[actions[:, 0]]
        if self._fire is not None:
            buttons[self._must_serve] = self._fire
        self._envs.send(buttons)
        if self._camera:
            self._camera(self._picture[0, 0])
            self._picture = self._twin.step(buttons[:1])[0]

    def close(self) -> None:
        self._envs.close()

    def _plan_serves(self, life_lost: np.ndarray, over: np.ndarray, rewards: np.ndarray) -> None:
        self._quiet_steps = np.where(life_lost | over | (rewards != 0), 0, self._quiet_steps + 1)
        # A sticky action can swallow FIRE, and then no ball would ever come.
        is_stuck = self._quiet_steps % SERVE_AGAIN_STEPS == SERVE_AGAIN_STEPS - 1
        self._must_serve = (life_lost & ~over) | (is_stuck & self._is_sticky)

    def _observation(self, frames: Any) -> Observation:
        frames = frames[self._crop]
        if threshold := self._config.threshold:
            frames = (frames >= threshold) * np.uint8(255)
        return Observation((frames.reshape(-1, *self._config.frame_shape),), self._no_readings)


def _vector_env(
    config: EnvConfig, count: int, height: int, width: int, colour: bool, threads: int = 1
) -> AtariVectorEnv:
    return AtariVectorEnv(
        config.id,
        count,
        num_threads=min(threads, count),
        img_height=height,
        img_width=width,
        grayscale=not colour,
        stack_num=1,
        frameskip=FRAME_SKIP,
        max_num_frames_per_episode=FRAME_SKIP * config.max_steps,
        repeat_action_probability=config.sticky,
        reward_clipping=False,
        autoreset_mode="SameStep",
    )


class AtariEnv(gymnasium.Env[np.ndarray, int]):
    def __init__(self, config: EnvConfig) -> None:
        self._config = config
        self._game = Atari(config, 1, 0, None)
        self.observation_space = space_of(self._game.spec)
        self.action_space = gymnasium.spaces.Discrete(len(self._game.spec.choices))  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._game.close()
        self._game = Atari(self._config, 1, int(self.np_random.integers(2**30)), None)
        observation = self._game.poll().observation
        assert observation
        return observation.images[0][0].copy(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not in {self.action_space}.")
        self._game.act(np.array([[action]]))
        outcome = self._game.poll().outcome
        assert outcome
        ends = {ending.end for ending in outcome.endings}
        frame, reward = outcome.after.images[0][0].copy(), float(outcome.points[0])
        return frame, reward, End.TERMINAL in ends, End.TIMEOUT in ends, {}

    def close(self) -> None:
        self._game.close()
