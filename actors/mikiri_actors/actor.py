"""The acting loop."""

from typing import Protocol

import numpy as np

from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.base import Env
from mikiri_actors.link import Link
from mikiri_core.chunk import WeightsVersion
from mikiri_core.spec import Decision, Observation


class Chooser(Protocol):
    """A policy, or a person whose play is recorded."""

    @property
    def version(self) -> WeightsVersion | None: ...

    def load(self, weights: bytes) -> None: ...

    def act(
        self, observation: Observation, previous_actions: np.ndarray, is_first: np.ndarray, /
    ) -> Decision: ...


class Actor:
    def __init__(self, env: Env, policy: Chooser, link: Link) -> None:
        self._env = env
        self._policy = policy
        self._link = link
        self._builder = ChunkBuilder(env.spec, env.count)
        self._decision = Decision.idle(env.spec, env.count)

    def step(self) -> bool:
        """Plays one step of every environment. Returns False if it has to wait."""
        if weights := self._link.sync(self._policy.version):
            self._policy.load(weights)
        version = self._policy.version
        if version is None or self._link.must_wait or not (step := self._env.poll()):
            return False

        chunks = []
        if step.outcome:
            chunks += self._builder.record(step.outcome, self._decision, version)
        if step.interrupted:
            chunks += self._builder.cut(version)
        if step.observation:
            past = self._builder.observe(step.observation)
            self._decision = self._policy.act(step.observation, *past)
            self._env.act(self._decision.actions)
        self._link.send(chunks)
        return True

    def close(self) -> None:
        """Stops playing, and sends the steps of the episodes that are not over."""
        self._env.close()
        if self._policy.version:
            self._link.send(self._builder.cut(self._policy.version))
        self._link.close()
