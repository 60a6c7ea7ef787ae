"""A game on the screen as a Gymnasium environment, for other libraries."""

from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs import registration

from mikiri_actors.envs.actions import action_space_of
from mikiri_actors.envs.base import TimeStep
from mikiri_actors.envs.spaces import space_of
from mikiri_actors.screen.env import open_screen_env
from mikiri_actors.screen.profile import Profile
from mikiri_core.chunk import End
from mikiri_core.spec import EnvSpec, Observation

Observations = dict[str, Any]


class GameEnv(gymnasium.Env[Observations, Any]):
    """The game runs in real time: `step` returns at the next tick, and a seed changes nothing."""

    def __init__(self, profile: Profile, spec: EnvSpec) -> None:
        self.spec = registration.EnvSpec("mikiri/Game-v0", nondeterministic=True)
        self.action_space = action_space_of(spec)
        self.observation_space = space_of(spec)
        self._last: Observation | None = None
        self._parts = ExitStack()
        self._env = self._parts.enter_context(
            open_screen_env(profile, spec, dry_run=False, hears_a_person=False)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Waits for the next fight. A fight that is not over goes on, since nothing can end it."""
        super().reset(seed=seed)
        while not (observation := self._next_step().observation):
            pass
        self._last = observation
        return _seen(observation), self._info(observation)

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        if not (last := self._last):
            raise gymnasium.error.ResetNeeded(
                "No fight is on, so no key may be pressed. Call reset."
            )
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action of {self.action_space}.")
        self._env.act(np.reshape(action, (1, -1)))
        outcome, observation, interrupted = self._next_step()
        self._last = None if interrupted else observation
        if not outcome:
            return _seen(last), 0.0, False, True, {"end": "interrupted"}
        seen, reward = _seen(outcome.after), float(outcome.points[0])
        for _, end, cause in outcome.endings:
            return seen, reward, end == End.TERMINAL, end != End.TERMINAL, {"end": cause}
        return (
            seen,
            reward,
            False,
            interrupted,
            {"end": "interrupted"} if interrupted else self._info(outcome.after),
        )

    def close(self) -> None:
        self._parts.close()

    def _info(self, observation: Observation) -> dict[str, Any]:
        mask = observation.mask
        return {} if mask is None or mask.all() else {"action_mask": mask[0].copy()}

    def _next_step(self) -> TimeStep:
        while not (step := self._env.poll()):
            self._env.nap()
        return step


def _seen(observation: Observation) -> Observations:
    return {"frame": observation.images[0][0].copy(), "vector": observation.readings[0].copy()}
