"""What the supervisor and the learner tell each other. Reading them needs no PyTorch."""

from typing import NamedTuple

from mikiri_core.chunk import Episode
from mikiri_core.recording import Recording
from mikiri_learner.tally import Tally


class Count(NamedTuple):
    """All chunks up to these cursors have been counted, and held this many steps."""

    cursors: dict[str, int]
    env_steps: int


class LearnerInit(NamedTuple):
    """What a learner starts with."""

    checkpoint: bytes | None = None
    demos: tuple[Recording, ...] = ()


class LearnerCommand(NamedTuple):
    saved: Count  # What the run folder has. Redis must keep all that came later.
    wall_s: float
    checkpoint: bool = False  # One is wanted now, even if none is due.
    pace: float | None = None  # What an earlier learner chose for `auto`.


class FinishedEpisode(NamedTuple):
    env_steps: int
    producer: str
    episode: Episode
    learner_start: int = 0  # Of the weights that played it.


class Problem(NamedTuple):
    """A chunk that was skipped."""

    producer: str
    size: int
    text: str


class Clip(NamedTuple):
    score: float
    recording: bytes


class Report(NamedTuple):
    """The learner's state, and the episodes and bad chunks since its last report."""

    counted: Count
    episodes: list[FinishedEpisode]
    problems: list[Problem]
    updates: int
    loss: float | None
    epsilon: float
    learning_rate: float
    samples: int
    pace: float | None
    replay_steps: int
    replay_bytes: int
    hardware: str
    checkpoint: bytes | None
    clips: dict[str, Clip]  # "best" is the best since this learner started.
    tally: Tally
