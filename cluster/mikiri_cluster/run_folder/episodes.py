"""episodes.csv: one row for each whole episode."""

import csv
import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from mikiri_learner.messages import FinishedEpisode

COLUMNS = ("wall_s", "env_steps", "actor", "score", "length", "end")


def keep_counted_rows(path: Path, episodes: int) -> None:
    """Drops rows written after the last commit. The learner will report those episodes again."""
    with path.open("a+b") as file:
        file.seek(0)
        end, line = 0, b""
        for line in islice(file, 1 + episodes):
            end += len(line)
        file.truncate(end)
        if not line.endswith(b"\n"):
            file.write(b"\n" if end else ",".join(COLUMNS).encode() + b"\n")


def append_rows(path: Path, episodes: Sequence[FinishedEpisode], wall_s: float) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            (
                f"{wall_s:.1f}",
                env_steps,
                _cell(producer),
                f"{score:.6g}" if abs(score) < 1 else f"{round(score, 5):.12g}",
                length,
                _cell(cause),
            )
            for env_steps, producer, (score, length, cause), _ in episodes
        )
        file.flush()
        os.fsync(file.fileno())


def _cell(text: str) -> str:
    """One line that a spreadsheet will not run as a formula."""
    line = " ".join(text.split())
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line
