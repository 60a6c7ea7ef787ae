"""The game hosts that a run starts itself, one for each desktop that its runtime has."""

import logging
from functools import partial

from mikiri_cluster.workers.pool import WorkerFactory
from mikiri_cluster.workers.runtime import Lost, Runtime
from mikiri_cluster.workers.worker import START_PATIENCE_S, RemoteWorker
from mikiri_core.errors import MikiriError

log = logging.getLogger("mikiri")


class OwnHosts:
    """Each is started once and never again: a restart would undo the user's stop key."""

    def __init__(self, factory: WorkerFactory, runtime: Runtime) -> None:
        self._is_local = bool(factory.hosting and factory.hosting.home)
        self._handles = {}
        for number in range(runtime.game_hosts if factory.hosting else 0):
            make = partial(WorkerFactory.host, name=(name := f"host-{number}"))
            process = runtime.spawn_host()
            self._handles[name] = RemoteWorker(process, factory, make, 1, START_PATIENCE_S)

    def playing(self) -> list[RemoteWorker]:
        return [remote for remote in self._handles.values() if remote.heartbeat]

    def tend(self) -> MikiriError | None:
        """Keeps them playing. If the run's own local host has ended, returns why."""
        for name, remote in list(self._handles.items()):
            try:
                remote.collect([])
                remote.assign(None)
            except (Lost, MikiriError) as cause:
                self._handles.pop(name).process.kill()
                error = cause if isinstance(cause, MikiriError) else MikiriError(f"{name}: {cause}")
                if self._is_local:
                    return error
                log.warning(f"{name} has stopped: {cause}")
        return None
