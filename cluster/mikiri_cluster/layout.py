"""Sharing a cluster's cores between the learner and the actors."""

import math
from typing import NamedTuple

from mikiri_core.config import Config

# Past these, another thread or another actor adds little: batches get too small.
MAX_LEARNER_THREADS = 8
MIN_GAMES_PER_ACTOR = 4


class Layout(NamedTuple):
    actors: int
    learner_threads: int
    learner_gpus: int
    cpu_share: float  # Below 1 where there are more workers than cores.


def lay_out(config: Config, node_cpus: list[int], gpus: float) -> Layout:
    on_gpu = gpus >= 1 and config.cluster.device != "cpu"
    cpus = max(1, sum(node_cpus))
    threads = 1 if on_gpu else max(1, min(MAX_LEARNER_THREADS, cpus // 2, max(node_cpus)))
    actors = 0 if config.env.is_real_game else config.cluster.actors
    if actors == "auto":
        actors = max(1, min(cpus - threads, config.env.count // MIN_GAMES_PER_ACTOR))
    threads = max(1, min(threads, cpus - actors))
    per_core = math.ceil((actors + threads) / cpus)
    return Layout(actors, threads, int(on_gpu), math.floor(1e4 / per_core) / 1e4)
