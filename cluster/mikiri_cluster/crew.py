"""The learner and actors of a run: how each is made, and what the supervisor asks of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mikiri_cluster.status import PlayerState
from mikiri_core.chunk import Token
from mikiri_core.cluster_config import Actors
from mikiri_core.config import Config
from mikiri_core.errors import MikiriError
from mikiri_core.manifest import Manifest
from mikiri_core.seeds import derive_seed
from mikiri_learner.messages import Kit, Orders, Report
from mikiri_replay import hosts
from mikiri_replay.store import Store, stream_name

if TYPE_CHECKING:
    from mikiri_actors.actor import Actor
    from mikiri_actors.game.host import Host
    from mikiri_actors.game.profile import Profile
    from mikiri_actors.link import PacedLink
    from mikiri_learner.learner import Learner

GAME_HOST = "game_host"
SHIFT_S = 0.5
IDLE_S = 0.005
MIN_WINDOW = 8


class Brief(NamedTuple):
    """What the supervisor wants of the next shift."""

    orders: Orders
    actors: Actors
    redis_is_down: bool


class Play(NamedTuple):
    games: int
    steps: int
    weights: Token | None


class Sighting(NamedTuple):
    """What is known of an actor."""

    name: str
    start: int
    where: str
    heard_at: float
    state: PlayerState
    play: Play | None


class Shift(NamedTuple):
    """What happened in about SHIFT_S seconds."""

    reports: list[Report]
    learner_load: float = 0  # The side with the higher load is the one that limits the run.
    actor_load: float = 0
    actors: Sequence[Sighting] = ()
    most_actors: int = 0
    cores: int = 1
    restarts: int = 0
    halt: MikiriError | None = None  # Why the run cannot go on, once it has saved.


def actor_name(slot: int) -> str:
    return f"actor-{slot}"


class Crew(Protocol):
    def work(self, brief: Brief) -> Shift: ...

    def finish(self, orders: Orders) -> list[Report]:
        """Stops the actors, and then has the learner count their last steps."""


class Hosting(NamedTuple):
    """How a Ray node with the `game_host` resource plays a real game."""

    load_profile: Callable[[], "Profile"]  # It runs on that node: only a local file names keys.
    home: Path | None = None  # If it is set, the host is on this machine, and the run ends with it.


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. PyTorch is imported late: the supervisor does without it."""

    config: Config
    manifest: Manifest
    redis_url: str = field(repr=False)
    hosting: Hosting | None = None
    repeatable: bool = True

    def store(self) -> Store:
        return Store(self.redis_url, self.manifest.run_id)

    def learner(self, start: int, orders: Orders, kit: Kit) -> "Learner":
        from mikiri_learner.learner import Learner

        return Learner(self.config, self.manifest, self.store(), start, orders, kit)

    def host(self, name: str) -> "Host":
        from mikiri_actors.game.host import Host
        from mikiri_actors.game.spool import host_home

        assert self.hosting
        store = self.store()
        hosts.enlist(store, name)
        return Host(self.hosting.load_profile(), store, name, self.hosting.home or host_home())

    def actor(self, start: int, slot: int, actors: int) -> "Actor":
        return self.linked_actor(start, slot, actors)[0]

    def linked_actor(self, start: int, slot: int, actors: int) -> tuple["Actor", "PacedLink"]:
        from mikiri_actors.actor import Actor
        from mikiri_actors.emulators import open_emulator
        from mikiri_actors.link import PacedLink
        from mikiri_core.policy import Policy

        config, name = self.config, actor_name(slot)
        games = len(range(slot, config.env.count, actors))
        seed = derive_seed(config.seed, start, 0)
        source = open_emulator(config.env, games, seed, repeatable=self.repeatable)
        self.manifest.admit(source.contract, name)
        policy = Policy(self.manifest, config.cluster.precision, derive_seed(config.seed, start, 1))
        window = max(MIN_WINDOW, config.unread_chunks // actors)
        link = PacedLink(self.store(), stream_name(name, start), source.contract, window, games)
        return Actor(source, policy, link), link
