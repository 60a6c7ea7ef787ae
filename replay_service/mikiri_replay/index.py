"""The learner's list of the chunks in Redis, oldest first, within a cap."""

from typing import NamedTuple

import numpy as np

from mikiri_core.config import ReplayConfig


class Entry(NamedTuple):
    stream: str
    number: int
    steps: int
    size: int


class Index:
    """Adding, evicting and drawing each take the same time at any size."""

    def __init__(self, cap: ReplayConfig) -> None:
        self.steps = 0
        self.bytes = 0
        self.has_filled = False
        self._cap = cap
        self._entries: dict[int, Entry] = {}
        self._oldest = self._next = 0

    def add(self, entry: Entry) -> list[Entry]:
        """Returns the entries that had to go. The newest always stays."""
        self._entries[self._next] = entry
        self._next += 1
        self.steps += entry.steps
        self.bytes += entry.size
        evicted = []
        while len(self._entries) > 1 and (
            self.steps > self._cap.steps or self.bytes > self._cap.megabytes * 1e6
        ):
            evicted.append(self.remove(self._oldest))
            self.has_filled = True
        return evicted

    def remove(self, place: int) -> Entry:
        entry = self._entries.pop(place)
        self.steps -= entry.steps
        self.bytes -= entry.size
        while self._oldest < self._next and self._oldest not in self._entries:
            self._oldest += 1
        return entry

    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[int, Entry]]:
        """Up to `count` places and their entries, uniformly, with replacement."""
        places = rng.integers(self._oldest, self._next, count).tolist()
        found = ((place, self._entries.get(place)) for place in places)
        return [(place, entry) for place, entry in found if entry and entry.steps]
