"""The learner and actors of a run: how each is made, and what the supervisor asks of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mikiri_cluster.run_folder.status import PlayerState
from mikiri_core.chunk import WeightsVersion
from mikiri_core.config.cluster import Actors
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError
from mikiri_core.seeds import derive_seed
from mikiri_core.spec import Manifest
from mikiri_learner.algorithms import make_policy
from mikiri_learner.messages import LearnerCommand, LearnerInit, Report
from mikiri_replay import hosts
from mikiri_replay.opening import open_store
from mikiri_replay.store import Store, stream_name

if TYPE_CHECKING:
    from mikiri_actors.actor import Actor
    from mikiri_actors.link import PacedLink
    from mikiri_actors.screen.host.host import Host
    from mikiri_actors.screen.profile import Profile
    from mikiri_learner.learner import Learner

GAME_HOST = "game_host"
SLICE_S = 0.5
IDLE_S = 0.005
MIN_WINDOW = 8


class WorkerConfig(NamedTuple):
    """What the supervisor wants of the next slice of work."""

    command: LearnerCommand
    actors: Actors
    redis_is_down: bool


class ActorProgress(NamedTuple):
    envs: int
    steps: int
    weights: WeightsVersion | None


class ActorReport(NamedTuple):
    """What is known of an actor."""

    name: str
    start: int
    where: str
    heard_at: float
    state: PlayerState
    progress: ActorProgress | None


class WorkSlice(NamedTuple):
    """What happened in about SLICE_S seconds."""

    reports: list[Report]
    learner_load: float = 0  # The side with the higher load is the one that limits the run.
    actor_load: float = 0
    actors: Sequence[ActorReport] = ()
    most_actors: int = 0
    cores: int = 1
    restarts: int = 0
    halt: MikiriError | None = None  # Why the run cannot go on, once it has saved.


def actor_name(slot: int) -> str:
    return f"actor-{slot}"


class WorkerPool(Protocol):
    def work(self, wanted: WorkerConfig) -> WorkSlice: ...

    def finish(self, command: LearnerCommand) -> list[Report]:
        """Stops the actors, and then has the learner count their last steps."""


class Hosting(NamedTuple):
    """How this machine, or a Ray node with the `game_host` resource, plays a real game."""

    load_profile: Callable[[], "Profile"]  # It runs on that node: only a local file names keys.
    home: Path | None = None  # If it is set, the host is on this machine, and the run ends with it.


@dataclass(frozen=True)
class WorkerFactory:
    """All that a worker needs. PyTorch is imported late: the supervisor does without it."""

    config: Config
    manifest: Manifest
    store_url: str = field(repr=False)
    hosting: Hosting | None = None
    repeatable: bool = True

    def store(self) -> Store:
        return open_store(self.store_url, self.manifest.run_id)

    def learner(self, start: int, command: LearnerCommand, init: LearnerInit) -> "Learner":
        from mikiri_learner.learner import Learner

        return Learner(self.config, self.manifest, self.store(), start, command, init)

    def host(self, name: str) -> "Host":
        from mikiri_actors.screen.host.host import Host
        from mikiri_core.process import mikiri_home

        assert self.hosting
        store = self.store()
        hosts.enlist(store, name)
        home = self.hosting.home or mikiri_home()
        return Host(self.hosting.load_profile(), store, name, home, make_policy)

    def actor(self, start: int, slot: int, actors: int) -> "Actor":
        return self.linked_actor(start, slot, actors)[0]

    def linked_actor(
        self, start: int, slot: int, actors: int, gpu_threads: int = 0
    ) -> tuple["Actor", "PacedLink"]:
        from mikiri_actors.actor import Actor
        from mikiri_actors.envs.emulators import open_emulator
        from mikiri_actors.link import PacedLink

        config, name = self.config, actor_name(slot)
        envs = len(range(slot, config.env.count, actors))
        seed = derive_seed(config.seed, start, 0)
        env = open_emulator(
            config.env, envs, seed, repeatable=self.repeatable, threads=gpu_threads or 1
        )
        self.manifest.spec.admit(env.spec, name)
        precision, device = config.cluster.precision, "auto" if gpu_threads else "cpu"
        policy = make_policy(self.manifest, precision, derive_seed(config.seed, start, 1), device)
        window = max(MIN_WINDOW, config.unread_chunks // actors)
        link = PacedLink(self.store(), stream_name(name, start), env.spec, window, envs)
        return Actor(env, policy, link), link
