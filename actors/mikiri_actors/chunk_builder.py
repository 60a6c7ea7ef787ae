"""Keeps each environment's recent past, and cuts it into chunks."""

import numpy as np
from jaxtyping import Bool, Int32

from mikiri_actors.envs.base import Outcome
from mikiri_core.chunk import CHUNK_STEPS, ChosenBy, Chunk, End, Episode, WeightsVersion
from mikiri_core.spec import Decision, EnvSpec, Observation


class ChunkBuilder:
    def __init__(self, spec: EnvSpec, count: int) -> None:
        self._stack, self._idle, self._first_choices = (
            spec.stack,
            spec.idle_action,
            spec.first_choices,
        )
        self._envs = np.arange(count)
        seen, steps = (count, spec.stack + CHUNK_STEPS), (count, CHUNK_STEPS)
        groups = len(spec.actions)
        self._seen = [np.zeros((*seen, *image.shape), np.uint8) for image in spec.images]
        self._seen += [np.zeros((*seen, spec.readings_size), np.float32)]
        self._masks = np.ones((count, CHUNK_STEPS + 1, len(spec.choices)), bool)
        self._actions = np.zeros((count, 1 + CHUNK_STEPS, groups), np.int32)  # The one before, too.
        self._chosen_by = np.zeros((*steps, groups), np.uint8)
        self._log_probs = np.zeros((*steps, groups), np.float32)
        self._rewards = np.zeros((*steps, len(spec.reward_terms)), np.float32)
        self._life_lost = np.zeros(steps, bool)
        self._states = [np.zeros(0, np.float32)] * count
        self._filled = np.zeros(count, np.int64)
        # First chunks differ in length, so that later ones arrive evenly and not in bursts.
        self._limit = CHUNK_STEPS - self._envs * CHUNK_STEPS // count
        self._has_no_past = np.ones(count, bool)
        self._scores = np.zeros(count)
        self._lengths = np.zeros(count, np.int64)

    def observe(
        self, now: Observation
    ) -> tuple[Int32[np.ndarray, "N groups"], Bool[np.ndarray, "N"]]:
        """Begins a step. Returns the previous actions, and which environments have no past."""
        is_first, self._has_no_past = self._has_no_past, np.zeros_like(self._has_no_past)
        for env in np.flatnonzero(is_first).tolist():
            for kept, new in zip(self._seen, (*now.images, now.readings), strict=True):
                kept[env, : self._stack] = new[env]
            self._actions[env, 0] = self._idle
        self._note_mask(now)
        return self._actions[self._envs, self._filled], is_first

    def record(self, outcome: Outcome, decision: Decision, weights: WeightsVersion) -> list[Chunk]:
        """Adds a step to each environment, and returns the chunks that it completes."""
        if self._has_no_past.any():  # An episode can end while nobody plays it.
            self.observe(outcome.after)
        for env in np.flatnonzero(self._filled == 0).tolist():
            self._states[env] = decision.state[env].copy()
        step, after = (self._envs, self._filled), outcome.after
        for kept, new in zip(self._seen, (*after.images, after.readings), strict=True):
            kept[self._envs, self._filled + self._stack] = new
        self._actions[self._envs, self._filled + 1] = outcome.actions
        self._chosen_by[step] = outcome.chosen_by
        self._log_probs[step] = decision.log_probs * (outcome.chosen_by == ChosenBy.AGENT)
        self._rewards[step] = outcome.rewards
        self._life_lost[step] = outcome.life_lost
        self._filled += 1
        self._note_mask(after)
        self._scores += outcome.points
        self._lengths += 1

        chunks = []
        for env, end, cause in outcome.endings:
            # Gains and losses that cancel should leave 0, and no rounding error.
            episode = Episode(
                round(float(self._scores[env]), 12) + 0.0, int(self._lengths[env]), cause
            )
            self._filled[env] -= not end.ends_episode
            if self._filled[env]:
                chunks.append(self._take(env, end, weights, episode if end.ends_episode else None))
            self._scores[env] = self._lengths[env] = 0
            self._has_no_past[env] = True
        full = np.flatnonzero(self._filled == self._limit).tolist()
        return chunks + [self._take(env, End.FULL, weights) for env in full]

    def cut(self, weights: WeightsVersion) -> list[Chunk]:
        """Ends every open chunk early. The episodes go on, with their scores but with no past."""
        self._has_no_past[:] = True
        return [self._take(env, End.CUT, weights) for env in np.flatnonzero(self._filled).tolist()]

    def _note_mask(self, observation: Observation) -> None:
        self._masks[self._envs, self._filled] = (
            True if observation.mask is None else observation.mask
        )

    def _take(
        self, env: int, end: End, weights: WeightsVersion, episode: Episode | None = None
    ) -> Chunk:
        steps = self._filled[env]
        seen = [kept[env, : steps + self._stack].copy() for kept in self._seen]
        actions, masks = (
            self._actions[env, : steps + 1].copy(),
            self._masks[env, : steps + 1].copy(),
        )
        # A person may do what the mask forbids the agent.
        masks[np.arange(steps)[:, None], self._first_choices + actions[1:]] = True
        chunk = Chunk(
            images=tuple(seen[:-1]),
            readings=seen[-1],
            masks=masks,
            state=self._states[env],
            previous_action=actions[0],
            actions=actions[1:],
            chosen_by=self._chosen_by[env, :steps].copy(),
            log_probs=self._log_probs[env, :steps].copy(),
            rewards=self._rewards[env, :steps].copy(),
            life_lost=self._life_lost[env, :steps].copy(),
            end=end,
            weights=weights,
            episode=episode,
            env_index=env,
        )
        for kept, taken in zip(self._seen, seen, strict=True):
            kept[env, : self._stack] = taken[steps:]
        self._actions[env, 0] = actions[-1]
        self._filled[env], self._limit[env] = 0, CHUNK_STEPS
        return chunk
