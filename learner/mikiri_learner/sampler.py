"""Which chunks make up a round: a person's, those not yet trained on, and the rest from replay."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, Int

from mikiri_core.chunk import ChosenBy, Chunk, End
from mikiri_core.config.run import Config
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec
from mikiri_learner.buffer import Buffer
from mikiri_replay.index import Entry
from mikiri_replay.replay import Replay


class Sample(NamedTuple):
    slots: Int[np.ndarray, "B"]  # In the buffer. Those of demos come first.
    importance: Float32[np.ndarray, "B"]  # What each chunk's loss is multiplied by.
    successors: Int[np.ndarray, "B"]  # The slots of the chunks that follow on, or NO_SLOT.
    places: Sequence[int] = ()  # Where all but the demos are in the replay's index.


class Sampler:
    """In the buffer, a chunk's key is its place in the index, or below 0 if it is a demo's."""

    def __init__(
        self,
        replay: Replay,
        buffer: Buffer,
        demos: Sequence[Recording],
        spec: EnvSpec,
        config: Config,
    ) -> None:
        self._replay, self._buffer, self._config = replay, buffer, config
        codecs = [demo.codec(spec) for demo in demos]
        self._demos = [
            (c, data) for c, demo in zip(codecs, demos, strict=True) for data in demo.encoded
        ]
        self.demo_steps = 0
        self._demo_successors: dict[int, int] = {}
        goes_on = None  # The codec, and so the recording, of a last chunk that was full.
        for number, (codec, data) in enumerate(self._demos):
            self.demo_steps += len(chunk := codec.decode(data))
            if goes_on is codec:
                self._demo_successors[-number] = -1 - number
            goes_on = codec if chunk.end == End.FULL else None
        self._oldest = 0
        self._untrained: deque[int] = deque(maxlen=2 * config.unread_chunks)

    def keep(self, place: int, chunk: Chunk) -> None:
        """Buffers a chunk that has just been read, in the room of those that replay has dropped."""
        for dropped in range(self._oldest, oldest := self._replay.index.oldest):
            self._buffer.discard(dropped)
        self._oldest = oldest
        self._buffer.add(place, chunk)
        self._untrained.append(place)

    def sample(self, rng: np.random.Generator) -> Sample | None:
        """Demos are never evicted. Their share is that of their steps, so it fades with play."""
        config, index = self._config, self._replay.index
        count = config.learner.round_chunks
        demos = rng.binomial(count, self.demo_steps / max(1, self.demo_steps + index.steps))
        keys = [
            self._buffered_demo(number) for number in rng.choice(len(self._demos), demos).tolist()
        ]
        count -= demos
        # The newest go first: where more arrive than the share can take, the older are less fresh.
        fresh = min(len(self._untrained), round(count * config.learner.fresh_share))
        places = self._buffered(index.at([self._untrained.pop() for _ in range(fresh)]))
        # As in HIL-SERL (Luo et al., 2024), half is what a person played on taking over. No
        # chunk is in it twice, so a brief correction does not crowd out the rest.
        if corrections := min(len(index.by_person), (count - len(places)) // 2):
            chosen = rng.choice(sorted(index.by_person), corrections, replace=False)
            places += self._buffered(index.at(chosen.tolist()))
        drawn: list[int] = []
        while missing := count - len(places) - len(drawn):
            if not index.steps:
                return None
            drawn += self._buffered(index.draw(missing, rng))

        importance = np.ones(demos + count, np.float32)
        if drawn and index.priorities:
            # Importance sampling (Schaul et al., 2016), scaled so that no factor is above 1.
            chances = index.priorities.of(drawn)
            importance[-len(drawn) :] = (
                chances.min() / chances
            ) ** config.replay.priority_correction
        places += drawn
        successors = [*map(self._demo_successors.get, keys), *map(index.successors.get, places)]
        slots = self._buffer.slots
        return Sample(slots(keys + places), importance, slots(successors), places)

    def learn(self, sample: Sample, errors: Float[np.ndarray, "B"]) -> None:
        self._replay.index.note_errors(sample.places, errors[len(errors) - len(sample.places) :])

    def _buffered(self, wanted: Sequence[tuple[int, Entry]]) -> list[int]:
        """Their places, less any that Redis has lost."""
        missing = {place: entry for place, entry in wanted if not self._buffer.use(place)}
        for place, chunk in self._replay.fetch(missing):
            self._buffer.add(place, chunk)
        return [place for place, _ in wanted if self._buffer.use(place)]

    def _buffered_demo(self, number: int) -> int:
        if not self._buffer.use(key := -1 - number):
            codec, data = self._demos[number]
            chunk = codec.decode(data)
            # Whoever played it, it was given to be copied.
            chosen_by = np.uint8(ChosenBy.PERSON) * (chunk.chosen_by != ChosenBy.NOBODY)
            self._buffer.add(key, replace(chunk, chosen_by=chosen_by))
        return key
