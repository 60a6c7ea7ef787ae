"""Sharing a cluster's cores between the learner and the actors."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mikiri_core.config.cluster import Actors
from mikiri_core.config.run import HIGH_PACE, Config

# Past these, another thread or another actor adds little: batches get too small.
MAX_LEARNER_THREADS = 8
MIN_GAMES_PER_ACTOR = 4
# Each actor is a process with PyTorch in it, so many more would run a machine out of memory.
MAX_ACTORS_PER_CORE = 8
# Processes take turns on a GPU, so few act there. With more threads than cores, one's emulators
# use the cores while another waits for its actions.
CORES_PER_GPU_ACTOR, THREADS_PER_GPU_ACTOR = 4, 8


class Node(NamedTuple):
    id: str
    name: str
    cores: int
    gpus: float = 0
    is_for_learner: bool = False


class Layout(NamedTuple):
    actors: int
    most_actors: int
    learner_threads: int
    room: dict[str, int]  # How many actors each node has cores for, where it has any.
    gpu_actor_threads: int  # For each actor on the learner's node, or 0 if those act on its CPU.


def uses_gpu(config: Config, node: Node) -> bool:
    return node.gpus >= 1 and config.cluster.device != "cpu"


def best_for_learner(config: Config, nodes: Sequence[Node]) -> Node:
    return max(nodes, key=lambda node: (node.is_for_learner, uses_gpu(config, node), node.cores))


def lay_out(config: Config, wanted: Actors, nodes: Sequence[Node], learner: Node) -> Layout:
    cores = max(1, sum(node.cores for node in nodes))
    most = 0 if config.env.is_real_game else min(config.env.count, MAX_ACTORS_PER_CORE * cores)
    threads = 1 if uses_gpu(config, learner) else min(MAX_LEARNER_THREADS, learner.cores)
    if not learner.is_for_learner:
        left_over = cores if wanted == "auto" else cores - min(wanted, most)
        share = cores // 2
        if config.learner.first_pace >= HIGH_PACE and not config.env.is_real_game:
            share = max(min(cores, 2), cores - 1)  # Its emulators mostly wait.
        threads = min(threads, share, left_over)
    threads = max(1, threads)

    room = {node.id: node.cores for node in nodes}
    room[learner.id] = 0 if learner.is_for_learner else learner.cores - threads
    gpu_threads = 0
    if config.cluster.gpu_actors and uses_gpu(config, learner):
        spare = max(1, learner.cores - threads)
        gpu_threads = min(THREADS_PER_GPU_ACTOR, spare)
        room[learner.id] = math.ceil(spare / CORES_PER_GPU_ACTOR)
    room = {node: free for node, free in room.items() if free > 0}
    if wanted == "auto":
        wanted = max(1, min(sum(room.values()), config.env.count // MIN_GAMES_PER_ACTOR))
    return Layout(min(wanted, most), most, threads, room, gpu_threads)


def place(actors: int, room: Mapping[str, int], now: Counter[str]) -> Counter[str]:
    """How many go on each node. None is moved, except from a crowded node to a less crowded."""
    places: Counter[str] = Counter()

    def cost(node: str) -> tuple[int, bool, float]:
        return places[node] // room[node], places[node] >= now[node], places[node] / room[node]

    for _ in range(actors):
        places[min(room, key=cost)] += 1
    return places
