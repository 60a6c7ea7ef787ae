"""A run's trained agent."""

import os
from collections import deque
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from mikiri.real_game import game_env
from mikiri_actors.envs import gym
from mikiri_actors.envs.atari import AtariEnv
from mikiri_actors.envs.spaces import Converter, space_of
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import GYM, REAL_GAME
from mikiri_core.errors import MikiriError
from mikiri_core.policy import Policy
from mikiri_core.tensors import under, unpack


def trained_policy(folder: RunFolder, seed: int = 0, best: bool = False) -> Policy:
    """The newest or the best checkpoint's policy, with the little exploration of an evaluation."""
    manifest, config, checkpoint = folder.manifest(), folder.config(), folder.checkpoint(best)
    if not checkpoint:
        raise MikiriError(f"{folder.path} has no checkpoint yet.")
    policy = Policy(manifest, config.cluster.precision, seed)
    policy.network.load(under("network", unpack(checkpoint)))
    policy.epsilon = config.explore.evaluation
    policy.draws = config.learner.algo == "ac"
    return policy


class Agent:
    """Call it with each observation of one game, in order, and `reset` it between games."""

    def __init__(self, folder: RunFolder, seed: int, best: bool) -> None:
        self._policy = trained_policy(folder, seed, best)
        self._env, self._contract = folder.config().env, folder.manifest().contract
        self.actions = self._contract.actions
        space, self._first_action = space_of(self._contract), 0
        if self._env.id.startswith(GYM):
            with closing(self.make_env()) as env:
                assert isinstance(env.action_space, gymnasium.spaces.Discrete)
                space, self._first_action = env.observation_space, int(env.action_space.start)
        self._convert = Converter(space, self._env)
        self._past: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=self._contract.stack)

    def __call__(self, observation: Any) -> int:
        try:
            seen = self._convert(observation)
        except (LookupError, TypeError, ValueError) as error:
            raise MikiriError(f"That is not an observation of `make_env()`: {error}") from error
        self._past.extend([seen] * (1 if self._past else self._contract.stack))
        frames, vectors = (np.array([part]) for part in zip(*self._past, strict=True))
        self._check(frames, vectors)
        return self._first_action + int(self._policy.act(frames, vectors)[0][0])

    def reset(self) -> None:
        self._past.clear()

    def preferences(
        self, frames: np.ndarray | None = None, vectors: np.ndarray | None = None
    ) -> np.ndarray:
        """Action values, or an actor's logits, for a batch of stacks. It remembers nothing."""
        given = frames if frames is not None else vectors
        shape = *np.shape(given)[:1], self._contract.stack  # type: ignore[arg-type]
        frames = np.zeros((*shape, 0, 0, 0), np.uint8) if frames is None else frames
        vectors = np.zeros((*shape, 0), np.float32) if vectors is None else vectors
        self._check(frames, vectors)
        return self._policy.preferences(np.ascontiguousarray(frames), vectors)

    def make_env(self, profile: str | None = None) -> gymnasium.Env[Any, Any]:
        """The game that it learned. A real game needs `profile`, unless that is a shipped one."""
        env = self._env
        if env.is_real_game:
            return game_env(profile or env.id.removeprefix(REAL_GAME), env.size, env.colour)
        return gym.make(env) if env.id.startswith(GYM) else AtariEnv(env)

    def _check(self, frames: np.ndarray, vectors: np.ndarray) -> None:
        stack, frame, vector = self._contract.stack, self._contract.frame, self._contract.vector
        wanted = (len(frames), stack, *frame), (len(frames), stack, vector)
        if (frames.shape, vectors.shape) != wanted or frames.dtype != np.uint8:
            raise MikiriError(
                f"The agent takes uint8 frames of shape {wanted[0]} and vectors of shape"
                f" {wanted[1]}, not {frames.dtype} {frames.shape} and {vectors.shape}."
            )


def load(run: str | os.PathLike[str], seed: int = 0, *, best: bool = False) -> Agent:
    """The agent of a run folder's newest checkpoint, or of its best."""
    return Agent(RunFolder(Path(run)), seed, best)
