"""Workers as Ray actors, on the nodes of a cluster as they come and go."""

import math
import time
from collections.abc import Iterable
from typing import Any

import ray
from ray._private.state import available_resources_per_node
from ray.exceptions import ActorUnavailableError, GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from mikiri_cluster.redis_server import LOOPBACK
from mikiri_cluster.workers.layout import Node
from mikiri_cluster.workers.pool import GAME_HOST
from mikiri_cluster.workers.runtime import DIED, SILENCE, Lost, Unreachable, raised_by_a_worker
from mikiri_cluster.workers.worker import Worker
from mikiri_core.errors import MikiriError

FOR_LEARNER = "learner"
LOOK_EVERY_S = 2


class RayProcess:
    def __init__(self, cores: int, **options: Any) -> None:
        self.cores = cores
        remote_class: Any = ray.remote(Worker)
        self._actor = remote_class.options(num_cpus=cores, **options).remote()

    def call(self, method: str, *arguments: object) -> Any:
        return getattr(self._actor, method).remote(*arguments)

    def wait(self, call: Any, limit_s: float) -> None:
        ray.wait([call], timeout=limit_s)

    def answer(self, call: Any, limit_s: float) -> Any:
        try:
            return ray.get(call, timeout=limit_s)
        except RayTaskError as error:
            raise raised_by_a_worker(error.cause) from error
        except GetTimeoutError:
            raise TimeoutError from None
        except ActorUnavailableError as error:
            raise Unreachable(SILENCE) from error
        except RayError as error:
            raise Lost(DIED) from error

    def kill(self) -> None:
        ray.kill(self._actor)


class RayRuntime:
    def __init__(self, redis_address: str) -> None:
        self.game_hosts = int(ray.cluster_resources().get(GAME_HOST, 0))
        self._alive: list[Node] = []
        self._looked_at = -math.inf
        machines = {node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]}
        is_local = redis_address.startswith((LOOPBACK, "localhost:"))
        if is_local and len(machines) > 1:
            raise MikiriError(
                "The cluster's other machines cannot reach a Redis on loopback."
                " Give --set cluster.listen=ADDRESS, or --redis."
            )
        # A machine that joins later could not reach such a Redis either.
        self._only = machines if is_local else None

    def nodes(self, afresh: bool = False) -> list[Node]:
        if afresh or time.monotonic() - self._looked_at > LOOK_EVERY_S:
            self._looked_at = time.monotonic()
            self._alive = sorted(
                _node(found)
                for found in ray.nodes()
                if found["Alive"] and (not self._only or found["NodeManagerAddress"] in self._only)
            )
        return self._alive

    def free_gpus(self, node: Node) -> float:
        return _free(node, "GPU")

    def spawn(self, node: Node, cores: int, ours: Iterable[int], gpus: float) -> RayProcess:
        """It reserves only cores that are free. Asking for more would leave it waiting for ever."""
        free = min(_free(node, "CPU"), node.cores - sum(ours))
        on_it = NodeAffinitySchedulingStrategy(node.id, soft=False)
        return RayProcess(max(0, min(cores, int(free))), num_gpus=gpus, scheduling_strategy=on_it)

    def spawn_host(self) -> RayProcess:
        return RayProcess(0, resources={GAME_HOST: 1})


def _free(node: Node, resource: str) -> float:
    return float(available_resources_per_node().get(node.id, {}).get(resource, 0))


def _node(found: dict[str, Any]) -> Node:
    has, names = found["Resources"], (found["NodeManagerHostname"], found["NodeManagerAddress"])
    name = "{} ({})".format(*names)
    return Node(
        found["NodeID"], name, int(has.get("CPU", 0)), has.get("GPU", 0), FOR_LEARNER in has
    )
