"""The workers as processes: as many as are wanted, each replaced when it dies or goes silent."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from statistics import fmean

from mikiri_cluster.awake import awake_s
from mikiri_cluster.workers.assignment import ActorAssignment
from mikiri_cluster.workers.hosts import OwnHosts
from mikiri_cluster.workers.layout import Layout, Node, best_for_learner, lay_out, place, uses_gpu
from mikiri_cluster.workers.pool import (
    SLICE_S,
    ActorReport,
    WorkerConfig,
    WorkerFactory,
    WorkSlice,
    actor_name,
)
from mikiri_cluster.workers.runtime import Lost, Runtime, Unreachable
from mikiri_cluster.workers.worker import RemoteWorker
from mikiri_core.errors import MikiriError
from mikiri_learner.messages import LearnerCommand, LearnerInit, Report

LEARNER = "learner"
MAX_FAILED_STARTS = 3
LEARNER_PATIENCE = 6
NEARLY_FULL_LOAD = 0.95
# Nodes that start together with the head need this long to join it.
JOIN_S = 8
SILENT_S = 5
# With its default settings, Ray takes up to 70 s to give up a node that has been cut off.
SHUN_S = 90
# Ray puts fractions of a GPU on one card, where they fit.
LEARNERS_GPU_SHARE, ACTORS_GPU_SHARE = 0.9, 0.0005

log = logging.getLogger("mikiri")


@dataclass(eq=False)
class WorkerHandle:
    name: str
    start: int
    node: Node
    remote: RemoteWorker
    one_of: int = 0  # How many actors it believes to share the games; 0 as it winds down.

    @property
    def is_silent(self) -> bool:
        return awake_s() - self.remote.heard_at > SILENT_S


class ProcessPool:
    def __init__(
        self,
        runtime: Runtime,
        factory: WorkerFactory,
        next_start: Callable[[], int],
        init: Callable[[], LearnerInit],
    ) -> None:
        self._runtime, self._hosts = runtime, OwnHosts(factory, runtime)
        self._factory = replace(factory, hosting=None)
        self._next_start = next_start
        self._learner_init = init
        self._shunned_until: dict[str, float] = {}
        self._learner: WorkerHandle | None = None
        self._learners_node: Node | None = None
        self._gpu_is_unused = False
        self._actors: dict[int, WorkerHandle] = {}
        self._leavers: list[WorkerHandle] = []
        self._failures: Counter[str] = Counter()
        self._arranged_for: object = None
        self._began = time.monotonic()

    def work(self, wanted: WorkerConfig) -> WorkSlice:
        learner, layout = self._arrange(wanted)
        for worker in self._workers():
            worker.remote.assign(wanted.command if worker is learner else None)
        halt = self._hosts.tend()
        learner.remote.wait(SLICE_S / 2)

        reports: list[Report] = []
        restarts = 0
        for worker in self._workers():
            if wanted.redis_is_down:
                worker.remote.excuse()
            try:
                worker.remote.collect(reports)
            except Lost as cause:
                restarts += worker not in self._leavers
                halt = self._lose(worker, cause) or halt
        self._see_leavers_off()
        # Ray also counts GPUs that PyTorch does not use, such as Apple's.
        self._gpu_is_unused |= any(report.hardware.startswith("cpu") for report in reports)

        loads = [
            actor.remote.heartbeat.load for actor in self._actors.values() if actor.remote.heartbeat
        ]
        return WorkSlice(
            reports,
            learner_load=learner.remote.heartbeat.load if learner.remote.heartbeat else 0,
            # With only hosts, they set the pace unless the learner is flat out.
            actor_load=fmean(loads or [NEARLY_FULL_LOAD]),
            actors=[self._report(each) for each in self._workers() if each is not learner],
            most_actors=layout.most_actors,
            cores=sum(node.cores for node in self._runtime.nodes()),
            restarts=restarts,
            halt=halt,
        )

    def finish(self, command: LearnerCommand) -> list[Report]:
        reports: list[Report] = []
        actors = [each for each in self._workers() if each is not self._learner]
        players = [
            actor.remote for actor in actors if actor.remote.heartbeat and not actor.is_silent
        ]
        players += self._hosts.playing()
        for player in players:
            player.finish(None)
        for player in players:
            with suppress(Lost, MikiriError):
                player.collect(reports, wait=True)
        if self._learner and self._learner.remote.heartbeat:
            self._learner.remote.finish(command)
            try:
                self._learner.remote.collect(reports, wait=True)
            except Lost as cause:
                log.warning(f"The learner saved no last checkpoint: {cause}.")
        return reports

    def _arrange(self, wanted: WorkerConfig) -> tuple[WorkerHandle, Layout]:
        """Starts, moves and retires workers, if anything has changed that calls for it."""
        config, nodes, learner = self._factory.config, self._runtime.nodes(), self._learner
        self._gpu_is_unused &= bool(learner)
        node = self._learners_node = learner.node if learner else self._node_for_a_learner()
        if self._gpu_is_unused:
            node = node._replace(gpus=0)
        layout = lay_out(config, wanted.actors, nodes, node)
        if not learner:
            start = self._next_start()
            make = partial(
                WorkerFactory.learner,
                start=start,
                command=wanted.command,
                init=self._learner_init(),
            )
            gpus = LEARNERS_GPU_SHARE if config.cluster.gpu_actors else 1
            remote = self._launch(
                make, node, layout.learner_threads, LEARNER_PATIENCE, gpus * uses_gpu(config, node)
            )
            learner = self._learner = WorkerHandle(LEARNER, start, node, remote)
        learner.remote.use_threads(layout.learner_threads)

        room = {id: free for id, free in layout.room.items() if not self._is_shunned(id)}
        if not room and node.is_for_learner and time.monotonic() < self._began + JOIN_S:
            return learner, layout
        started = sum(bool(actor.remote.heartbeat) for actor in self._actors.values())
        if self._arranged_for != (layout.actors, room, started):
            self._arranged_for = layout.actors, room, started
            by_id = {each.id: each for each in (*nodes, node)}
            self._place_actors(layout._replace(room=room or {node.id: 1}), by_id, node)
        return learner, layout

    def _node_for_a_learner(self) -> Node:
        config, last = self._factory.config, self._learners_node
        # Ray frees a dead learner's GPU only some time later, and the new one waits for it.
        if (
            last
            and uses_gpu(config, last)
            and last.id in {node.id for node in self._runtime.nodes()}
        ):
            return last
        alive = self._runtime.nodes()
        trusted = [node for node in alive if not self._is_shunned(node.id)] or alive
        # Other jobs may hold GPUs.
        free = [node._replace(gpus=self._runtime.free_gpus(node)) for node in trusted]
        return best_for_learner(config, free)

    def _is_shunned(self, node_id: str) -> bool:
        """It may be gone, though the runtime does not know that yet."""
        return time.monotonic() < self._shunned_until.get(node_id, -math.inf)

    def _place_actors(self, layout: Layout, nodes: dict[str, Node], learners: Node) -> None:
        count = layout.actors
        staying = Counter(actor.node.id for slot, actor in self._actors.items() if slot < count)
        places = place(count, layout.room, staying)
        for slot, actor in sorted(self._actors.items()):
            # One that is still starting moves later, so that play begins as soon as it can.
            can_wait = not actor.remote.heartbeat and not self._is_shunned(actor.node.id)
            if slot < count and (places[actor.node.id] > 0 or can_wait):
                places[actor.node.id] -= 1
                self._reshare(actor, count)
            else:
                self._leavers.append(self._actors.pop(slot))
        empty = [slot for slot in range(count) if slot not in self._actors]
        for slot, node in zip(empty, map(nodes.__getitem__, places.elements()), strict=False):
            start = self._next_start()
            threads = layout.gpu_actor_threads * (node.id == learners.id)
            make = partial(
                ActorAssignment, start=start, slot=slot, actors=count, gpu_threads=threads
            )
            remote = self._launch(make, node, gpus=ACTORS_GPU_SHARE * bool(threads))
            self._actors[slot] = WorkerHandle(actor_name(slot), start, node, remote, count)

    def _see_leavers_off(self) -> None:
        """One that is moving plays on until its successor has started."""
        awaited = {actor.name for actor in self._actors.values() if not actor.remote.heartbeat}
        for leaver in list(self._leavers):
            if not (heartbeat := leaver.remote.heartbeat) or not (
                heartbeat.progress and heartbeat.progress.envs
            ):
                self._remove(leaver)
            elif leaver.name not in awaited:
                self._reshare(leaver, 0)

    def _reshare(self, actor: WorkerHandle, count: int) -> None:
        if actor.one_of != count:
            actor.one_of = count
            actor.remote.reshare(self._next_start(), count)

    def _launch(
        self,
        make: Callable[[WorkerFactory], object],
        node: Node,
        threads: int = 1,
        patience: int = 1,
        gpus: float = 0,
    ) -> RemoteWorker:
        ours = (each.remote.process.cores for each in self._workers() if each.node.id == node.id)
        patience_s = patience * self._factory.config.cluster.patience_s
        process = self._runtime.spawn(node, threads, ours, gpus)
        return RemoteWorker(process, self._factory, make, threads, patience_s)

    def _lose(self, worker: WorkerHandle, cause: Lost) -> MikiriError | None:
        """Returns why the run must end, if it is no use to try again."""
        is_wanted, name = worker not in self._leavers, worker.name
        self._remove(worker)
        is_node_up = any(
            other.node.id == worker.node.id and not other.is_silent for other in self._workers()
        )
        if isinstance(cause, Unreachable) and not is_node_up:
            self._shunned_until[worker.node.id] = time.monotonic() + SHUN_S
        node_is_gone = worker.node.id not in {node.id for node in self._runtime.nodes(afresh=True)}
        if not is_wanted:
            return None
        if worker.remote.started_well:
            self._failures[name] = 0
        elif not node_is_gone:
            self._failures[name] += 1
        if self._failures[name] >= MAX_FAILED_STARTS:
            error = MikiriError(f"{name} failed {MAX_FAILED_STARTS} times in a row: {cause}")
            error.__cause__ = cause
            return error
        log.warning(f"Replacing {name}, on {worker.node.name}: {cause}.")
        return None

    def _remove(self, worker: WorkerHandle) -> None:
        worker.remote.process.kill()
        self._arranged_for = None
        self._actors = {slot: actor for slot, actor in self._actors.items() if actor is not worker}
        self._leavers = [leaver for leaver in self._leavers if leaver is not worker]
        if worker is self._learner:
            self._learner = None

    def _workers(self) -> list[WorkerHandle]:
        actors = (self._actors[slot] for slot in sorted(self._actors))
        return list(chain(filter(None, [self._learner]), actors, self._leavers))

    def _report(self, actor: WorkerHandle) -> ActorReport:
        heartbeat = actor.remote.heartbeat
        seen = partial(ActorReport, actor.name, actor.start, actor.node.name, actor.remote.heard_at)
        if not heartbeat:
            return seen("starting", None)
        if not actor.one_of:
            return seen("leaving", heartbeat.progress)
        is_silent = actor.is_silent and not actor.remote.is_opening
        return seen("silent" if is_silent else "playing", heartbeat.progress)
