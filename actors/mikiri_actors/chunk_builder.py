"""Keeps each game's recent past, and cuts it into chunks."""

import numpy as np
from jaxtyping import Float32, UInt8

from mikiri_actors.envs.base import Observation, Outcome
from mikiri_core.chunk import CHUNK_STEPS, Chunk, End, Episode, WeightsVersion
from mikiri_core.spec import EnvSpec


class ChunkBuilder:
    def __init__(self, contract: EnvSpec, count: int) -> None:
        self._stack = contract.stack
        self._envs = np.arange(count)
        seen, steps = (count, contract.stack + CHUNK_STEPS), (count, CHUNK_STEPS)
        self._frames = np.zeros((*seen, *contract.frame), np.uint8)
        self._vectors = np.zeros((*seen, contract.vector), np.float32)
        self._actions = np.zeros(steps, np.int32)
        self._log_probs = np.zeros(steps, np.float32)
        self._rewards = np.zeros((*steps, len(contract.reward_terms)), np.float32)
        self._life_lost = np.zeros(steps, bool)
        self._filled = np.zeros(count, np.int64)
        # First chunks differ in length, so that later ones arrive evenly and not in bursts.
        self._limit = CHUNK_STEPS - self._envs * CHUNK_STEPS // count
        self._has_no_past = np.ones(count, bool)
        self._scores = np.zeros(count)
        self._lengths = np.zeros(count, np.int64)

    def stacks(
        self, now: Observation
    ) -> tuple[UInt8[np.ndarray, "N S H W C"], Float32[np.ndarray, "N S V"]]:
        """What the agent sees. A game with no past sees its first observation repeated."""
        if self._has_no_past.any():
            new = np.flatnonzero(self._has_no_past)
            self._frames[new, : self._stack] = now.frames[new, None]
            self._vectors[new, : self._stack] = now.vectors[new, None]
            self._has_no_past[:] = False
        at = self._envs[:, None], self._filled[:, None] + np.arange(self._stack)
        return self._frames[at], self._vectors[at]

    def record(
        self, outcome: Outcome, log_probs: Float32[np.ndarray, "N"], weights: WeightsVersion
    ) -> list[Chunk]:
        """Adds a step to each game, and returns the chunks that it completes."""
        step, capture = (self._envs, self._filled), (self._envs, self._filled + self._stack)
        self._frames[capture], self._vectors[capture] = outcome.after
        self._actions[step] = outcome.actions
        self._log_probs[step] = log_probs
        self._rewards[step] = outcome.rewards
        self._life_lost[step] = outcome.life_lost
        self._filled += 1
        self._scores += outcome.points
        self._lengths += 1

        chunks = []
        for env_index, end, cause in outcome.endings:
            result = Episode(float(self._scores[env_index]), int(self._lengths[env_index]), cause)
            chunks.append(self._take(env_index, end, weights, result))
            self._scores[env_index] = self._lengths[env_index] = 0
            self._has_no_past[env_index] = True
        full = np.flatnonzero(self._filled == self._limit).tolist()
        return chunks + [self._take(env_index, End.FULL, weights) for env_index in full]

    def cut(self, weights: WeightsVersion) -> list[Chunk]:
        """Ends every open chunk early. The games go on, with their scores but with no past."""
        self._has_no_past[:] = True
        return [
            self._take(env_index, End.CUT, weights)
            for env_index in np.flatnonzero(self._filled).tolist()
        ]

    def forget_scores(self) -> None:
        self._scores[:] = self._lengths[:] = 0

    def _take(
        self, env_index: int, end: End, weights: WeightsVersion, result: Episode | None = None
    ) -> Chunk:
        steps = self._filled[env_index]
        chunk = Chunk(
            frames=self._frames[env_index, : steps + self._stack].copy(),
            vectors=self._vectors[env_index, : steps + self._stack].copy(),
            actions=self._actions[env_index, :steps].copy(),
            log_probs=self._log_probs[env_index, :steps].copy(),
            rewards=self._rewards[env_index, :steps].copy(),
            life_lost=self._life_lost[env_index, :steps].copy(),
            end=end,
            weights=weights,
            episode=result,
            env_index=env_index,
        )
        self._frames[env_index, : self._stack] = chunk.frames[steps:]
        self._vectors[env_index, : self._stack] = chunk.vectors[steps:]
        self._filled[env_index], self._limit[env_index] = 0, CHUNK_STEPS
        return chunk
