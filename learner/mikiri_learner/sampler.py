"""Which chunks make up a round: some of a person's, the newest, and the rest drawn from replay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32

from mikiri_core.chunk import Chunk, ChunkCodec
from mikiri_core.config.run import Config
from mikiri_core.spec import EnvSpec
from mikiri_replay.replay import Replay


class Sample(NamedTuple):
    chunks: Sequence[Chunk]
    weights: Float32[np.ndarray, "B"]  # Of each chunk's loss.
    demos: int = 0  # The first so many are a person's.
    places: Sequence[int] = ()  # Where the others are in the replay's index.


class Sampler:
    def __init__(
        self, replay: Replay, demos: Sequence[bytes], contract: EnvSpec, config: Config
    ) -> None:
        self._replay = replay
        self._demos = demos
        self._config = config
        self._decode = ChunkCodec(contract).decode
        self.demo_steps = sum(len(self._decode(data)) for data in demos)

    def draw(self, rng: np.random.Generator) -> Sample:
        """Demos are never evicted. Their share is that of their steps, so it fades with play."""
        config, index = self._config, self._replay.index
        count = config.learner.round_chunks
        demos = rng.binomial(count, self.demo_steps / max(1, self.demo_steps + index.steps))
        theirs = [self._decode(self._demos[n]) for n in rng.choice(len(self._demos), demos)]
        newest = self._replay.fetch(
            index.newest(round((count - demos) * config.learner.fresh_share))
        )
        drawn = self._replay.sample(count - demos - len(newest), rng)

        weights = np.ones(demos + len(newest) + len(drawn), np.float32)
        if drawn and index.priorities:
            # Importance weights (Schaul et al., 2016), scaled so that none is above 1.
            chances = index.priorities.of([place for place, _ in drawn])
            weights[-len(drawn) :] = (chances.min() / chances) ** config.replay.priority_correction
        ours = newest + drawn
        return Sample(theirs + [c for _, c in ours], weights, demos, [place for place, _ in ours])

    def learn(self, draw: Sample, errors: Float[np.ndarray, "B"]) -> None:
        self._replay.index.note_errors(draw.places, errors[draw.demos :])
