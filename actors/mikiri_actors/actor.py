"""The acting loop."""

from typing import Protocol

import numpy as np

from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.base import Env
from mikiri_actors.link import Link
from mikiri_core.chunk import WeightsVersion


class Chooser(Protocol):
    """A policy, or a person whose play is recorded."""

    @property
    def version(self) -> WeightsVersion | None: ...

    def load(self, weights: bytes) -> None: ...

    def act(self, frames: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...


class Actor:
    def __init__(self, env: Env, policy: Chooser, link: Link) -> None:
        self._env = env
        self._policy = policy
        self._link = link
        self._builder = ChunkBuilder(env.contract, env.count)
        self._log_probs = np.zeros(env.count, np.float32)

    def step(self) -> bool:
        """Plays one step of every game. Returns False if it has to wait."""
        if weights := self._link.sync(self._policy.version):
            self._policy.load(weights)
        version = self._policy.version
        if version is None or self._link.must_wait or not (step := self._env.poll()):
            return False

        chunks = (
            self._builder.record(step.outcome, self._log_probs, version) if step.outcome else []
        )
        if step.interrupted:
            chunks += self._builder.cut(version)
        if step.abandoned:
            self._builder.forget_scores()
        if step.observation:
            actions, self._log_probs = self._policy.act(*self._builder.stacks(step.observation))
            self._env.act(actions)
        self._link.send(chunks)
        return True

    def close(self) -> None:
        """Stops playing, and sends the steps of the games that are not over."""
        self._env.close()
        if self._policy.version:
            self._link.send(self._builder.cut(self._policy.version))
        self._link.close()
