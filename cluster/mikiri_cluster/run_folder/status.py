"""How a run is doing."""

from typing import Any, Literal

from pydantic import BaseModel

from mikiri_core.chunk import Cause, Episode
from mikiri_core.config.cluster import Actors
from mikiri_learner.tally import Tally
from mikiri_replay.hosts import Activity, HostHeartbeat

RECENT_EPISODES = 50
RATE_WINDOW_S = 10

State = Literal["starting", "training", "finished", "stopped", "failed"]
PlayerState = Literal["starting", "playing", "leaving", "silent"]


class Player(BaseModel):
    """An actor or a game host."""

    name: str
    state: PlayerState
    where: str
    games: int
    steps_per_s: float = 0
    weight_lag: int | None = None  # Broadcasts behind the learner, if it has this learner's.
    heard_s: float | None = None  # How long ago, if ever.


class Status(BaseModel):
    """docs/commands.md describes the fields."""

    run_id: str
    game: str
    state: State = "starting"
    error: str | None = None
    wall_s: float = 0
    left_s: float | None = None
    env_steps: int = 0
    steps_per_s: float = 0
    limit: Literal["actors", "learner"] | None = None
    games: int = 0
    score: float | None = None
    best_score: float | None = None
    ends: dict[Cause, float] = {}
    score_breaks: list[int] = []  # After so many games, a score came to mean something else.
    updates: int = 0
    samples_per_step: float = 0
    loss: float | None = None
    epsilon: float = 1
    actors: int = 0
    wanted_actors: Actors = "auto"
    most_actors: int | None = None  # What it can be scaled to; 0 if it cannot be.
    cores: int = 0
    players: list[Player] = []
    hosts: list[HostHeartbeat] = []
    host_s: dict[Activity, float] = {}  # Summed over hosts.
    lately: Tally = Tally()
    restarts: int = 0
    replay_steps: int = 0
    replay_bytes: int = 0
    bad_chunks: int = 0
    hardware: str | None = None

    @property
    def is_live(self) -> bool:
        return self.state in ("starting", "training")

    @property
    def comparable_games(self) -> int:
        """Those whose scores mean what the next one's will."""
        return self.games - max(self.score_breaks, default=0)

    def at_rest(self, state: State = "stopped") -> "Status":
        """The status once no supervisor runs. One that was killed never wrote that itself."""
        nobody = {"actors": 0, "players": [], "hosts": []}
        still = {"steps_per_s": 0, "limit": None, "left_s": None}
        state = state if self.is_live else self.state
        return self.model_copy(update=nobody | still | {"state": state})


class Launch(BaseModel):
    """What a run was last started with, so that a resume can keep it, or say what differs."""

    settings: dict[str, Any]
    asked: dict[str, dict[str, Any]] = {}  # What its target and its preset held then.
    points: dict[str, float] = {}  # A real game's score is its terms, weighted by these.
    redis: str | None = None  # From --redis, without the password.
    is_local: bool = False  # It had neither Ray nor Redis.
    donor: str | None = None  # The id of the run given to --from, or "". None is unknown.


class Progress(BaseModel):
    """The commit record of a run: an episode or a step counts once it is in here."""

    format: Literal[2] = 2
    status: Status
    cursors: dict[str, int] = {}
    starts: int = 0
    recent_episodes: list[Episode] = []
    best_checkpoint_score: float | None = None
    best_film_score: float | None = None
    checkpoint_steps: int | None = None  # Of the last one that was saved.
    starts_at_break: int = 0
    launch: Launch | None = None


class RandomPlay(BaseModel, allow_inf_nan=False):
    format: Literal[2] = 2
    scores: list[float]
    score_breaks: list[int]  # The run's, then. After another, its scores mean something else.
