"""How a run is doing."""

from typing import Literal

from pydantic import BaseModel

from mikiri_core.chunk import Game
from mikiri_replay.hosts import HostBeat

RECENT_GAMES = 50

State = Literal["starting", "training", "finished", "stopped", "failed"]


class Status(BaseModel):
    """docs/commands.md describes the fields."""

    run_id: str
    game: str
    state: State = "starting"
    wall_s: float = 0
    left_s: float | None = None
    env_steps: int = 0
    steps_per_s: float = 0
    limit: Literal["actors", "learner"] | None = None
    games: int = 0
    score: float | None = None
    best_score: float | None = None
    ends: dict[str, float] = {}
    updates: int = 0
    loss: float | None = None
    epsilon: float = 1
    actors: int = 0
    hosts: list[HostBeat] = []
    restarts: int = 0
    replay_steps: int = 0
    replay_bytes: int = 0
    bad_chunks: int = 0
    hardware: str | None = None

    def at_rest(self, state: State = "stopped") -> "Status":
        """The status once no supervisor runs. One that was killed never wrote that itself."""
        live = self.state in ("starting", "training")
        still = {"actors": 0, "hosts": [], "steps_per_s": 0, "limit": None, "left_s": None}
        return self.model_copy(update=still | {"state": state if live else self.state})


class Progress(BaseModel):
    """The commit record of a run: a game or a step counts once it is in here."""

    format: Literal[1] = 1
    status: Status
    cursors: dict[str, int] = {}
    starts: int = 0
    recent_games: list[Game] = []
