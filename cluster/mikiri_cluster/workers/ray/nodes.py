"""The nodes of a Ray cluster, as they come and go."""

import math
import time
from collections.abc import Iterable
from typing import Any

import ray
from ray._private.state import available_resources_per_node
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mikiri_cluster.redis_server import LOOPBACK
from mikiri_cluster.workers.layout import Node
from mikiri_core.errors import MikiriError

FOR_LEARNER = "learner"
LOOK_EVERY_S = 2
# With its default settings, Ray takes up to 70 s to give up a node that has been cut off.
SHUN_S = 90


class Nodes:
    def __init__(self, redis_address: str) -> None:
        self._alive: list[Node] = []
        self._looked_at = -math.inf
        self._shunned_until: dict[str, float] = {}
        machines = {node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]}
        is_local = redis_address.startswith((LOOPBACK, "localhost:"))
        if is_local and len(machines) > 1:
            raise MikiriError(
                "The cluster's other machines cannot reach a Redis on loopback."
                " Give --set cluster.listen=ADDRESS, or --redis."
            )
        # A machine that joins later could not reach such a Redis either.
        self._only = machines if is_local else None

    def alive(self, afresh: bool = False) -> list[Node]:
        if afresh or time.monotonic() - self._looked_at > LOOK_EVERY_S:
            self._looked_at = time.monotonic()
            self._alive = sorted(
                _node(found)
                for found in ray.nodes()
                if found["Alive"] and (not self._only or found["NodeManagerAddress"] in self._only)
            )
        return self._alive

    def with_free_gpus(self) -> list[Node]:
        """The nodes that can be trusted now, less the GPUs that other jobs hold."""
        free, alive = available_resources_per_node(), self.alive()
        nodes = [node for node in alive if not self.is_shunned(node.id)] or alive
        return [node._replace(gpus=free.get(node.id, {}).get("GPU", 0)) for node in nodes]

    def shun(self, node: Node) -> None:
        """Keeps new workers off a node that may be gone, though Ray does not know it yet."""
        self._shunned_until[node.id] = time.monotonic() + SHUN_S

    def is_shunned(self, node_id: str) -> bool:
        return time.monotonic() < self._shunned_until.get(node_id, -math.inf)


def claim(node: Node, cores: int, ours: Iterable[int]) -> dict[str, Any]:
    """Ray's options for a worker on this node, beside workers of ours that hold `ours` cores.

    It reserves only cores that are free. Asking for more would leave it waiting for ever.
    """
    free = min(
        available_resources_per_node().get(node.id, {}).get("CPU", 0), node.cores - sum(ours)
    )
    return {
        "num_cpus": max(0, min(cores, int(free))),
        "scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False),
    }


def _node(found: dict[str, Any]) -> Node:
    has, names = found["Resources"], (found["NodeManagerHostname"], found["NodeManagerAddress"])
    name = "{} ({})".format(*names)
    return Node(
        found["NodeID"], name, int(has.get("CPU", 0)), has.get("GPU", 0), FOR_LEARNER in has
    )
