"""Game hosts as Ray actors, one for each `game_host` resource."""

import logging
from functools import partial

import ray

from mikiri_cluster.workers.pool import GAME_HOST, WorkerFactory
from mikiri_cluster.workers.ray.worker import START_PATIENCE_S, Lost, RemoteWorker
from mikiri_core.errors import MikiriError

log = logging.getLogger("mikiri")


class RayHosts:
    """Each is started once and never again: a restart would undo the user's stop key."""

    def __init__(self, factory: WorkerFactory) -> None:
        self._is_local = bool(factory.hosting and factory.hosting.home)
        count = int(ray.cluster_resources().get(GAME_HOST, 0)) if factory.hosting else 0
        needs = {"resources": {GAME_HOST: 1}, "num_cpus": 0}
        self._handles = {
            name: RemoteWorker(
                factory, partial(WorkerFactory.host, name=name), 1, START_PATIENCE_S, **needs
            )
            for name in (f"host-{number}" for number in range(count))
        }

    def playing(self) -> list[RemoteWorker]:
        return [remote for remote in self._handles.values() if remote.heartbeat]

    def tend(self) -> MikiriError | None:
        """Keeps them playing. If the run's own local host has ended, returns why."""
        for name, remote in list(self._handles.items()):
            try:
                remote.collect([])
                remote.assign(None)
            except (Lost, MikiriError) as cause:
                self._handles.pop(name).kill()
                error = cause if isinstance(cause, MikiriError) else MikiriError(f"{name}: {cause}")
                if self._is_local:
                    return error
                log.warning(f"{name} has stopped: {cause}")
        return None
