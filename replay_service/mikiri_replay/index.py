"""The learner's list of the chunks in Redis, oldest first, within a cap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mikiri_core.config.run import ReplayConfig
from mikiri_replay.priorities import Priorities

# Keeps a chunk that is predicted perfectly from never being drawn again.
LEAST_ERROR = 1e-3


class Entry(NamedTuple):
    stream: str
    number: int
    steps: int
    size: int
    by_person: bool = False  # A person played some of it.
    env_index: int = 0
    goes_on: bool = False  # Its environment's next chunk follows on from it.


class Index:
    """Adding, evicting and drawing each take the same time at any size."""

    def __init__(self, cap: ReplayConfig) -> None:
        self.steps = 0
        self.bytes = 0
        self.has_filled = False
        self.priorities = Priorities() if cap.priority else None
        self._cap = cap
        self._entries: dict[int, Entry] = {}
        self.by_person: set[int] = set()  # Places.
        self.successors: dict[int, int] = {}  # The place of the chunk that follows on.
        self._awaiting: dict[tuple[str, int], int] = {}
        self.oldest = self._next = 0

    @property
    def newest_place(self) -> int:
        return self._next - 1

    def add(self, entry: Entry) -> list[Entry]:
        """Returns the entries that had to go. The newest always stays."""
        if self.priorities:
            self.priorities.make_room(self.oldest, self._next)
            self.priorities.set([self._next], self.priorities.highest if entry.steps else 0)
        self._entries[self._next] = entry
        if entry.by_person:
            self.by_person.add(self._next)
        if (before := self._awaiting.pop(env := (entry.stream, entry.env_index), None)) is not None:
            self.successors[before] = self._next
        if entry.goes_on:
            self._awaiting[env] = self._next
        self._next += 1
        self.steps += entry.steps
        self.bytes += entry.size
        return self.shrink(self._cap.megabytes * 1e6)

    def shrink(self, most_bytes: float) -> list[Entry]:
        evicted = []
        # Entries count too, since a bad one has no steps and may have no size.
        while len(self._entries) > 1 and (
            max(self.steps, len(self._entries)) > self._cap.steps or self.bytes > most_bytes
        ):
            evicted.append(self.remove(self.oldest))
            self.has_filled = True
        return evicted

    def remove(self, place: int) -> Entry:
        entry = self._entries.pop(place)
        self.by_person.discard(place)
        if entry.goes_on and self.successors.pop(place, None) is None:
            del self._awaiting[entry.stream, entry.env_index]
        if self.priorities:
            self.priorities.set([place], 0)
        self.steps -= entry.steps
        self.bytes -= entry.size
        while self.oldest < self._next and self.oldest not in self._entries:
            self.oldest += 1
        return entry

    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[int, Entry]]:
        """Up to `count` places and their entries, with replacement."""
        if self.priorities:
            return self.at(self.priorities.draw(count, self.oldest, rng).tolist())
        return self.at(rng.integers(self.oldest, self._next, count).tolist())

    def note_errors(self, places: Sequence[int], errors: Float[np.ndarray, "N"]) -> None:
        if self.priorities:
            self.priorities.set(places, (errors + LEAST_ERROR) ** self._cap.priority)

    def at(self, places: Sequence[int]) -> list[tuple[int, Entry]]:
        """Those of these places that still hold a good chunk, with their entries."""
        found = ((place, self._entries.get(place)) for place in places)
        return [(place, entry) for place, entry in found if entry and entry.steps]
