"""Keeps the chunks of episodes under way, so that the best and the latest can be watched."""

import math
from collections import defaultdict, deque
from collections.abc import Container
from typing import NamedTuple

from mikiri_core.recording import recording
from mikiri_core.spec import EnvSpec
from mikiri_learner.messages import Clip
from mikiri_replay.replay import Arrival

# A longer episode keeps its end.
MAX_CLIP_BYTES = 8 << 20
MAX_OPEN_BYTES = 128 << 20
LATEST_EVERY_S = 10


class Piece(NamedTuple):
    steps: int
    data: bytes


class Reel:
    def __init__(self) -> None:
        self.pieces: deque[Piece] = deque()
        self.steps = self.bytes = 0

    def add(self, piece: Piece, most_steps: float, most_bytes: int) -> None:
        self.pieces.append(piece)
        self.steps += piece.steps
        self.bytes += len(piece.data)
        while len(self.pieces) > 1 and (self.steps > most_steps or self.bytes > most_bytes):
            steps, data = self.pieces.popleft()
            self.steps -= steps
            self.bytes -= len(data)


class Clips:
    def __init__(self, spec: EnvSpec, envs: int) -> None:
        self._spec = spec
        self._envs = envs
        self._most_bytes = min(MAX_CLIP_BYTES, MAX_OPEN_BYTES // envs)
        self._open: defaultdict[tuple[str, int], Reel] = defaultdict(Reel)
        self._finished: dict[str, tuple[float, Reel]] = {}
        self._best_score = self._latest_at = -math.inf

    def add(self, arrival: Arrival) -> None:
        if arrival.problem or arrival.entry.env_index >= self._envs:
            return
        key, episode = (arrival.entry.stream, arrival.entry.env_index), arrival.episode
        # Steps beyond the episode's length are of an earlier one that was abandoned.
        most_steps = episode.length if episode else math.inf
        self._open[key].add(Piece(arrival.entry.steps, arrival.data), most_steps, self._most_bytes)
        if episode:
            self._finished["latest"] = episode.score, self._open.pop(key)
            if episode.score > self._best_score:
                self._best_score, self._finished["best"] = episode.score, self._finished["latest"]

    def keep_only(self, streams: Container[str]) -> None:
        for key in [key for key in self._open if key[0] not in streams]:
            del self._open[key]

    def take(self, wall_s: float, everything: bool) -> dict[str, Clip]:
        """What is new since the last call, by name."""
        names = set(self._finished)
        if "latest" in names and (everything or wall_s - self._latest_at >= LATEST_EVERY_S):
            self._latest_at = wall_s
        else:
            names.discard("latest")
        taken = {name: self._finished.pop(name) for name in names}
        return {
            name: Clip(score, recording(self._spec, (piece.data for piece in reel.pieces)))
            for name, (score, reel) in taken.items()
        }
