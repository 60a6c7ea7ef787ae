"""A run's trained agent."""

import os
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np

from mikiri.saved import SavedAgent, profile_of, saved_agent
from mikiri_actors.envs import gym
from mikiri_actors.envs.actions import ActionConverter, action_space_of
from mikiri_actors.envs.atari import AtariEnv
from mikiri_actors.envs.spaces import Converter, space_of
from mikiri_actors.screen.gym_env import GameEnv
from mikiri_core.config.run import GYM
from mikiri_core.errors import MikiriError
from mikiri_core.policy import Policy
from mikiri_core.spec import Observation
from mikiri_learner.algorithms import make_policy


def trained_policy(
    folder: SavedAgent, seed: int = 0, best: bool = False, precision: str | None = None
) -> Policy:
    """The newest or the best checkpoint's policy, with the little exploration of an evaluation."""
    manifest, config, checkpoint = folder.manifest(), folder.config(), folder.checkpoint(best)
    if not checkpoint:
        raise MikiriError(f"{folder.path} has no checkpoint yet.")
    policy = make_policy(manifest, precision or config.cluster.precision, seed)
    policy.load(checkpoint)
    policy.epsilon = config.explore.evaluation
    return policy


class Agent:
    """Call it with each observation of one game, in order, and `reset` it between games."""

    _action: np.ndarray
    _is_first: bool

    def __init__(self, folder: SavedAgent, seed: int, best: bool) -> None:
        self._folder = folder
        self._policy = trained_policy(folder, seed, best)
        self._env, self._spec = folder.config().env, self._policy.network.spec
        self.actions = self._spec.choice_names
        config = self._env
        if config.id.startswith(GYM):
            with closing(self.make_env()) as env:
                space, actions = env.observation_space, env.action_space
        else:
            # Its frames are already as the actors saw them, and must stay so.
            space, actions = space_of(self._spec), action_space_of(self._spec)
            config = config.model_copy(update={"observation": "picture"})
        self._convert = Converter(space, config)
        self._action_of = ActionConverter(actions, config.levels, config.id)
        self.reset()

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        """`mask` says which of `actions` may be chosen, as a real game's `info` does."""
        try:
            *images, readings = (part[None] for part in self._convert(observation))
            if readings.shape[1] != self._spec.readings_size:
                raise ValueError(f"it has {readings.size} numbers, not {self._spec.readings_size}")
        except (LookupError, TypeError, ValueError) as error:
            raise MikiriError(f"That is not an observation of `make_env()`: {error}") from error
        if mask is not None:
            mask = np.asarray(mask, bool)[None]
            fits = mask.shape == (1, len(self.actions))
            if not (fits and np.logical_or.reduceat(mask[0], self._spec.first_choices).all()):
                raise MikiriError(
                    "A mask has a bool for each of `actions`, and one true in each group."
                )
        seen = Observation(tuple(images), np.nan_to_num(readings, posinf=0, neginf=0), mask)
        is_first = np.array([self._is_first])
        self._action, self._is_first = self._policy.act(seen, self._action, is_first).actions, False
        return self._action_of(self._action[0])

    def reset(self) -> None:
        self._action, self._is_first = self._spec.idle_action[None], True

    def preferences(
        self,
        frames: np.ndarray | None = None,
        vectors: np.ndarray | None = None,
        **more: np.ndarray,
    ) -> np.ndarray:
        """Action values, or an actor's logits, for a batch of stacks. It remembers nothing.

        Any further images go by their names in an export.
        """
        spec, given = self._spec, frames if frames is not None else vectors
        rows = *np.shape(given)[:1], spec.stack  # type: ignore[arg-type]
        frames = np.zeros((*rows, 0, 0, 0), np.uint8) if frames is None else frames
        vectors = np.zeros((*rows, 0), np.float32) if vectors is None else vectors
        frame = spec.images[0].shape if spec.images else (0, 0, 0)
        wanted = (*rows, *frame), (*rows, spec.readings_size)
        if (frames.shape, vectors.shape) != wanted or frames.dtype != np.uint8:
            raise MikiriError(
                f"The agent takes uint8 frames of shape {wanted[0]} and vectors of shape"
                f" {wanted[1]}, not {frames.dtype} {frames.shape} and {vectors.shape}."
            )
        others = {image.name: (*rows, *image.shape) for image in spec.images[1:]}
        if {name: each.shape for name, each in more.items() if each.dtype == np.uint8} != others:
            raise MikiriError(f"Beside those, the agent takes these uint8 images: {others}.")
        images = (frames, *(more[name] for name in others))[: len(spec.images)]
        grouped = self._policy.preferences(images, vectors)
        return self._policy.network.choices.flat(grouped[:, 0]).numpy()

    def make_env(self, profile: str | None = None) -> gymnasium.Env[Any, Any]:
        """The game that it learned. `profile` stands in for a real game's own."""
        env = self._env
        if env.is_real_game:
            return GameEnv(profile_of(self._folder, profile), self._spec)
        return gym.make(env) if env.id.startswith(GYM) else AtariEnv(env)


def load(run: str | os.PathLike[str], seed: int = 0, *, best: bool = False) -> Agent:
    """The agent of a run folder's newest checkpoint, or of its best, or of an export."""
    return Agent(saved_agent(run), seed, best)
