"""A run's games as arrays, and the learning curves that they make."""

import codecs
import io
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from mikiri_cluster.run_folder.episodes import COLUMNS
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError
from mikiri_core.spec import EnvSpec

VICTORY = "victory"

_ROW = np.dtype(list(zip(COLUMNS, ["f8", "i8", "i4", "f8", "i8", "i4"], strict=True)))
_HEADER = ",".join(COLUMNS).encode()
_MARK_BYTES = 256


class Episodes:
    """episodes.csv, as far as it is written. `actor` and `end` hold numbers for their names."""

    _mark: bytes  # The last bytes that were read.

    def __init__(self, path: Path) -> None:
        self._path = path
        self._forget()
        self.catch_up()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str) -> Shaped[np.ndarray, "games"]:
        return self._rows[column]

    def catch_up(self) -> None:
        """Reads only the rows that are new."""
        if not self._path.exists():
            self._forget()
            return
        with self._path.open("rb") as file:
            # A resumed run drops its uncommitted rows, and writes others in their place.
            file.seek(self._read_to - len(self._mark))
            if file.read(len(self._mark)) != self._mark:
                self._forget()
                file.seek(0)
            data = file.read()
        if data := data[: data.rfind(b"\n") + 1]:
            self._add(data if self._read_to else self._without_header(data))
            self._read_to += len(data)
            self._mark = (self._mark + data[-_MARK_BYTES:])[-_MARK_BYTES:]

    def ended_as(self, endings: Collection[str]) -> Bool[np.ndarray, "games"]:
        return np.array([name in endings for name in self.endings], bool).take(self["end"])

    def _forget(self) -> None:
        self.actors: dict[str, int] = defaultdict(count().__next__)
        self.endings: dict[str, int] = defaultdict(count().__next__)
        self._rows = np.empty(0, _ROW)
        self._read_to = 0
        self._mark = b""

    def _without_header(self, data: bytes) -> bytes:
        header, _, rows = data.partition(b"\n")
        if header.removeprefix(codecs.BOM_UTF8).strip() != _HEADER:
            raise MikiriError(f"{self._path} does not begin with the line {_HEADER.decode()}.")
        return rows

    def _add(self, data: bytes) -> None:
        if not data or data.isspace():
            return
        names = {"actor": self.actors, "end": self.endings}
        try:
            rows = np.loadtxt(
                io.BytesIO(data),
                _ROW,
                comments=None,
                delimiter=",",
                converters={COLUMNS.index(key): names[key].__getitem__ for key in names},
                ndmin=1,
                encoding="utf-8",
                quotechar='"',
            )
        except ValueError as error:
            raise MikiriError(f"{self._path} is damaged: {error}") from error
        if not np.isfinite(rows["score"] + rows["wall_s"]).all():
            raise MikiriError(f"{self._path} is damaged: a score or a time is not a number.")
        self._rows = np.concatenate([self._rows, rows]) if len(self._rows) else rows


def winning_endings(config: Config, spec: EnvSpec, episodes: Episodes) -> set[str]:
    """Those of a game's endings that its profile rewards, and the one named victory.

    Any other reward term may be a number or an event, so it counts only once a game ends by it.
    """
    endings = {*episodes.endings, *({VICTORY} & {*spec.reward_terms})}
    weights = config.learner.reward_weights
    return {name for name in endings if name == VICTORY or weights.get(name, 0) > 0}


def window_starts(
    played: Int[np.ndarray, "N"], window: int, breaks: Sequence[int] = ()
) -> Int[np.ndarray, "N"]:
    """Where the last `window` games begin. None is from before a break in what scores mean."""
    edges = np.array([0, *breaks])
    starts: np.ndarray = np.maximum(played - window, edges[np.searchsorted(edges, played) - 1])
    return starts


def recent_mean(
    values: Shaped[np.ndarray, "games"],
    played: Int[np.ndarray, "N"],
    window: int,
    breaks: Sequence[int] = (),
) -> Float[np.ndarray, "N"]:
    """The mean of the last `window` games, or of all if fewer, once so many had been played."""
    sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    first = window_starts(played, window, breaks)
    means: np.ndarray = (sums[played] - sums[first]) / (played - first)
    return means
