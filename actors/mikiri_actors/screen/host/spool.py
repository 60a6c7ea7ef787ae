"""Chunks on the host's disk, from when they are played until Redis has them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mikiri_core.errors import MikiriError
from mikiri_core.process import write_whole

MAX_BYTES = 4_000_000_000


class Spool:
    """One folder for each start of the host, and in it one file for each chunk."""

    def __init__(self, folder: Path, start: int) -> None:
        self._folder = folder
        self._sizes = {
            (int(path.parent.name), int(path.stem)): path.stat().st_size
            for path in sorted(folder.glob("[0-9]*/[0-9]*.chunk"))
        }
        self._bytes = sum(self._sizes.values())
        # Streams must sort in the order of their starts, even if the clock has been set back.
        self._start = max([start, *(earlier + 1 for earlier, _ in self._sizes)])
        self._number = 0

    def __len__(self) -> int:
        return len(self._sizes)

    def add(self, chunk: bytes) -> None:
        self._number += 1
        path = self._path(self._start, self._number)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, chunk, path.with_suffix(".tmp"))
        self._sizes[self._start, self._number] = len(chunk)
        self._bytes += len(chunk)
        if self._bytes > MAX_BYTES:
            raise MikiriError(f"{self._folder} is full of play that the run has not taken yet.")

    def oldest(self, count: int) -> tuple[int, dict[int, bytes]]:
        """The oldest start, and its first chunks by number. The spool must not be empty."""
        keys = list(islice(self._sizes, count))
        start = keys[0][0]
        return start, {n: self._path(start, n).read_bytes() for s, n in keys if s == start}

    def remove(self, start: int, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._path(start, number).unlink()
            self._bytes -= self._sizes.pop((start, number))
        with suppress(OSError):  # It goes only once it is empty.
            self._path(start, 0).parent.rmdir()

    def _path(self, start: int, number: int) -> Path:
        return self._folder / f"{start:013d}" / f"{number:010d}.chunk"
