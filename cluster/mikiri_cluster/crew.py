"""The learner and actors of a run: how each is made, and what the supervisor asks of them."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mikiri_core.config import Config
from mikiri_core.manifest import Manifest
from mikiri_core.seeds import derive_seed
from mikiri_learner.messages import Orders, Report
from mikiri_replay.store import Store, stream_name

if TYPE_CHECKING:
    from mikiri_actors.actor import Actor
    from mikiri_learner.learner import Learner

SHIFT_S = 0.5
IDLE_S = 0.005
MIN_WINDOW = 8


def use_threads(count: int) -> None:
    # By default OpenMP's threads spin so long that, on a busy machine, two are far slower than one.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    import torch

    torch.set_num_threads(count)


class Shift(NamedTuple):
    """What happened in about SHIFT_S seconds."""

    reports: list[Report]
    actors: int
    learner_load: float  # The side with the higher load is the one that limits the run.
    actor_load: float
    restarts: int = 0


class Crew(Protocol):
    def work(self, orders: Orders) -> Shift: ...

    def finish(self, orders: Orders) -> list[Report]:
        """Stops the actors, and then has the learner count their last steps."""


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. PyTorch is imported late: the supervisor does without it."""

    config: Config
    manifest: Manifest
    redis_url: str = field(repr=False)

    def store(self) -> Store:
        return Store(self.redis_url, self.manifest.run_id)

    def learner(self, start: int, orders: Orders, checkpoint: bytes | None) -> "Learner":
        from mikiri_learner.learner import Learner

        return Learner(self.config, self.manifest, self.store(), start, orders, checkpoint)

    def actor(self, start: int, slot: int, actors: int) -> "Actor":
        from mikiri_actors.actor import Actor
        from mikiri_actors.emulators import open_emulator
        from mikiri_actors.link import PacedLink
        from mikiri_core.policy import Policy

        config, name = self.config, f"actor-{slot}"
        games = len(range(slot, config.env.count, actors))
        source = open_emulator(config.env, games, derive_seed(config.seed, start, 0))
        self.manifest.admit(source.contract, name)
        policy = Policy(self.manifest, config.cluster.precision, derive_seed(config.seed, start, 1))
        window = max(MIN_WINDOW, config.unread_chunks // actors)
        link = PacedLink(self.store(), stream_name(name, start), source.contract, window)
        return Actor(source, policy, link)
