"""Playing whole games for their scores."""

from collections.abc import Callable

import numpy as np

from mikiri_actors.chunk_builder import ChunkBuilder
from mikiri_actors.envs.base import Emulator
from mikiri_core.chunk import Episode, WeightsVersion

EPISODES_AT_ONCE = 32

Choose = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def play_episodes(
    open_game: Callable[[int], Emulator], choose: Choose, count: int
) -> list[Episode]:
    """Plays games 0 to `count - 1` to their ends, each in an emulator of its own.

    Taking the first games that a vector of emulators finishes would favour short ones.
    """
    results: dict[int, Episode] = {}
    playing: dict[int, tuple[Emulator, ChunkBuilder]] = {}
    while len(results) < count:
        while len(playing) < min(EPISODES_AT_ONCE, count - len(results)):
            emulator = open_game(number := len(results) + len(playing))
            playing[number] = emulator, ChunkBuilder(emulator.contract, 1)

        stacks = []
        for number, (emulator, builder) in list(playing.items()):
            outcome, observation, *_ = emulator.poll()
            chunks = (
                builder.record(outcome, np.zeros(1, np.float32), WeightsVersion(0, 0))
                if outcome
                else []
            )
            if chunks and chunks[0].episode:
                results[number] = chunks[0].episode
                playing.pop(number)[0].close()
            elif observation:
                stacks.append(builder.stacks(observation))

        if stacks:
            actions, _ = choose(*map(np.concatenate, zip(*stacks, strict=True)))
            for (emulator, _), action in zip(playing.values(), actions[:, None], strict=True):
                emulator.act(action)
    return [results[number] for number in range(count)]
